"""Makes a window's power steady, as the threshold takes it to be."""

import numpy as np

from ..compute.search.correlator import Samples
from .interference import median

_BLOCK = 512
_DEAD = 1e-3  # of the usual power


def even_out(baseband: Samples) -> None:
    """Undo a start-up transient, a gain step or a gap, in place.

    Each lag sums another span of samples, so the lags with the loudest would look like signals.
    """
    count = len(baseband) // _BLOCK
    if count < 2:
        return
    parts = baseband[: count * _BLOCK].view(np.float32).reshape(count, -1)
    powers = np.einsum("bn,bn->b", parts, parts)
    scatter = median(np.abs(powers[1:] - powers[:-1]))
    loudest, quietest = powers.max(), powers.min()
    if loudest - quietest < 0.2 * loudest or loudest - quietest < 10 * scatter:
        return
    usual = median(powers[powers > 1e-9 * loudest])
    dead = powers < _DEAD * usual
    parts[~dead] *= np.sqrt(usual / powers[~dead])[:, None]
    filling = np.random.default_rng(0).standard_normal((int(dead.sum()), 2 * _BLOCK), np.float32)
    parts[dead] = filling * np.sqrt(usual / (2 * _BLOCK))
