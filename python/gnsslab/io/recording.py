"""Writes SigMF recordings and their truth files, valid wherever the run stops."""

import errno
import os
import shutil
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from numpy.typing import NDArray

from ..core import values
from ..core.errors import InputError, log
from ..core.files import append_whole, is_special_file
from ..core.values import whole_number
from ..version import VERSION
from .formats import SampleFormat
from .live_input import LOST_KEY, LiveNotes, is_live_input, with_live_input
from .metadata_file import MetadataFile
from .outputs import SIZE_KEY, RecordingName
from .provenance import COMPUTED_KEYS, files_in, to_relative, with_checksums
from .provenance import SCENARIO_KEY as SCENARIO_KEY
from .segments import Segment, to_capture

if TYPE_CHECKING:
    from .playback import Recording

FORMAT_VERSION = 2  # of the gnsslab: keys and of the truth file
VERSION_KEY = "gnsslab:format_version"
TRUTH_COLUMNS = {
    "time_s": ".12f",
    "sample": "d",
    "satellite": "s",
    "signal": "s",
    "pseudorange_m": ".5f",
    "carrier_cycles": ".5f",
    "doppler_hz": ".4f",
    "cn0_dbhz": ".2f",
    "azimuth_deg": ".4f",
    "elevation_deg": ".4f",
    "ionosphere_m": ".5f",
    "troposphere_m": ".5f",
    "path": "d",
    "message": "s",
}
# The columns that are left out of the file unless the scenario has one of these tables.
_NEEDED_BY = {"path": ("echoes",), "message": ("health", "message_errors")}
_FEW_STEPS = 3
_WAY_OUT = "free some space, shorten the run or choose a smaller format"


class TruthRow(TypedDict):
    """One path of one signal at one epoch. docs/files.md describes each key."""

    time_s: float
    sample: int
    satellite: str
    signal: str
    pseudorange_m: float
    carrier_cycles: float
    doppler_hz: float
    cn0_dbhz: float
    azimuth_deg: float
    elevation_deg: float
    ionosphere_m: float
    troposphere_m: float
    path: int
    message: str


def format_version(fields: Mapping[str, Any], path: Path) -> int:
    """Return the version of the gnsslab: keys in SigMF's global object."""
    stated = fields.get(VERSION_KEY, 1)
    version = whole_number(f"the format version in '{path}'", stated, 1, 2**31)
    if version > FORMAT_VERSION:
        raise InputError(f"'{path}' comes from a newer gr-gnsslab; upgrade to read it")
    return version


def truth_line(row: Mapping[str, Any], columns: Iterable[str] = TRUTH_COLUMNS) -> bytes:
    return (",".join(format(row[key], TRUTH_COLUMNS[key]) for key in columns) + "\n").encode()


