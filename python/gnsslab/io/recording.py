"""Writes SigMF recordings and their truth files, valid wherever the run stops."""

import errno
import json
import os
import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Any, TypedDict

from numpy.typing import NDArray

from ..core.errors import InputError, log
from ..core.files import replace_text
from ..core.values import whole_number
from ..version import VERSION
from .formats import SampleFormat

FORMAT_VERSION = 1  # of the gnsslab: keys and of the truth file
SCENARIO_KEY = "gnsslab:scenario"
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
    "path": "d",  # left out where a scenario has no echoes
}
_SUFFIXES = (".sigmf-data", ".sigmf-meta", ".truth.csv")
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


def format_version(fields: Mapping[str, Any], path: Path) -> int:
    """Return the version of the gnsslab: keys in SigMF's global object."""
    stated = fields.get("gnsslab:format_version", FORMAT_VERSION)
    version = whole_number(f"the format version in '{path}'", stated, 1, 2**31)
    if version > FORMAT_VERSION:
        raise InputError(f"'{path}' comes from a newer gr-gnsslab; upgrade to read it")
    return version


def truth_line(row: Mapping[str, Any], columns: Iterable[str] = TRUTH_COLUMNS) -> bytes:
    return (",".join(format(row[key], TRUTH_COLUMNS[key]) for key in columns) + "\n").encode()


def check_writable(path: Path) -> None:
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"'{path}' cannot be written; choose another name or folder")


