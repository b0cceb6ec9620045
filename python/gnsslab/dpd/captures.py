"""Opens the captures that predistortion works on: recordings, .npy arrays and I,Q text."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError
from ..core.values import is_blank, optional_number
from ..io.iq_text import read_iq_text
from ..io.playback import Recording, open_recording

_SEARCHED_SAMPLES = 1 << 22
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".gz")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


@dataclass(frozen=True)
class ArrayCapture:
    """Samples from a file with no metadata, read as a `Recording` is."""

    path: Path
    samples: NDArray[Any]
    samp_rate: float | None
    center_freq: float | None = None
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def sample_count(self) -> int:
        return len(self.samples)

    def read(self, first: int, count: int) -> NDArray[Any]:
        return as_complex(f"'{self.path}'", self.samples[first : first + count])


Capture = Recording | ArrayCapture


def open_capture(
    name: str | os.PathLike[str], *, format: str | None = None, samp_rate: float | str | None = None
) -> Capture:
    """Open a capture of any kind. `format` describes raw samples only."""
    path = Path(name).expanduser()
    is_sigmf = path.suffix.startswith(".sigmf") and path.with_suffix(".sigmf-meta").is_file()
    if is_sigmf or not path.is_file():
        return _complex_recording(path, None, samp_rate)
    try:
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}") from None

    if head.startswith(b"\x93NUMPY"):
        samples = _read_npy(path)
    elif path.suffix.lower() in _TEXT_SUFFIXES or (is_blank(format) and _looks_like_text(head)):
        samples = read_iq_text(path)
    else:
        return _complex_recording(path, format, samp_rate)
    return ArrayCapture(path, samples, optional_number("samp_rate", samp_rate, 1))


def training_samples(capture: Capture) -> NDArray[Any]:
    """Return as much of a capture's start as is searched for the other captures' signal."""
    return capture.read(0, _SEARCHED_SAMPLES)


def common_rate(captures: Iterable[Capture]) -> float | None:
    rates = {capture.path: capture.samp_rate for capture in captures if capture.samp_rate}
    if rates and max(rates.values()) > (1 + 1e-6) * min(rates.values()):
        listed = ", ".join(f"'{path}' {rate / 1e6:.10g}" for path, rate in rates.items())
        raise InputError(f"the captures differ in MS/s ({listed}); resample them to one rate")
    return next(iter(rates.values()), None)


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


def _complex_recording(path: Path, format: str | None, samp_rate: float | str | None) -> Recording:
    recording = open_recording(path, format=format, samp_rate=samp_rate)
    if recording.is_real:
        raise InputError(f"'{path}' holds real samples; mix them down to complex baseband first")
    return recording


def _looks_like_text(head: bytes) -> bool:
    is_plain = b"\n" in head and all(byte >= 32 or byte in b"\t\r\n" for byte in head)
    return is_plain or head.startswith(_UTF16_MARKS)


def _read_npy(path: Path) -> NDArray[Any]:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (EOFError, OSError, ValueError) as error:
        raise InputError(f"'{path}' is not a usable .npy file ({error}); save it again") from None
    if array.size == 0:
        raise InputError(f"'{path}' is empty; save it again")
    is_columns = array.dtype.kind in "if" and array.shape[1:] == (2,)
    return array if is_columns else as_complex(f"'{path}'", array)  # neither is read into memory
