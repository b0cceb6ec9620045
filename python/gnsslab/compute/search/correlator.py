"""What the back ends' searches share, written once for NumPy and CuPy arrays."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.cancellation import check_cancelled
from .. import _search
from ..backends import CpuBackend
from .grid import Grid

Samples = NDArray[np.complex64]

# Work is divided so that no array of spectra grows beyond this.
SPECTRA_BYTES = 128 << 20


class Resampling(NamedTuple):
    """Takes samples to gain * (samples - mean), mixed down by `offset_hz`, at the grid's rate.

    The band is cut out of two periods' spectrum, and the middle period of the result is kept.
    Where two periods are no whole number of samples, time is exact at each period's centre and
    within an eighth of an input sample at its ends.
    """

    samp_rate: float
    offset_hz: float
    mean: complex
    gain: float

    def moves_samples(self, grid: Grid) -> bool:
        """Say whether they are not yet at the grid's rate and centre."""
        return self.offset_hz != 0 or not math.isclose(self.samp_rate, grid.rate, rel_tol=1e-12)

    def length(self, grid: Grid) -> int:
        """Return the samples that are transformed for each period."""
        return round(2 * grid.period_s * self.samp_rate)

    def shift(self, grid: Grid) -> int:
        """Return the bin of that transform that becomes 0 Hz."""
        return round(self.offset_hz / self.samp_rate * self.length(grid))


class Begun(NamedTuple):
    """A window that is being resampled and searched. The next one may reuse its arrays."""

    held: Any  # its baseband, in the back end's memory
    wait_for_baseband: Callable[[], Samples]
    wait_for_stats: Callable[[], NDArray[Any]]