class RecordingWriter:
    """NAME.sigmf-data, NAME.sigmf-meta and, once given truth, NAME.truth.csv.

    No file is touched before `open`. After `close`, `open` continues the same recording.
    """

    def __init__(self, name: str | os.PathLike[str], sample_format: SampleFormat) -> None:
        text = os.path.expanduser(name)  # noqa: PTH111 (a Path would hide a trailing slash)
        for suffix in _SUFFIXES[:2]:
            text = text.removesuffix(suffix)
        if text.rpartition("/")[2] in ("", ".", ".."):
            raise InputError(f"the recording '{name}' has no name; give one, as in out/sky")
        self.data_path, self.meta_path, self.truth_path = (Path(text + end) for end in _SUFFIXES)
        self.format = sample_format
        self.samples_written = 0
        self.global_fields: dict[str, Any] = {}
        self.capture_fields: dict[str, Any] = {}
        self.annotations: list[dict[str, Any]] = []  # those not wholly recorded are left out
        self._data: FileIO | None = None
        self._truth: FileIO | None = None
        self._begun = self._has_truth = False
        self._waiting_truth: deque[Mapping[str, Any]] = deque()
        self._later_captures: list[dict[str, Any]] = []
        self._lost_samples = 0
        self._largest_integer = 0
        with self._explained():
            self._check_writable()

    def _check_writable(self) -> None:
        folder = self.data_path.parent
        if not folder.is_dir():
            raise InputError(f"the folder '{folder}' does not exist; create it, or write elsewhere")
        for path in (self.data_path, self.meta_path, self.truth_path):
            check_writable(path)

    def describe(self, metadata: Mapping[str, Mapping[str, Any]]) -> None:
        self.global_fields |= metadata["global"]
        self.capture_fields |= metadata["capture"]

    def check_space(self, samples: int) -> None:
        """Refuse a run that cannot fit, before it replaces anything."""
        path = self.data_path.resolve()
        if path.exists() and not path.is_file():
            return
        needed = samples * self.format.item.itemsize
        free = shutil.disk_usage(path.parent).free + (path.stat().st_size if path.exists() else 0)
        if needed > free:
            raise InputError(
                f"not enough disk space for '{self.data_path}': it needs {needed / 1e6:,.1f} MB "
                f"and {free / 1e6:,.1f} MB are free; {_WAY_OUT}"
            )

    def open(self) -> None:
        with self._explained():
            if not self._begun:
                self.write_metadata()
                self.truth_path.unlink(missing_ok=True)
            self._data = FileIO(self.data_path, "a" if self._begun else "w")
            self._begun = True

    def write(self, samples: NDArray[Any]) -> None:
        assert self._data is not None
        size = self.format.item.itemsize
        with self._explained():
            try:
                append_whole(self._data, samples.data.cast("B"), size)
            except BaseException:
                with suppress(OSError):
                    self.samples_written = os.fstat(self._data.fileno()).st_size // size
                raise
        self.samples_written += len(samples)
        if self._largest_integer <= _FEW_STEPS and samples.dtype.kind == "i":
            self._largest_integer = max(self._largest_integer, int(samples.max(initial=0)))
        self._write_truth()

    def add_truth(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Queue rows. Each is written with the samples, once the recording holds its own."""
        rows = list(rows)
        for row in rows:
            truth_line(row)  # a malformed row fails now, not among the samples
        self._waiting_truth.extend(rows)
        self._has_truth = True

    def resume_at(self, stream_sample: int) -> int:
        """Note where in its source's stream the next sample lies, and return how many were lost."""
        lost = stream_sample - self.samples_written - self._lost_samples
        if lost <= 0:
            return 0
        self._lost_samples += lost
        self._later_captures.append(
            {"core:sample_start": self.samples_written, "core:global_index": stream_sample}
        )
        while self._waiting_truth and self._waiting_truth[0]["sample"] < stream_sample:
            self._waiting_truth.popleft()
        return lost

    def _write_truth(self) -> None:
        has_echoes = self.global_fields.get(SCENARIO_KEY, {}).get("echoes", True)
        columns = [key for key in TRUTH_COLUMNS if key != "path" or has_echoes]
        lines = bytearray()
        while (
            self._waiting_truth
            and self._waiting_truth[0]["sample"] < self.samples_written + self._lost_samples
        ):
            row = self._waiting_truth.popleft()
            lines += truth_line({**row, "sample": row["sample"] - self._lost_samples}, columns)
        if not (lines or (self._has_truth and self._truth is None)):
            return
        with self._explained():
            self._truth = self._truth or FileIO(self.truth_path, "a")
            if self._truth.tell() == 0:
                lines[:0] = (",".join(columns) + "\n").encode()
            append_whole(self._truth, memoryview(lines), len(lines) or 1)

    def write_metadata(self) -> None:
        """Replace the metadata in one step, so that a failure leaves the last version."""
        untimed = {k: v for k, v in self.capture_fields.items() if k != "core:datetime"}
        metadata = {
            "global": {
                "core:datatype": self.format.sigmf_name,
                "core:version": "1.2.0",
                "core:recorder": f"gr-gnsslab {VERSION}",
                "core:extensions": [
                    {"name": "gnsslab", "version": f"{FORMAT_VERSION}.0.0", "optional": True}
                ],
                "gnsslab:format_version": FORMAT_VERSION,
                **self.global_fields,
            },
            "captures": [
                {"core:sample_start": 0, **self.capture_fields},
                *(untimed | capture for capture in self._later_captures),
            ],
            "annotations": [
                note
                for note in self.annotations
                if note["core:sample_start"] + note["core:sample_count"] <= self.samples_written
            ],
        }
        with self._explained():
            replace_text(self.meta_path, json.dumps(metadata, indent=2) + "\n")

    def close(self) -> None:
        if self._data is None:
            return
        try:
            self._write_truth()
            self.write_metadata()
        finally:
            for file in (self._data, self._truth):
                if file:
                    file.close()
            self._data = self._truth = None
        if (
            self.samples_written
            and self.format.item.kind != "c"
            and self._largest_integer <= _FEW_STEPS
        ):
            log.warning(
                "the samples in '%s' reach only %d, so rounding has %s the signal; raise its "
                "level (noise_dbfs) or choose a wider format",
                self.data_path,
                self._largest_integer,
                "damaged" if self._largest_integer else "erased",
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise InputError(f"the disk is full at '{self.data_path}'; {_WAY_OUT}") from None
            raise InputError(f"'{self.data_path}' cannot be written: {error.strerror}") from None


def append_whole(file: FileIO, data: memoryview, unit_bytes: int) -> None:
    """Write all of `data`; on failure, leave only whole units of it."""
    start = file.tell() if file.seekable() else 0
    try:
        while data:
            data = data[file.write(data) or 0 :]
    except BaseException:
        with suppress(OSError):
            file.truncate(start + (file.tell() - start) // unit_bytes * unit_bytes)
        raise
