"""gnsslab bench."""

import json
import os
import platform
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from ..bench import CASES, USUAL_CASES
from ..core.errors import InputError, writing_to
from ..core.values import optional_number
from ..version import VERSION
from . import options

FORMAT_VERSION = 1


@click.command(epilog=f"Cases: {', '.join(CASES)}. By default, those up to {USUAL_CASES[-1]}.")
@click.argument("cases", nargs=-1, metavar="[CASE]...", type=click.Choice(CASES, False))
@click.option(
    "--rate", metavar="HZ", help="For capacity and chain.  [default: 75M; RDSS 25M; CPU chain 10M]"
)
@click.option("--quick", is_flag=True, help="Tiny problems: a check that all runs, not a timing.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@click.option("-o", "--output", metavar="FOLDER", help="Save bench.json and the plots there.")
@options.backend
@options.threads
def bench(
    cases: tuple[str, ...],
    rate: str | None,
    quick: bool,
    as_json: bool,
    output: str | None,
    backend: str,
    threads: str | None,
) -> None:
    """Time the engines on this machine, and find how many satellites and bursts it holds."""
    from ..bench.figures import Figure, Options
    from ..bench.runner import run_steps, steps_of
    from ..compute.backends import select_backend

    options.refuse_empty(rate, output, threads)
    samp_rate = optional_number("--rate", rate, 3e6, 1e9)
    chosen = select_backend(backend, threads)
    if "study" in cases and chosen.name != "cuda":
        raise InputError("the study is about GPU kernels; run it with the cuda back end")
    folder = _writable_folder(output) if output else None
    machine = f"{chosen.description}; {_processor()}"
    report: dict[str, Any] = {"format_version": FORMAT_VERSION, "gnsslab": VERSION}
    report |= {"machine": machine, "quick": quick, "figures": [], "failures": []}

    def show(line: str) -> None:
        click.echo(line, err=as_json)

    show(machine)
    run = Options(chosen.name, getattr(chosen, "threads", None), samp_rate, quick)
    figures, heading = [], None
    for case, result in run_steps(steps_of(dict.fromkeys(cases or USUAL_CASES)), run):
        if case != heading:
            show(f"\n{(heading := case)}")
        entry = {"case": case, **result._asdict()}
        if isinstance(result, Figure):
            figures.append((case, result))
            entry["curves"] = result.curves and result.curves._asdict()
            report["figures"].append(entry)
            show(_row(result))
        else:
            report["failures"].append(entry)
            show(f"  {result.name:54}FAILED: {result.reason}")
        if folder:
            _save(report, folder / "bench.json")  # each time, so that Ctrl-C loses nothing
    if as_json:
        click.echo(json.dumps(report, indent=1))
    if folder:
        from ..bench.plots import pictures
        from ..io.plots import save_plot

        for name, picture in pictures(figures, machine):
            save_plot(picture, folder / f"{name}.png")
    if report["failures"]:
        sys.exit(1)


def _row(figure: Any) -> str:
    value = f"{figure.value:.0f}" if abs(figure.value) >= 100 else f"{figure.value:.3g}"
    error = "" if figure.error_db is None else f"error {figure.error_db:.0f} dB"
    notes = "; ".join(filter(None, (figure.note, error)))
    return f"  {figure.name:54}{value:>7} {figure.unit:18}{notes}".rstrip()


def _processor() -> str:
    found = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{found[1] if found else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def _writable_folder(name: str) -> Path:
    folder = Path(name).expanduser()
    try:
        folder.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"the folder '{folder}' cannot be written: {error.strerror}") from None
    return folder


def _save(report: dict[str, Any], path: Path) -> None:
    with writing_to(path):
        path.write_text(json.dumps(report, indent=1) + "\n")
