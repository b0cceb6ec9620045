"""Searching on the CPU."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...core.cancellation import check_cancelled
from .. import _search
from ..backends import CpuBackend
from ..tiled_fft import fft_tables, tile
from .correlator import Correlator, Resampling
from .grid import ROW_STATS, Grid


class CpuCorrelator(Correlator):
    """Our own kernel takes lags that are a power of two; SciPy's FFT, more slowly, any other."""

    def __init__(self, backend: CpuBackend, grid: Grid, replicas: NDArray[Any]) -> None:
        super().__init__(np, grid, replicas, backend)
        self._tiled = None
        self._last: tuple[int, Any] = (-1, None)  # a satellite, and its spectra
        if grid.lags & (grid.lags - 1) == 0:
            self._tiled = tile(self.replica_spectra(replicas), backend.lanes)
            self._tables = fft_tables(grid.bins, backend.lanes)

    def _on_device(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def _fft(self, rows: Any, inverse: bool = False) -> Any:
        transform = scipy.fft.ifft if inverse else scipy.fft.fft
        return transform(rows, overwrite_x=True, workers=self.host.threads)

    def hold(self, samples: NDArray[Any]) -> Any:
        return samples

    def fetch(self, array: Any) -> Callable[[], NDArray[Any]]:
        return lambda: array

    def _resample(self, samples: Any, job: Resampling, periods: range, baseband: Any) -> None:
        grid, length, shift = self.grid, job.length(self.grid), job.shift(self.grid)
        centres = (np.array(periods) + 0.5) * grid.period_s * job.samp_rate
        starts = np.round(centres - length / 2).astype(int)
        span = np.zeros(starts[-1] + length - starts[0], np.complex64)
        inside = samples[max(starts[0], 0) : starts[-1] + length]
        target = span[max(-starts[0], 0) :][: len(inside)]
        np.subtract(inside, job.mean, out=target, casting="unsafe")
        target *= job.gain * grid.bins / length
        spectra = self._fft(sliding_window_view(span, length)[starts - starts[0]])

        bins = np.fft.fftfreq(grid.bins, 1 / grid.bins).astype(int) + shift
        band = spectra.take(bins % length, axis=1)
        if (recorded := 2 * np.abs(bins) <= length).sum() < grid.bins:
            band *= recorded
        if np.abs(late := centres - length / 2 - starts).max() > 1e-6:
            band *= np.exp(np.outer(2j * np.pi * late, bins / length))
        margin = grid.lags // 2
        kept = self._fft(band, inverse=True)[:, margin : margin + grid.lags]
        if turns := job.offset_hz / job.samp_rate:
            # The shift turned each block from its own start, and only by whole bins.
            at_centres = np.exp(2j * np.pi * (shift / 2 - turns * centres))
            from_centre = (np.arange(grid.lags) - grid.lags / 2) / grid.bins
            across = np.exp(2j * np.pi * (shift - turns * length) * from_centre)
            kept = kept * at_centres.astype(np.complex64)[:, None]
            kept *= across.astype(np.complex64)
        filled = baseband[periods.start * grid.lags : periods.stop * grid.lags]
        filled[:] = kept.ravel()[: len(filled)]

    def _mixed_blocks(self, baseband: Any, count: int, mixers: Any) -> Any:
        periods = np.zeros((count + 1) * self.grid.lags, np.complex64)
        periods[: len(baseband)] = baseband
        return mixers * sliding_window_view(periods, self.grid.bins)[:: self.grid.lags]

    def _replica(self, satellite: int) -> Any:
        if satellite != self._last[0]:
            self._last = (satellite, self.replica_spectra(self.replicas[satellite]))
        return self._last[1]

    def _rows(
        self, spectra: Any, dopplers: NDArray[Any], satellites: NDArray[np.int32], lone: bool
    ) -> Callable[[], NDArray[Any]]:
        stats = np.empty((len(satellites), len(dopplers)), ROW_STATS)
        if self._tiled is not None:
            lanes, threads = self.host.lanes, self.host.threads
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
