"""A run that has been made, from its metadata alone. Its samples need not have been kept."""

import csv
import os
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, cast

from ..core import values
from ..core.errors import InputError, log
from ..io.formats import FORMATS
from ..io.live_input import LOST_KEY
from ..io.outputs import SIZE_KEY, RecordingName, refuse_several_outputs
from ..io.provenance import check_unchanged, files_in
from ..io.recording import TRUTH_COLUMNS, TruthRow
from ..io.segments import from_captures
from ..io.sigmf import read_metadata
from ..io.text import open_text
from .route import is_live
from .scenario import Scenario
from .settings import ScenarioSettings
from .stored import stored_settings

_MOST_TRUTH_BYTES = 64 << 30


class PastRun:
    """`samples` are those of the scenario that it spans, counted from `start`."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self.name = RecordingName(str(values.path("name", name)).removesuffix(".truth.csv"))
        self.truth_path, path = self.name.path(".truth.csv"), self.name.meta_path
        refuse_several_outputs(self.name.stem)
        self._metadata = read_metadata(path)
        self.fields = self._metadata.fields
        keys = stored_settings(self.fields, path)
        if self.fields.get(LOST_KEY) and is_live(keys.get("trajectory")):
            raise InputError(f"'{path}' lacks the states of its live run, so its track is unknown")
        check_unchanged(self.fields, keys)
        self.input_paths = files_in(keys)
        try:
            self.scenario, self.samples = self._as_far_as_it_went(keys)
        except InputError as error:
            raise InputError(f"the run in '{path}' cannot be worked out again: {error}") from None

    def _as_far_as_it_went(self, keys: dict[str, Any]) -> tuple[Scenario, range]:
        """A run that was stopped early never came to its later conditions."""
        first_s, end_s = self._span_s()
        if end_s <= first_s:
            raise InputError("it ended before its first sample; make it again")
        planned_s = values.optional_number("duration_s", keys.get("duration_s"), 0)
        duration_s = min(end_s, planned_s or end_s)
        scenario = Scenario(ScenarioSettings.from_keywords(keys | {"duration_s": duration_s}))
        if self.fields.get(LOST_KEY):
            log.warning("the run's live commands were not stored, so they are left out")
        begin, end = (scenario.first_sample + scenario.sample_at(s) for s in (first_s, duration_s))
        return scenario, range(begin, end)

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
        # The run was killed, or is still going.
        return max((row["sample"] + 1 for row in self.truth_rows()), default=0)

    def truth_rows(self) -> Iterator[TruthRow]:
        """A run that never had a signal on the air may have no file."""
        if not self.truth_path.exists():
            return
        kinds = {key: {"d": int, "s": str}.get(form, float) for key, form in TRUTH_COLUMNS.items()}
        with open_text(self.truth_path, "truth file", _MOST_TRUTH_BYTES) as file:
            rows = csv.DictReader(file)
            try:
                for row in rows:
                    yield cast(TruthRow, {"path": 0} | {k: kinds[k](v) for k, v in row.items()})
            except (KeyError, TypeError, ValueError, csv.Error):
                problem = f"is damaged on line {rows.line_num}; use it as the source wrote it"
                raise InputError(f"truth file '{self.truth_path}' {problem}") from None