class Correlator(ABC):
    """Powers are squared amplitudes, summed over the components and the whole periods.

    Samples may be given in the host's memory, or as `hold` and `baseband` return them.
    """

    is_asynchronous = False  # the host is free while a search runs

    def __init__(self, xp: Any, grid: Grid, replicas: NDArray[Any], host: CpuBackend) -> None:
        self._xp, self.grid, self.replicas, self.host = xp, grid, replicas, host
        turns = np.outer(np.arange(grid.substeps) / grid.substeps, np.arange(grid.bins) / grid.bins)
        with self._on_device():
            self._mixers = xp.asarray(np.exp(-2j * np.pi * turns[:, None]).astype(np.complex64))

    @abstractmethod
    def _on_device(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def _fft(self, rows: Any, inverse: bool = False) -> Any:
        """Transform the last axis, perhaps in place. Only the inverse divides by its length."""

    @abstractmethod
    def hold(self, samples: NDArray[Any]) -> Any:
        """Return samples that will be used again, in the back end's memory if there is room."""

    @abstractmethod
    def fetch(self, array: Any) -> Callable[[], NDArray[Any]]:
        """Start bringing an array to the host, and return what waits for it and no later work."""

    @abstractmethod
    def _resample(self, samples: Any, job: Resampling, periods: range, baseband: Any) -> None:
        """Fill those code periods of the baseband."""

    @abstractmethod
    def _mixed_blocks(self, baseband: Any, count: int, mixers: Any) -> Any:
        """Return [mixer, block, sample]. Blocks are a period apart, and end in zeros if cut."""

    @abstractmethod
    def _replica(self, satellite: int) -> Any:
        """Return its spectra from `replica_spectra`, as [component, bin]."""

    @abstractmethod
    def _rows(
        self, spectra: Any, dopplers: NDArray[Any], satellites: NDArray[np.int32], lone: bool
    ) -> Callable[[], NDArray[Any]]:
        """Start on ROW_STATS [satellite, doppler], and return what waits for them."""

    def replica_spectra(self, replicas: NDArray[Any]) -> Any:
        """Return the filters that give each replica's amplitude after an unscaled inverse FFT."""
        padded = self._xp.zeros((*replicas.shape[:-1], self.grid.bins), np.complex64)
        padded[..., : self.grid.lags] = self._xp.asarray(
            replicas / (self.grid.lags * self.grid.bins)
        )
        return self._fft(padded).conj()

    def search(self, baseband: Any, satellites: NDArray[np.int32]) -> Callable[[], NDArray[Any]]:
        """Start on some of the replicas. The result waits for ROW_STATS [satellite, doppler]."""
        lone = self.grid.whole_periods(len(baseband)) == 0
        with self._on_device():
            started = [
                (columns, self._rows(spectra, dopplers, satellites, lone))
                for columns, dopplers, spectra in self._spectra(baseband)
            ]

        def finish() -> NDArray[Any]:
            parts = [wait() for _, wait in started]
            if len(parts) == 1:
                return parts[0]
            order = np.argsort(np.hstack([columns for columns, _ in started]))
            return np.hstack(parts).take(order, axis=1)

        return finish

    def begin(self, samples: Any, job: Resampling) -> Begun:
        """Start to resample a window, to fetch that, and to search it for every replica."""
        held, everyone = self.baseband(samples, job), np.arange(len(self.replicas), dtype=np.int32)
        return Begun(held, self.fetch(held), self.search(held, everyone))

    def surfaces(self, baseband: Any, satellite: int) -> NDArray[np.float32]:
        """Return power [doppler, lag]: for a lone period twice, without and with a sign change."""
        lone = self.grid.whole_periods(len(baseband)) == 0
        power = np.empty((1 + lone, len(self.grid.doppler_hz), self.grid.lags), np.float32)
        with self._on_device():
            for columns, dopplers, spectra in self._spectra(baseband):
                for column, doppler in zip(columns, dopplers, strict=True):
                    head, tail = self._correlations(spectra, doppler, satellite)
                    for plane, joined in enumerate([head + tail, head - tail] if lone else [head]):
                        power[plane, column] = self.fetch((abs(joined) ** 2).sum(axis=(0, 1)))()
        return power

    def _correlations(self, spectra: Any, doppler: Any, satellite: int) -> tuple[Any, Any]:
        """Return [component, block, lag] for the period that starts at a lag and the one before."""
        xp, bins = self._xp, self.grid.bins
        blocks = xp.roll(spectra[int(doppler["spectrum"])], -int(doppler["shift"]), axis=-1)
        if len(blocks) > 1:
            turns = xp.outer(xp.arange(len(blocks)), xp.fft.fftfreq(bins, 1 / bins))
            blocks *= xp.exp(2j * np.pi * float(doppler["drift"]) * turns)
        both = self._fft(self._replica(satellite)[:, None] * blocks * bins, inverse=True)
        return both[..., : self.grid.lags], both[..., self.grid.lags :]

    def _spectra(self, baseband: Any) -> Iterator[tuple[NDArray[Any], NDArray[Any], Any]]:
        """Yield Doppler columns, their DOPPLER_BINs, and their spectra [mixer, block, bin]."""
        grid, whole = self.grid, self.grid.whole_periods(len(baseband))
        count, used = max(whole, 1), self.hold(baseband[: (whole + 1) * grid.lags])
        at_once = max(SPECTRA_BYTES // (8 * count * grid.bins), 1)
        if at_once >= grid.substeps:
            blocks = self._mixed_blocks(used, count, self._mixers)
            yield np.arange(len(grid.doppler_hz)), grid.doppler_bins, self._fft(blocks)
            return
        for first in range(0, grid.substeps, at_once):
            columns = np.flatnonzero(grid.doppler_bins["spectrum"] // at_once == first // at_once)
            dopplers = grid.doppler_bins[columns]
            dopplers["spectrum"] -= first
            if len(columns):
                blocks = self._mixed_blocks(used, count, self._mixers[first : first + at_once])
                yield columns, dopplers, self._fft(blocks)

    def baseband(self, samples: Any, job: Resampling) -> Any:
        """Return the resampled window, in the back end's memory."""
        grid = self.grid
        with self._on_device():
            if not job.moves_samples(grid):
                return self.hold(((samples - job.mean) * job.gain).astype(np.complex64, copy=False))
            count = math.ceil(len(samples) * grid.rate / job.samp_rate - 1e-6)
            baseband = self._xp.empty(count, np.complex64)
            periods = range(math.ceil(count / grid.lags))
            period_bytes = 32 * grid.period_s * max(job.samp_rate, grid.rate)
            at_once = max(int(SPECTRA_BYTES / period_bytes), 1)
            for first in periods[::at_once]:
                check_cancelled()
                self._resample(samples, job, periods[first : first + at_once], baseband)
        return baseband

    def sum_nearby(
        self, baseband: Any, shape: NDArray[Any], cells: NDArray[Any]
    ) -> Callable[[], Samples]:
        """Start on a SUM_SHAPE. The result waits for the sums [cell, period, part, lag]."""
        sums = np.empty((len(cells), *shape.item()[-3:]), np.complex64)
        host = self.host
        _search.sum_nearby(baseband, self.replicas, shape, cells, sums, host.lanes, host.threads)
        return lambda: sums
