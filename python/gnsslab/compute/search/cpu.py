"""Searching on the CPU."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ...core.cancellation import check_cancelled
from .. import _search
from ..backends import CpuBackend
from ..tiled_fft import fft_tables, tile
from .correlator import Correlator
from .grid import ROW_STATS, Grid


class CpuCorrelator(Correlator):
    """Our own kernel takes lags that are a power of two; SciPy's FFT, more slowly, any other."""

    def __init__(self, backend: CpuBackend, grid: Grid, replicas: NDArray[Any]) -> None:
        self._backend = backend
        super().__init__(np, grid)
        self._replicas = replicas
        self._tiled = None
        self._last: tuple[int, Any] = (-1, None)  # a satellite, and its spectra
        if grid.lags & (grid.lags - 1) == 0:
            self._tiled = tile(self.replica_spectra(replicas), backend.lanes)
            self._tables = fft_tables(grid.bins, backend.lanes)

    def _on_device(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def _fft(self, rows: Any, inverse: bool = False) -> Any:
        transform = scipy.fft.ifft if inverse else scipy.fft.fft
        return transform(rows, overwrite_x=True, workers=self._backend.threads)

    def _to_device(self, array: NDArray[Any]) -> Any:
        return array

    def _to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def _replica(self, satellite: int) -> Any:
        if satellite != self._last[0]:
            self._last = (satellite, self.replica_spectra(self._replicas[satellite]))
        return self._last[1]

    def _rows(
        self, spectra: Any, dopplers: NDArray[Any], satellites: NDArray[np.int32], lone: bool
    ) -> Callable[[], NDArray[Any]]:
        stats = np.empty((len(satellites), len(dopplers)), ROW_STATS)
        if self._tiled is not None:
            lanes, threads = self._backend.lanes, self._backend.threads
            everyone = np.array_equal(satellites, np.arange(len(self._tiled)))
            replicas = self._tiled if everyone else self._tiled[satellites]
            arrays = spectra, replicas, *self._tables, dopplers
            _search.search_rows(*arrays, lone, stats, lanes, threads, check_cancelled)
            return lambda: stats
        for row, column in np.ndindex(stats.shape):
            check_cancelled()
            head, tail = self._correlations(spectra, dopplers[column], satellites[row])
            energy = power = (np.abs(head) ** 2).sum(axis=(0, 1))
            if lone:
                energy = energy + (np.abs(tail) ** 2).sum(axis=(0, 1))
                power = energy + 2 * np.abs((head * tail.conj()).real).sum(axis=(0, 1))
            moments = (energy.sum(), (power**2).sum())
            stats[row, column] = (power.argmax(), power.max(), *moments)
        return lambda: stats
