"""The tables and the layout of `transform_tiles` in lib/cpu/fft.h."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def tile(spectra: NDArray[Any], lanes: int) -> NDArray[np.float32]:
    """Lay the last axis out as [tile, vector, part, lane]."""
    tiles = spectra.reshape(*spectra.shape[:-1], lanes, -1, lanes).swapaxes(-3, -2)
    return np.ascontiguousarray(np.stack([tiles.real, tiles.imag], axis=-2), np.float32)


def fft_tables(bins: int, lanes: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Return the first pass's twiddles, the roots, and where each vector of lags is left."""
    rows = bins // lanes
    turns = np.outer(np.arange(lanes), np.arange(rows)).ravel() / bins
    digits = rows.bit_length() - 1
    return (
        tile(np.exp(2j * np.pi * turns), lanes),
        np.exp(2j * np.pi * np.arange(rows) / rows).astype(np.complex64),
        np.array([int(f"{m:0{digits}b}"[::-1], 2) for m in range(rows)], np.int32),
    )
