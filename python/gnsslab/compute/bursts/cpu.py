"""The search for sync heads on the CPU, and despreading, which runs there for both back ends."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.cancellation import check_cancelled
from .. import _bursts
from ..backends import CpuBackend
from ..tiled_fft import fft_tables, tile
from .head_search import HeadGrid, HeadSearch, Hits

# These mirror Hit and Symbol in bursts.h.
_HIT = np.dtype([("task", "i4"), ("row", "i4"), ("lag", "i4"), ("cells", "c8", (3, 3))])
SYMBOL = np.dtype(
    [("start", "f8"), ("cycles", "f8"), ("cycles_per_sample", "f8"), ("first_chip", "i8")]
)


class CpuHeadSearch(HeadSearch):
    """A kernel multiplies, transforms and compares each row while that is in the cache."""

    def __init__(self, backend: CpuBackend, grid: HeadGrid, heads: NDArray[Any]) -> None:
        super().__init__(grid, heads)
        self._backend = backend
        self._replicas = tile(self._replicas, backend.lanes)
        self._tables = fft_tables(grid.bins, backend.lanes)

    def _hits(self, bands: Any, thresholds: Any) -> Hits:
        grid, lanes = self.grid, self._backend.lanes
        run = grid.bins // lanes
        length = bands.shape[1] - grid.bins + run
        runs = np.lib.stride_tricks.sliding_window_view(bands, length, axis=1)[:, ::run]
        planes = np.empty((len(bands), lanes, 2, length), np.float32)
        planes[:, :, 0], planes[:, :, 1] = runs.real, runs.imag
        arrays = planes, thresholds, self._replicas, *self._tables
        sizes = len(grid.row_shifts), grid.row_bins, lanes, self._backend.threads
        hits = np.frombuffer(_bursts.search_heads(*arrays, *sizes, check_cancelled), _HIT)
        band, code = np.divmod(hits["task"], len(self._replicas))
        return Hits(band, code, hits["row"], hits["lag"], hits["cells"].transpose(1, 2, 0).copy())


def despread(
    backend: CpuBackend,
    samples: NDArray[np.complex64],
    code: NDArray[np.float32],
    symbols: NDArray[Any],
    chip_samples: float,
    symbol_chips: int,
    reach: int,
) -> tuple[NDArray[np.complex64], NDArray[np.float32]]:
    """Return sums [SYMBOL, tap] a quarter of a chip apart, and the energy of each symbol's chips.

    `code` holds levels, and goes on for a symbol beyond its end.
    """
    sums = np.empty((len(symbols), 2 * reach + 1), np.complex64)
    energies = np.empty(len(symbols), np.float32)
    job = samples, code, symbols, chip_samples, symbol_chips
    _bursts.despread(*job, sums, energies, backend.lanes, backend.threads)
    return sums, energies
