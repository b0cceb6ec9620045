"""Opens the captures that predistortion works on: recordings, arrays and I,Q text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import values
from ..core.errors import InputError, log
from ..core.files import STANDARD_STREAM
from ..core.settings import FileName
from ..io.iq_text import read_iq_text
from ..io.playback import Recording, open_recording
from .array_files import is_array_file, read_array_file
from .settings import CaptureSettings

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".gz")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


@dataclass(frozen=True)
class ArrayCapture:
    """Samples with no gaps and little metadata, read as a `Recording` is."""

    path: Path
    samples: NDArray[Any]
    samp_rate: float | None
    center_freq: float | None = None
    start: int = 0

    @property
    def sample_count(self) -> int:
        return len(self.samples)

    def read(self, first: int, count: int) -> NDArray[Any]:
        return as_complex(f"'{self.path}'", self.samples[first : first + count])

    def pieces(self) -> list["ArrayCapture"]:
        return [self]


Capture = Recording | ArrayCapture


def open_capture(name: FileName, given: CaptureSettings | None = None) -> Capture:
    """Open a capture of any kind. FILE:NAME chooses one of the arrays in a file."""
    given, path, variable = given or CaptureSettings(), values.path("the capture", name), ""
    stem, _, chosen = str(path).rpartition(":")
    if stem.lower().endswith((".mat", ".npz")) and not path.exists():
        path, variable = Path(stem), chosen
    is_sigmf = path.suffix.startswith(".sigmf") and path.with_suffix(".sigmf-meta").is_file()
    if is_sigmf or not path.is_file():
        is_pipe = str(name) == STANDARD_STREAM or path.is_fifo()
        return _complex_recording(name, given.format if is_pipe else None, given)
    try:
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}") from None

    rate = None
    if is_array_file(head, path):
        samples, rate = read_array_file(path, head, variable)
    elif path.suffix.lower() in _TEXT_SUFFIXES or (not given.format and _looks_like_text(head)):
        samples = read_iq_text(path, given.columns)
    else:
        return _complex_recording(path, given.format, given)
    return ArrayCapture(path, samples, given.samp_rate or rate, given.center_freq)


def pieces_by_length(capture: Capture) -> list[Capture]:
    """Return the parts between a recording's gaps, longest first."""
    pieces: list[Capture] = [*capture.pieces()]
    if len(pieces) > 1:
        log.warning("'%s' has gaps or retunes, so only one part between them is used", capture.path)
    return sorted(pieces, key=lambda piece: -piece.sample_count)


def array_capture(name: str, samples: Any, samp_rate: float | None) -> ArrayCapture:
    return ArrayCapture(Path(name), as_complex(f"the {name} capture", samples), samp_rate)


def rate_ratio(sent: Capture, received: Capture) -> float:
    """A capture that does not state its rate is taken to have the other's."""
    return received.samp_rate / sent.samp_rate if sent.samp_rate and received.samp_rate else 1.0


def as_complex(name: str, samples: Any) -> NDArray[Any]:
    """Return a vector of complex samples, from one or from two columns of I and Q."""
    try:
        array = np.asarray(samples)
    except ValueError:
        array = np.array(None)
    if array.dtype.kind == "c" and array.ndim and array.size == max(array.shape):
        return array.ravel()
    if array.dtype.kind in "if" and array.ndim == 2 and array.shape[1] == 2:
        return np.array(array, np.float64, order="C").view(np.complex128).ravel()
    raise InputError(
        f"{name} holds {array.dtype} of shape {array.shape}; give a vector of complex samples, or "
        "two columns of I and Q"
    )


def _complex_recording(path: FileName, format: str | None, given: CaptureSettings) -> Recording:
    recording = open_recording(
        path, format=format, samp_rate=given.samp_rate, center_freq=given.center_freq
    )
    if recording.is_real:
        raise InputError(f"'{path}' holds real samples; mix them down to complex baseband first")
    return recording


def _looks_like_text(head: bytes) -> bool:
    is_plain = b"\n" in head and all(byte >= 32 or byte in b"\t\r\n" for byte in head)
    return is_plain or head.startswith(_UTF16_MARKS)
