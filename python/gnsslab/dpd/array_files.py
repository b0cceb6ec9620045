"""Reads a capture from NumPy's and MATLAB's files."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from ..core.errors import InputError
from ..core.values import number

_RATE_NAMES = ("fs", "samp_rate", "sample_rate", "samplerate")
_DAMAGE = (EOFError, IndexError, MatReadError, OSError, TypeError, ValueError, zlib.error)


def is_array_file(head: bytes, path: Path) -> bool:
    return head.startswith((b"\x93NUMPY", b"MATLAB ")) or path.suffix.lower() in (".mat", ".npz")


def read_array_file(path: Path, head: bytes, name: str) -> tuple[NDArray[Any], float | None]:
    """Return the samples of that name, or the only ones, and any sample rate stored beside them."""
    if head.startswith((b"MATLAB 7.3", b"\x89HDF", b"# Created by Octave")):
        raise InputError(f"'{path}' is HDF5 or Octave's text; save it again with the option -v7")
    try:
        if head.startswith(b"\x93NUMPY"):
            return _samples(path, {"": np.load(path, "r", allow_pickle=False)}, name), None
        if head.startswith(b"PK"):
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                arrays = dict(archive)
        else:
            arrays = _flattened(loadmat(path, simplify_cells=True))
    except InputError:
        raise
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise InputError(f"'{path}' is not a usable array file ({error}); save it again") from None
    rates = [value for key, value in arrays.items() if key.lower() in _RATE_NAMES]
    rate = number(f"the sample rate in '{path}'", np.squeeze(rates[0])[()], 1e3) if rates else None
    return _samples(path, arrays, name), rate


def _flattened(variables: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A struct's fields are named as in MATLAB."""
    arrays: dict[str, Any] = {}
    for key, value in variables.items():
        if isinstance(value, dict):
            arrays |= _flattened(value, f"{prefix}{key}.")
        elif not key.startswith("__"):
            arrays[prefix + key] = value
    return arrays


def _samples(path: Path, arrays: dict[str, Any], name: str) -> NDArray[Any]:
    arrays = {key: value for key, value in arrays.items() if isinstance(value, np.ndarray)}
    signals = {key: value for key, value in arrays.items() if _holds_samples(value)}
    parts = [[key for key in arrays if re.fullmatch(part, key, re.IGNORECASE)] for part in "iq"]
    if all(len(keys) == 1 for keys in parts):
        pair = [arrays[keys[0]].ravel() for keys in parts]
        if len(pair[0]) == len(pair[1]) and _holds_samples(both := np.stack(pair, axis=1)):
            signals["I,Q"] = both
    if name in signals or (not name and len(signals) == 1):
        samples = signals[name] if name else next(iter(signals.values()))
        return samples.ravel() if samples.dtype.kind == "c" else samples
    if not signals:
        raise InputError(
            f"'{path}' holds no samples; save a complex vector, or two columns of I and Q"
        )
    raise InputError(
        f"'{path}' holds the signals {', '.join(signals)}; name one, as in "
        f"{path.name}:{next(iter(signals))}"
    )


def _holds_samples(array: NDArray[Any]) -> bool:
    if array.dtype.kind == "c":
        return array.size > 1 and array.size == max(array.shape)
    return array.dtype.kind in "if" and array.shape[1:] == (2,) and len(array) > 1
