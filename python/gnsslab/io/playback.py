"""Opens a recording of any kind: a container, or raw samples that options describe."""

import errno
import os
import re
import shutil
import stat
import sys
import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ..core import values
from ..core.errors import InputError, log
from ..core.files import STANDARD_STREAM
from ..core.settings import (
    FileName,
    Flag,
    OptionalNumber,
    OptionalWhole,
    Setting,
    Settings,
    choice,
    flag,
    number,
    takes,
    whole,
)
from . import sigmf
from .file_meta import HEADER_START, open_file_meta
from .outputs import refuse_several_outputs
from .segments import Segment, joined
from .stored_samples import Extent, StoredSamples, plain_samples
from .wav import open_wav

RAW_FORMATS = ("cf32", "ci16", "ci8", "cu8", "rf32", "ri16", "ri8")
_FROM_METADATA = "from the metadata"
_HEAD_BYTES = 512
_WAV_START = rb"(RIFF|RIFX|RF64|BW64)....WAVE|riff\x2e\x91\xcf\x11|fLaC"
_TAR_START = rb".{257}ustar"
_UNREAD_STARTS = {
    rb"\x1f\x8b\x08[\x00-\x1f]|\xfd7zXZ|BZh.1AY&SY|\x28\xb5\x2f\xfd": "is compressed; unpack it",
    rb"PK\x03\x04|7z\xbc\xaf\x27\x1c": "is a zip or 7z archive; unpack it",
    rb"\x93NUMPY": "is a NumPy array; save its samples alone, with tofile",
    rb"MATLAB \d|\x89HDF": "is a MATLAB or HDF5 file; save its samples alone, as raw I and Q",
    rb"BLUE(EEEI|IEEE)": "is a Midas BLUE file; convert it to SigMF",
}


class PlaybackSettings(Settings):
    """These describe raw samples, or override a recording's metadata."""

    format: Setting[str | None, str | None] = choice(
        None, "How the samples are stored.", RAW_FORMATS, unset=_FROM_METADATA
    )
    samp_rate: OptionalNumber = number(
        None, "Sample rate.", "Hz", 1, unset=_FROM_METADATA, option="--rate"
    )
    center_freq: OptionalNumber = number(
        None, "The radio frequency at 0 Hz.", "Hz", 0, unset=_FROM_METADATA, option="--center"
    )
    conjugate: Flag = flag(False, "The samples are I - jQ.")
    channel: OptionalWhole = whole(None, "Which of several to read, from 0.", 0, 65535)
    header_bytes: OptionalWhole = whole(None, "Skip these, before raw samples.", 0, 2**62)


@dataclass(frozen=True)
class Recording:
    """`read` joins samples across gaps and retunes. To measure them, take `pieces`."""

    path: Path
    part: np.dtype[Any]  # of I, of Q, or of a real sample
    is_real: bool
    sample_count: int
    samp_rate: float | None
    fields: dict[str, Any]  # SigMF's global object; empty for other kinds
    annotations: Sequence[dict[str, Any]]
    segments: tuple[Segment, ...]
    stored: StoredSamples
    given: PlaybackSettings
    spool: IO[bytes] | None = None  # holds what came through a pipe

    @property
    def center_freq(self) -> float | None:
        return self.segments[0].center_freq

    @property
    def start(self) -> int:
        """The index of the first sample in the whole recording."""
        return self.segments[0].start

    @property
    def position(self) -> int:
        """Where the first sample lies on the time line, which counts lost samples too."""
        return self.segments[0].position

    def pieces(self) -> list["Recording"]:
        """Return the parts that have no gap or retune. Each is read from its own sample 0."""
        return [self._piece(n) for n in range(len(self.segments))]

    def piece_at(self, sample: int) -> "Recording":
        """Return the piece that holds a sample of the whole recording."""
        return self._piece(bisect_right(self.segments, sample, key=lambda one: one.start) - 1)

    def _piece(self, n: int) -> "Recording":
        segment, *later = self.segments[n : n + 2]
        end = later[0].start if later else self.start + self.sample_count
        return replace(self, segments=(segment,), sample_count=end - segment.start)

    def known_rate(self) -> float:
        if self.samp_rate is None:
            raise InputError(
                f"the sample rate of '{self.path}' is not known; give it, as in --rate 4M"
            )
        return self.samp_rate

    def read(self, first: int, count: int) -> NDArray[np.complex64]:
        """Return samples with full scale at 1; fewer than `count` where the recording ends."""
        if (count := min(count, self.sample_count - first)) <= 0:
            return np.empty(0, np.complex64)
        parts = self.stored.read(self.start + first, count)
        rows = parts.astype(np.complex64) if self.is_real else parts.view(np.complex64)
        samples = np.ascontiguousarray(rows[:, self.given.channel or 0])
        return samples.conj() if self.given.conjugate else samples


@takes(PlaybackSettings)
def open_recording(name: FileName, given: PlaybackSettings) -> Recording:
    """Open SigMF by any of its names, WAV, GNU Radio's file-meta, raw samples, or - for a pipe.

    What is given overrides the metadata. The rate and centre are None where neither says.
    """
    return _open(name, None, given)


@takes(PlaybackSettings)
def open_start(name: FileName, length_s: float, given: PlaybackSettings) -> Recording:
    """Like `open_recording`, but a pipe of raw samples, which may never end, is read no further."""
    return _open(name, length_s, given)


