"""A run of benchmarks, as JSON and plots."""

import json
import os
import platform
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..compute.backends import select_backend
from ..core import values
from ..core.errors import InputError, writing_to
from ..core.files import replace_text
from ..version import VERSION
from .figures import Figure, Options
from .runner import Failure, run_steps, steps_of

FORMAT_VERSION = 1


class Report:
    def __init__(self, cases: Sequence[str], options: Options, folder: str | None) -> None:
        chosen = select_backend(options.backend, options.threads)
        if "study" in cases and chosen.name != "cuda":
            raise InputError("the study is about GPU kernels; run it with the cuda back end")
        self._cases = dict.fromkeys(cases)
        self._options = replace(
            options, backend=chosen.name, threads=getattr(chosen, "threads", None)
        )
        self._folder = values.path("the output", folder) if folder else None
        if self._folder:
            with writing_to(self._folder):
                self._folder.mkdir(exist_ok=True)
                tempfile.TemporaryFile(dir=self._folder).close()
        self.machine = f"{chosen.description}; {_processor()}"
        self.figures: list[tuple[str, Figure]] = []
        self.failures: list[tuple[str, Failure]] = []

    def run(self) -> Iterator[tuple[str, Figure | Failure]]:
        """Yield each result with its case, saving as it goes, so that Ctrl-C loses nothing."""
        for case, result in run_steps(steps_of(self._cases), self._options):
            if isinstance(result, Figure):
                self.figures.append((case, result))
            else:
                self.failures.append((case, result))
            if self._folder:
                with writing_to(path := self._folder / "bench.json"):
                    replace_text(path, self.as_json() + "\n")
            yield case, result

    def as_json(self) -> str:
        report: dict[str, Any] = {"format_version": FORMAT_VERSION, "gnsslab": VERSION}
        report |= {"machine": self.machine, "quick": self._options.quick}
        report["figures"] = [
            {"case": case, **one._asdict(), "curves": one.curves and one.curves._asdict()}
            for case, one in self.figures
        ]
        report["failures"] = [{"case": case, **one._asdict()} for case, one in self.failures]
        return json.dumps(report, indent=1)

    def save_plots(self) -> None:
        if self._folder:
            from ..io.plots import save_plot
            from .plots import pictures

            for name, picture in pictures(self.figures, self.machine):
                save_plot(picture, self._folder / f"{name}.png")


def _processor() -> str:
    found = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{found[1] if found else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