class RecordingWriter:
    """NAME.sigmf-data, NAME.sigmf-meta and, once given truth, NAME.truth.csv.

    No file is touched before `open`. After `close`, `open` continues the same recording. What
    describes samples is written before them, so that it covers them even if the process is killed.
    """

    def __init__(
        self,
        name: str | os.PathLike[str],
        sample_format: SampleFormat,
        inputs: Iterable[str | Path | None] = (),
        keeps_samples: bool = True,
    ) -> None:
        """`inputs` are the files that the samples are made from, besides those in the settings.

        Without `keeps_samples`, `write` only counts them, and the rest is written as usual.
        """
        self._keeps_samples = keeps_samples
        self.name, self.format = RecordingName(name), sample_format
        self.data_path, self.meta_path = self.name.data_path, self.name.meta_path
        self.truth_path = self.name.path(".truth.csv")
        self.samples_written = 0
        self.global_fields: dict[str, Any] = {} if keeps_samples else {"core:metadata_only": True}
        self.capture_fields: dict[str, Any] = {}  # the frequency, and the time at position 0
        self.segments = [Segment()]
        self.annotations: list[dict[str, Any]] = []  # in order, and may be ahead of the samples
        self._inputs = [str(values.path("an input", one).resolve()) for one in inputs if one]
        self._data: FileIO | None = None
        self._metadata = MetadataFile(self.meta_path)
        self._stored_fields: dict[str, Any] = {}
        self._captures: list[dict[str, Any]] = []
        self._stored_notes: list[dict[str, Any]] = []  # the begun annotations, and live input
        self._begun_notes = 0
        self._truth = _TruthFile(self.truth_path)
        self._inherited_truth: Path | None = None
        self._live_notes = LiveNotes()
        self._begun = False
        self._largest_integer = 0
        with self._explained():
            self.name.check(self._inputs)

    def describe(self, metadata: Mapping[str, Mapping[str, Any]]) -> None:
        self.global_fields |= metadata["global"]
        self.capture_fields |= metadata["capture"]
        if not self._begun:
            self.name.check(files_in(metadata["global"]))

    def inherit(self, original: "Recording") -> None:
        """Describe a copy that is processed sample for sample. The truth holds for it too."""
        keys = ("core:description", VERSION_KEY, LOST_KEY, *COMPUTED_KEYS)
        self.global_fields |= {key: original.fields[key] for key in keys if key in original.fields}
        if original.samp_rate:
            self.global_fields["core:sample_rate"] = original.samp_rate
        self.segments, self.annotations = list(original.segments), list(original.annotations)
        truth = original.path.with_suffix(".truth.csv")
        if original.path.suffix == ".sigmf-data" and truth.is_file():
            self._inherited_truth = truth

    def check_space(self, samples: int, others: Sequence["RecordingWriter"] = ()) -> None:
        """Refuse a run that cannot fit, the others' included, before it replaces anything."""
        paths = {one: one.data_path.resolve() for one in (self, *others)}
        paths = {one: path for one, path in paths.items() if not is_special_file(path)}
        if not paths:
            return
        needed = len(paths) * samples * self.format.item.itemsize
        free = shutil.disk_usage(next(iter(paths.values())).parent).free
        for one, path in paths.items():
            free += path.stat().st_size if path.exists() and one.name.is_replaceable() else 0
        if needed > free:
            raise InputError(
                f"not enough disk space for '{self.data_path}': it needs {needed / 1e6:,.1f} MB "
                f"and {free / 1e6:,.1f} MB are free; {_WAY_OUT}"
            )

    def claim(self) -> None:
        """Keep other writers off the name until `close`, ahead of `open`."""
        with self._explained():
            self.name.claim()

    def open(self) -> None:
        with self._explained(), ExitStack() as on_failure:
            on_failure.callback(self.name.release)
            self.global_fields = with_checksums(self.global_fields, self._inputs)
            data = self.name.open(replace=not self._begun, keep=self._keeps_samples)
            if self._stored_samples(data) != self.samples_written:
                raise InputError(f"'{self.data_path}' was changed during a pause; record anew")
            if self._inherited_truth and not self._begun:
                shutil.copyfile(self._inherited_truth, self.truth_path)
            self._begun, self._stored_fields = True, self._fields(self.global_fields)
            self._catch_up(self.samples_written)
            self._metadata.replace(self._stored_fields, self._captures, self._stored_notes)
            self._data = data
            on_failure.pop_all()

    @property
    def is_open(self) -> bool:
        return self._data is not None

    def begin_segment(self, segment: Segment) -> None:
        """Say where the next samples lie. The first segment is given before `open`."""
        if not segment.start:
            self.segments, self._captures = [], []
        self.segments.append(segment)

    def add_truth(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Queue rows, whose `sample` is in this recording. They are written with their samples."""
        self._truth.add(rows, self.global_fields.get(SCENARIO_KEY, {"echoes": True}))

    def add_live_input(self, end: int, entries: Sequence[str]) -> None:
        """Take what `LiveInput.since` returns, before the samples that it shapes."""
        self._stored_notes += self._live_notes.take(end, entries, self.samples_written)

    def write(self, samples: NDArray[Any]) -> None:
        assert self._data is not None
        end = self.samples_written + len(samples)
        with self._explained():
            self._catch_up(end)
            self._metadata.extend(self._stored_fields, self._captures, self._stored_notes)
            self._truth.write_before(end)
            if self._keeps_samples:
                append_whole(self._data, samples.data.cast("B"), self.format.item.itemsize)
        self.samples_written = end
        if self._largest_integer <= _FEW_STEPS and samples.dtype.kind == "i":
            self._largest_integer = max(self._largest_integer, int(samples.max(initial=0)))

    def close(self) -> None:
        data, self._data = self._data, None
        with self._explained(), ExitStack() as finally_:
            finally_.callback(self.name.release)
            if data is None:
                return
            end = self.samples_written = self._stored_samples(data)
            self._truth.close(end)
            captures = [one for one in self._captures if one["core:sample_start"] < max(end, 1)]
            notes = [one for one in self._stored_notes if not is_live_input(one)]
            notes = [one for one in notes if one["core:sample_start"] < end]
            fields = self._fields(with_live_input(self.global_fields, self._stored_notes))
            fields[SIZE_KEY] = end * self.format.item.itemsize
            self._metadata.finish(fields, captures, list(map(self._as_recorded, notes)))
        is_integer = self._keeps_samples and self.format.item.kind != "c"
        if end and is_integer and self._largest_integer <= _FEW_STEPS:
            log.warning(
                "the samples in '%s' reach only %d, so rounding has %s the signal; raise its "
                "level (noise_dbfs) or choose a wider format",
                self.data_path,
                self._largest_integer,
                "damaged" if self._largest_integer else "erased",
            )

    def _stored_samples(self, data: FileIO) -> int:
        if not (self._keeps_samples and self.data_path.is_file()):
            return self.samples_written
        return os.fstat(data.fileno()).st_size // self.format.item.itemsize

    def _fields(self, own: Mapping[str, Any]) -> dict[str, Any]:
        version = own.get(VERSION_KEY, FORMAT_VERSION)
        return {
            "core:datatype": self.format.sigmf_name,
            "core:version": "1.2.0",
            "core:recorder": f"gr-gnsslab {VERSION}",
            "core:extensions": [{"name": "gnsslab", "version": f"{version}.0.0", "optional": True}],
            VERSION_KEY: version,
            **to_relative(with_checksums(own, []), self.meta_path.resolve().parent),
        }

    def _catch_up(self, end: int) -> None:
        """Take in the captures and annotations that begin before a sample."""
        frequency, datetime = map(self.capture_fields.get, ("core:frequency", "core:datetime"))
        for segment in self.segments[len(self._captures) :]:
            if segment.center_freq is None:
                segment = segment._replace(center_freq=frequency)
            rate = self.global_fields.get("core:sample_rate")
            self._captures.append(to_capture(segment, datetime, rate))
        notes = self.annotations
        while (
            self._begun_notes < len(notes) and notes[self._begun_notes]["core:sample_start"] < end
        ):
            self._stored_notes.append(notes[self._begun_notes])
            self._begun_notes += 1

    def _as_recorded(self, note: dict[str, Any]) -> dict[str, Any]:
        """Return an annotation, cut where the recording ends or has a gap."""
        start = note["core:sample_start"]
        later = bisect_right(self.segments, start, key=lambda segment: segment.start)
        ends = [self.samples_written, *(one.start for one in self.segments[later : later + 1])]
        if start + note.get("core:sample_count", 0) <= min(ends):
            return note
        return note | {"core:sample_count": min(ends) - start, "gnsslab:incomplete": True}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise InputError(f"the disk is full at '{self.data_path}'; {_WAY_OUT}") from None
            raise InputError(f"'{self.data_path}' cannot be written: {error.strerror}") from None


class _TruthFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: FileIO | None = None
        self._columns: list[str] = []
        self._waiting: deque[tuple[int, bytes]] = deque()
        self._last: list[tuple[int, bytes]] = []  # written, though their samples may not be
        self._last_offset = 0

    def add(self, rows: Iterable[Mapping[str, Any]], scenario: Mapping[str, Any]) -> None:
        if not self._columns:
            self._columns = [
                key
                for key in TRUTH_COLUMNS
                if key not in _NEEDED_BY or any(scenario.get(name) for name in _NEEDED_BY[key])
            ]
            self._waiting.append((-1, (",".join(self._columns) + "\n").encode()))
        self._waiting.extend((row["sample"], truth_line(row, self._columns)) for row in rows)

    def write_before(self, end: int) -> None:
        batch = []
        while self._waiting and self._waiting[0][0] < end:
            batch.append(self._waiting.popleft())
        if lines := b"".join(line for _, line in batch):
            self._file = self._file or FileIO(self._path, "a")
            self._last, self._last_offset = [], self._file.seek(0, os.SEEK_END)
            append_whole(self._file, memoryview(lines), len(lines))
            self._last = batch

    def close(self, end: int) -> None:
        """Leave the rows of the samples before `end`, and no others."""
        try:
            if self._file:
                kept = sum(len(line) for sample, line in self._last if sample < end)
                self._file.truncate(self._last_offset + kept)
            self.write_before(end)
        finally:
            if self._file:
                self._file.close()
            self._file = None
