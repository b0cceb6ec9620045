"""Power spectra on the host, for the checks that go with every search."""

from functools import lru_cache
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from .. import _search
from ..backends import SIMD_LANES, chosen_simd
from ..tiled_fft import fft_tables
from .correlator import Samples

_LEAST_TILED = 256
_tables = lru_cache(16)(fft_tables)


def power_spectrum(
    blocks: Samples, size: int, window: NDArray[np.float32] | None = None
) -> NDArray[Any]:
    """Return the sum of the rows' squared FFTs. Each is first windowed.

    Rows are padded to `size`, which is several times faster where it is a power of two.
    """
    if size < _LEAST_TILED or size & (size - 1):
        parts = scipy.fft.fft(blocks if window is None else blocks * window, size).view(np.float32)
        squares = np.einsum("bn,bn->n", parts, parts)
        return np.asarray(squares[::2] + squares[1::2])
    spectrum, lanes = np.empty(size, np.float32), SIMD_LANES[chosen_simd()]
    _search.power_spectrum(blocks, window, *_tables(size, lanes), spectrum, lanes)
    return spectrum
