"""Tells whether the bytes are numbers of the type that they were read as."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...io.playback import Recording

_NAMES = {"i1": "i8", "u1": "u8", "<i2": "i16", ">i2": "i16_be", "<f4": "f32", ">f4": "f32_be"}
_LOOKED_AT = 1 << 16
_CLEAR_BITS = 0.08  # reading 16 bits as two of 8 costs only 0.13
_RANDOM_BITS = 7.7  # in a byte: a reading that needs more explains nothing


def likelier_format(recording: Recording) -> str | None:
    """Return the format in which the bytes look much more like noise than in the one given.

    A GNSS band holds Gaussian noise, so the right type is the one in which a Gaussian model
    describes the bytes in the fewest bits.
    """
    part = recording.part
    if part not in map(np.dtype, _NAMES):
        return None
    count = min(_LOOKED_AT, recording.sample_count) // 4 * 4
    if count < 1000:
        return None
    scaled = recording.stored.read((recording.sample_count - count) // 8 * 4, count).ravel()
    if part.kind != "f":
        top = np.iinfo(part).max
        scaled = np.rint(scaled * top if part.kind == "i" else (scaled + 1) * (top / 2))
    stored = scaled.astype(part)
    bits = {name: _bits_a_byte(stored.view(code)) for code, name in _NAMES.items()}
    best = min(bits, key=lambda name: bits[name])
    if 0 < bits[best] < min(_bits_a_byte(stored) - _CLEAR_BITS, _RANDOM_BITS):
        return "cr"[recording.is_real] + best
    return None


def least_step(values: NDArray[Any]) -> float:
    """Return the least difference between two unequal values, or 0 if there are none."""
    steps = np.diff(np.unique(values).astype(float))
    return float(steps.min()) if len(steps) else 0.0


def _bits_a_byte(stored: NDArray[Any]) -> float:
    with np.errstate(all="ignore"):  # any bytes may be read as floats
        numbers = stored[np.isfinite(stored)]
        if len(numbers) < len(stored) / 2:
            return math.inf
        if not (step := least_step(numbers)):
            return 0
        steps = np.maximum(np.spacing(np.abs(numbers)) if stored.dtype.kind == "f" else 0, step)
        # I and Q apart, since one may be dead or have an offset.
        spreads = np.array([numbers[n::2].astype(float).std() for n in (0, 1)])
    widths = np.maximum(spreads * math.sqrt(math.tau * math.e), step)
    return float(np.log2(widths).mean() - np.log2(steps).mean()) / stored.itemsize
