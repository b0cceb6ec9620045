"""Reads recordings: SigMF, or raw samples that options describe."""

import fcntl
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, log
from ..core.settings import (
    FileName,
    Flag,
    OptionalNumber,
    Setting,
    Settings,
    choice,
    flag,
    number,
    takes,
)
from ..core.values import optional_number, whole_number
from .recording import format_version
from .text import read_lines

RAW_FORMATS = ("cf32", "ci16", "ci8", "cu8", "rf32", "ri16", "ri8")
_MAX_METADATA_BYTES = 256 << 20
_FROM_METADATA = "from the metadata"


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


@dataclass(frozen=True)
class Recording:
    path: Path
    part: np.dtype[Any]  # of I, of Q, or of a real sample
    is_real: bool
    conjugate: bool
    first_byte: int
    sample_count: int
    samp_rate: float | None
    center_freq: float | None
    fields: dict[str, Any]  # SigMF's global object; empty for raw samples

    def known_rate(self) -> float:
        if self.samp_rate is None:
            raise InputError(
                f"the sample rate of '{self.path}' is not known; give it, as in --rate 4M"
            )
        return self.samp_rate

    def read(self, first: int, count: int) -> NDArray[np.complex64]:
        """Return samples with full scale at 1; fewer than `count` where the recording ends."""
        count = max(min(count, self.sample_count - first), 0)
        width = 1 if self.is_real else 2
        offset = self.first_byte + first * width * self.part.itemsize
        try:
            stored = np.fromfile(self.path, self.part, count * width, offset=offset)
        except OSError as error:
            raise InputError(f"'{self.path}' cannot be read: {error.strerror}") from None
        if len(stored) < count * width:
            raise InputError(f"'{self.path}' became shorter while it was being read")
        parts = stored.astype(np.float32, copy=False)
        if self.part.kind != "f":
            top = np.iinfo(self.part).max
            parts = (
                parts / np.float32(top)
                if self.part.kind == "i"
                else parts * np.float32(2 / top) - 1
            )
        samples = parts.astype(np.complex64) if self.is_real else parts.view(np.complex64)
        return samples.conj() if self.conjugate else samples


@takes(PlaybackSettings)
def open_recording(name: FileName, given: PlaybackSettings) -> Recording:
    """Open SigMF by either of its names or by their stem, or else raw samples.

    What is given overrides the metadata. The rate and centre are None where neither says.
    """
    path, meta_path = _locate(Path(name).expanduser())
    fields, capture = read_metadata(meta_path) if meta_path else ({}, {})
    if meta_path and isinstance(fields.get("core:dataset"), str):
        path = meta_path.with_name(Path(fields["core:dataset"]).name)
    if not path.is_file():
        state = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"the recording '{path}' {state}; check the path")

    if given.format:
        datatype = given.format
    elif meta_path:
        datatype = str(fields.get("core:datatype"))
    else:
        raise InputError(
            f"'{path}' has no SigMF metadata, so give its format ({', '.join(RAW_FORMATS)}) "
            "and sample rate"
        )
    spelled = re.fullmatch(r"([cr])(f(?:32|64)|[iu](?:8|16|32))(?:_([lb])e)?", datatype)
    if not spelled:
        raise InputError(f"'{meta_path}' has the unknown core:datatype {datatype}; give the format")
    order = ">" if spelled[3] == "b" else "<"
    part = np.dtype(f"{order}{spelled[2][0]}{int(spelled[2][1:]) // 8}")
    is_real = spelled[1] == "r"

    def stated(source: dict[str, Any], key: str) -> int:
        return whole_number(f"{key} in '{meta_path}'", source.get(key, 0), 0, 2**62)

    first_byte = stated(capture, "core:header_bytes")
    size = path.stat().st_size - first_byte - stated(fields, "core:trailing_bytes")
    count, spare = divmod(max(size, 0), part.itemsize * (1 if is_real else 2))
    if count == 0:
        raise InputError(f"the recording '{path}' is empty; record it again")
    if spare:
        log.warning("'%s' ends in the middle of a sample, which is left out", path)
    if 0 < stated(capture, "end") < count:
        count = stated(capture, "end")
        log.warning(
            "'%s' is retuned or interrupted at sample %d; the rest is left out", path, count
        )

    def given_or_stored(value: float | None, source: dict[str, Any], key: str, low: float) -> Any:
        if value is None:
            return optional_number(f"{key} in '{meta_path}'", source.get(key), low)
        return value

    return Recording(
        path=path,
        part=part,
        is_real=is_real,
        conjugate=given.conjugate,
        first_byte=first_byte,
        sample_count=count,
        samp_rate=given_or_stored(given.samp_rate, fields, "core:sample_rate", 1),
        center_freq=given_or_stored(given.center_freq, capture, "core:frequency", 0),
        fields=fields,
    )


def hold_for_playing(path: Path) -> BinaryIO:
    """Until the file that this returns is closed, `refuse_if_played` raises, in any process."""
    try:
        held = path.open("rb")
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}") from None
    with suppress(OSError):  # some network file systems have no locks
        fcntl.flock(held, fcntl.LOCK_SH | fcntl.LOCK_NB)
    return held


def refuse_if_played(path: Path) -> None:
    if path.is_file():
        with suppress(OSError), path.open("r+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"'{path}' is being played; record under another name") from None


def _locate(path: Path) -> tuple[Path, Path | None]:
    """Return the samples' file and, if there is one, the metadata's."""
    if path.suffix == ".sigmf" and path.is_file():
        raise InputError(f"'{path}' is a SigMF archive; unpack it first, with tar -xf")
    stem = str(path).removesuffix(".sigmf-data").removesuffix(".sigmf-meta")
    data, meta = Path(f"{stem}.sigmf-data"), Path(f"{stem}.sigmf-meta")
    if path == meta or (meta.is_file() and (path == data or not path.is_file())):
        return data, meta
    return path, None


def read_metadata(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the global object and the first capture, with the sample at which that ends."""
    text = "\n".join(read_lines(path, "metadata file", _MAX_METADATA_BYTES))
    try:
        metadata = json.loads(text)
        fields = {**metadata["global"]}
        first, *later = [{**capture} for capture in metadata.get("captures") or [{}]]
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"'{path}' is not valid SigMF metadata ({error}); mend it") from None
    if fields.get("core:num_channels", 1) != 1:
        raise InputError(f"'{path}' describes several channels; extract one of them")
    format_version(fields, path)
    frequency = first.get("core:frequency")
    for capture in later:
        if capture.get("core:frequency", frequency) != frequency or capture.get(
            "core:header_bytes"
        ):
            return fields, first | {"end": capture.get("core:sample_start", 0)}
    return fields, first
