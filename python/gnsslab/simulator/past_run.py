"""A run that has been made, from its metadata alone. Its samples need not have been kept."""

import os
from fractions import Fraction
from pathlib import Path

from ..core import values
from ..core.errors import InputError
from ..io.formats import FORMATS
from ..io.outputs import SIZE_KEY, RecordingName
from ..io.provenance import check_unchanged, files_in
from ..io.segments import from_captures
from ..io.sigmf import read_metadata
from ..io.text import open_text
from .scenario import Scenario
from .settings import ScenarioSettings
from .stored import stored_settings

MOST_TRUTH_BYTES = 64 << 30


class PastRun:
    """`samples` are those of the scenario that it spans, counted from `start`."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self.name = RecordingName(str(values.path("name", name)).removesuffix(".truth.csv"))
        self.truth_path, path = self.name.path(".truth.csv"), self.name.meta_path
        self._metadata = read_metadata(path)
        self.fields = self._metadata.fields
        keys = stored_settings(self.fields, path)
        check_unchanged(self.fields, keys)
        self.input_paths = files_in(keys)
        try:
            self.scenario = scenario = Scenario(ScenarioSettings.from_keywords(keys))
            begin, end = (scenario.first_sample + scenario.sample_at(s) for s in self._span_s())
        except InputError as error:
            raise InputError(f"the run in '{path}' cannot be worked out again: {error}") from None
        last = scenario.first_sample + (scenario.sample_count or end)
        self.samples = range(begin, min(end, last))
        if not self.samples:
            raise InputError(f"the run in '{path}' ended before its first sample; make it again")

    def _span_s(self) -> tuple[float, float]:
        """Return when its first sample and its end came, lost samples included."""
        fields, captures = self.fields, self._metadata.captures
        rate = values.number("core:sample_rate", fields.get("core:sample_rate"), 1)
        starts = [
            values.whole_number("core:sample_start", one.get("core:sample_start", 0), 0, 2**63)
            for one in captures
        ]
        segments = from_captures(captures, starts, rate)
        end = segments[-1].position_of(self._sample_count())
        return float(segments[0].position / Fraction(rate)), float(end / Fraction(rate))

    def _sample_count(self) -> int:
        fields, data_path = self.fields, self.name.data_path
        sizes = {one.sigmf_name: one.item.itemsize for one in FORMATS.values()}
        item_bytes = sizes[values.choice("core:datatype", fields.get("core:datatype"), sizes)]
        if SIZE_KEY in fields:
            return values.whole_number(SIZE_KEY, fields[SIZE_KEY], 0, 2**63) // item_bytes
        if data_path.is_file() and data_path.stat().st_size:
            return data_path.stat().st_size // item_bytes
        return _last_epoch(self.truth_path) + 1  # the run was killed, or is still going


def _last_epoch(path: Path) -> int:
    sample = "0"
    with open_text(path, "truth file", MOST_TRUTH_BYTES) as file:
        next(file)
        for line in file:
            sample = line.split(",")[1] if line.count(",") > 1 else sample
    return values.whole_number(f"the last sample in '{path}'", sample, 0, 2**63)