def _open(name: FileName, length_s: float | None, given: PlaybackSettings) -> Recording:
    path, is_input = values.path("name", name), os.fspath(name) == STANDARD_STREAM
    try:
        if not is_input and not _is_pipe(path):
            return _selected(_open_file(path, given), given)
        spool = _spooled(None if is_input else path, length_s, given)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise InputError(
                "the pipe has filled the temporary folder; send less, or set TMPDIR"
            ) from None
        raise InputError(f"'{path}' cannot be read: {error.strerror}") from None
    alias = f"/proc/self/fd/{spool.fileno()}"
    try:
        return replace(_selected(_open_file(Path(alias), given), given), path=path, spool=spool)
    except InputError as error:
        spool.close()
        raise InputError(str(error).replace(alias, str(path))) from None


def _is_pipe(path: Path) -> bool:
    return os.path.exists(path) and stat.S_ISFIFO(path.stat().st_mode)  # noqa: PTH110 (never raises)


def _spooled(path: Path | None, length_s: float | None, given: PlaybackSettings) -> IO[bytes]:
    """Copy a pipe, by default standard input, to a file with no name."""
    if path is None and sys.stdin.isatty():
        raise InputError("- reads samples from standard input, which is a terminal; pipe them in")
    spool = tempfile.TemporaryFile()  # noqa: SIM115 (the recording holds it)
    with open(path or sys.stdin.fileno(), "rb", closefd=bool(path)) as pipe:
        head = pipe.read(_HEAD_BYTES)
        spool.write(head)
        is_raw = not re.match(b"|".join((_WAV_START, _TAR_START, HEADER_START)), head, re.DOTALL)
        if is_raw and given.format and given.samp_rate and length_s is not None:
            sample_bytes = int(given.format[2:]) // 8 * (2 if given.format[0] == "c" else 1)
            wanted = (round(length_s * given.samp_rate) + 1) * sample_bytes
            wanted += given.header_bytes or 0
            while block := pipe.read(min(max(wanted - spool.tell(), 0), 1 << 22)):
                spool.write(block)
        elif given.format or not is_raw:
            shutil.copyfileobj(pipe, spool)
    spool.flush()
    return spool


def _open_file(path: Path, given: PlaybackSettings) -> StoredSamples:
    stem = str(path).removesuffix(".sigmf-data").removesuffix(".sigmf-meta")
    data, meta, archive = (Path(stem + end) for end in (".sigmf-data", ".sigmf-meta", ".sigmf"))
    metadata = None
    if path == meta or (meta.is_file() and (path == data or not path.is_file())):
        metadata = sigmf.read_metadata(meta)
        path = sigmf.dataset_of(metadata)
    elif not path.exists() and archive.is_file():
        path = archive
    elif path.suffix == ".hdr" and path.with_suffix("").is_file():
        path = path.with_suffix("")
    if not path.is_file():
        if metadata and metadata.fields.get("core:metadata_only"):
            raise InputError(
                f"the samples of '{stem}' were not kept; if its run was a scenario's, make them "
                f"with gnsslab simulate --scenario {meta}"
            )
        refuse_several_outputs(stem)
        state = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"the recording '{path}' {state}; check the path")

    size = path.stat().st_size
    stored: StoredSamples | None
    if metadata:
        stored = sigmf.open_dataset(metadata, path, 0, size, given.format)
    else:
        stored = _open_container(path, given)
    if stored:
        if given.header_bytes:
            log.warning("'%s' says where its samples begin, so header_bytes has no effect", path)
        return stored
    if not given.format:
        raise InputError(
            f"'{path}' has no SigMF metadata, so give its format ({', '.join(RAW_FORMATS)}) "
            "and sample rate"
        )
    return plain_samples(path, given.format, [Extent(0, given.header_bytes or 0)], size)


def _open_container(path: Path, given: PlaybackSettings) -> StoredSamples | None:
    """Go by what the file holds, not by its name. Return None for raw samples."""
    detached = Path(f"{path}.hdr")
    if _begins_with(path, _TAR_START):
        return sigmf.open_archive(path, given.format)
    if _begins_with(path, _WAV_START):
        stored = open_wav(path)
    elif _begins_with(path, HEADER_START):
        stored = open_file_meta(path, path)
    elif detached.is_file() and _begins_with(detached, HEADER_START):
        stored = open_file_meta(path, detached)
    else:
        for start, remedy in _UNREAD_STARTS.items():
            if _begins_with(path, start):
                raise InputError(f"'{path}' {remedy}")
        return None
    if given.format:
        log.warning("'%s' says how its samples are stored, so the format has no effect", path)
    return stored


def _begins_with(path: Path, start: bytes) -> bool:
    with path.open("rb") as file:
        return bool(re.match(start, file.read(_HEAD_BYTES), re.DOTALL))


def _selected(stored: StoredSamples, given: PlaybackSettings) -> Recording:
    path, last = stored.path, stored.channels - 1
    if stored.sample_count == 0:
        raise InputError(f"the recording '{path}' is empty; record it again")
    if given.channel is None and last:
        raise InputError(f"'{path}' has several channels; give channel (--channel), 0 to {last}")
    if (given.channel or 0) > last:
        raise InputError(f"'{path}' has no channel {given.channel}; its last is {last}")
    segments = joined(stored.segments, stored.sample_count)
    if given.center_freq is not None:  # it is the first segment's, and retunes keep their size
        first = segments[0].center_freq
        shifts = (0 if first is None else (one.center_freq or 0) - first for one in segments)
        segments = tuple(
            one._replace(center_freq=given.center_freq + shift)
            for one, shift in zip(segments, shifts, strict=True)
        )
    return Recording(
        path=path,
        part=stored.part,
        is_real=stored.is_real,
        sample_count=stored.sample_count,
        samp_rate=given.samp_rate or stored.samp_rate,
        fields=stored.fields,
        annotations=stored.annotations,
        segments=segments,
        stored=stored,
        given=given,
    )
