"""Makes a window's power steady, as the threshold takes it to be."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compute.search.correlator import Samples

_BLOCK = 512
_DEAD = 1e-3  # of the usual power
_SILENCE_S = 5e-5  # longer than any code's run of equal chips


class Levelling(NamedTuple):
    spread: float  # the loudest power over the quietest, of what was not dead
    live_share: float


def _median(values: NDArray[Any]) -> float:
    """Several times faster than NumPy's on arrays this small. It reorders them."""
    values.partition(middle := len(values) // 2)
    return float(values[middle])


def silences(samples: NDArray[Any], samp_rate: float) -> list[tuple[int, int]]:
    """Return the first sample and the end of each long run of equal samples."""
    size = max(round(_SILENCE_S * samp_rate), 128)
    blocks = samples[: len(samples) // size * size].reshape(-1, size)
    (suspects,) = (blocks[:, 0] == blocks[:, -1]).nonzero()
    suspects = suspects[blocks[suspects, 0] == blocks[suspects, 1]] if len(suspects) else suspects
    if not len(suspects) or not (blocks[suspects] == blocks[suspects, :1]).all(axis=1).any():
        return []
    edges = np.concatenate([[0], np.flatnonzero(samples[1:] != samples[:-1]) + 1, [len(samples)]])
    return [(int(edges[n]), int(edges[n + 1])) for n in np.flatnonzero(np.diff(edges) >= size)]


def even_out(baseband: Samples) -> Levelling:
    """Undo a start-up transient, a gain step or a silence, in place.

    Each lag sums another span of samples, so the lags with the loudest would look like signals.
    """
    count = len(baseband) // _BLOCK
    if count < 2:
        return Levelling(1, 1)
    parts = baseband[: count * _BLOCK].view(np.float32).reshape(count, -1)
    powers = (parts[:, None] @ parts[..., None]).ravel()
    loudest = float(powers.max())
    span = loudest - float(powers.min())
    if span < 0.2 * loudest or span < 10 * _median(np.abs(powers[1:] - powers[:-1])):
        return Levelling(1, 1)
    usual = _median(powers[powers > 1e-9 * loudest])
    dead = powers < _DEAD * usual
    gains = np.sqrt(usual / powers[~dead])
    parts[~dead] *= gains[:, None]
    if not dead[-1]:
        baseband[count * _BLOCK :] *= gains[-1]
    filling = np.random.default_rng(0).standard_normal((int(dead.sum()), 2 * _BLOCK), np.float32)
    parts[dead] = filling * np.sqrt(usual / (2 * _BLOCK))
    return Levelling(float(loudest / powers[~dead].min()), 1 - float(dead.mean()))
