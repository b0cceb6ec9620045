"""What the back ends' searches share, written once for NumPy and CuPy arrays."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.cancellation import check_cancelled
from .grid import Grid

Samples = NDArray[np.complex64]

# Work is divided so that no array of spectra grows beyond this.
SPECTRA_BYTES = 128 << 20


class Correlator(ABC):
    """Powers are squared amplitudes, summed over the components and the whole periods."""

    def __init__(self, xp: Any, grid: Grid) -> None:
        self._xp, self.grid = xp, grid
        turns = np.outer(np.arange(grid.substeps) / grid.substeps, np.arange(grid.bins) / grid.bins)
        with self._on_device():
            self._mixers = xp.asarray(np.exp(-2j * np.pi * turns[:, None]).astype(np.complex64))

    @abstractmethod
    def _on_device(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def _fft(self, rows: Any, inverse: bool = False) -> Any:
        """Transform the last axis, perhaps in place. Only the inverse divides by its length."""

    @abstractmethod
    def _to_device(self, array: NDArray[Any]) -> Any: ...

    @abstractmethod
    def _to_host(self, array: Any) -> NDArray[Any]: ...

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

    def search(
        self, baseband: Samples, satellites: NDArray[np.int32]
    ) -> Callable[[], NDArray[Any]]:
        """Start on some of the replicas. The result waits for ROW_STATS [satellite, doppler]."""
        lone = self.grid.whole_periods(len(baseband)) == 0
        with self._on_device():
            started = [
                (columns, self._rows(spectra, dopplers, satellites, lone))
                for columns, dopplers, spectra in self._spectra(baseband)
            ]

        def finish() -> NDArray[Any]:
            with self._on_device():
                parts = [wait() for _, wait in started]
            if len(parts) == 1:
                return parts[0]
            return np.hstack(parts)[:, np.argsort(np.hstack([columns for columns, _ in started]))]

        return finish

    def surfaces(self, baseband: Samples, satellite: int) -> NDArray[np.float32]:
        """Return power [doppler, lag]: for a lone period twice, without and with a sign change."""
        lone = self.grid.whole_periods(len(baseband)) == 0
        power = np.empty((1 + lone, len(self.grid.doppler_hz), self.grid.lags), np.float32)
        with self._on_device():
            for columns, dopplers, spectra in self._spectra(baseband):
                for column, doppler in zip(columns, dopplers, strict=True):
                    head, tail = self._correlations(spectra, doppler, satellite)
                    for plane, joined in enumerate([head + tail, head - tail] if lone else [head]):
                        power[plane, column] = self._to_host((abs(joined) ** 2).sum(axis=(0, 1)))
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

    def _spectra(self, baseband: Samples) -> Iterator[tuple[NDArray[Any], NDArray[Any], Any]]:
        """Yield Doppler columns, their DOPPLER_BINs, and their spectra [mixer, block, bin]."""
        grid, whole = self.grid, self.grid.whole_periods(len(baseband))
        count = max(whole, 1)
        periods = np.zeros((count + 1, grid.lags), np.complex64)
        used = baseband[: (whole + 1) * grid.lags]
        periods.ravel()[: len(used)] = used
        blocks = self._to_device(periods.ravel())
        if count > 1:
            blocks = self._overlapping(blocks, count, grid.bins, grid.lags)

        at_once = max(SPECTRA_BYTES // (8 * count * grid.bins), 1)
        if at_once >= grid.substeps:
            yield (
                np.arange(len(grid.doppler_hz)),
                grid.doppler_bins,
                self._fft(self._mixers * blocks),
            )
            return
        for first in range(0, grid.substeps, at_once):
            columns = np.flatnonzero(grid.doppler_bins["spectrum"] // at_once == first // at_once)
            dopplers = grid.doppler_bins[columns]
            dopplers["spectrum"] -= first
            if len(columns):
                yield columns, dopplers, self._fft(self._mixers[first : first + at_once] * blocks)

    def _overlapping(self, samples: Any, count: int, length: int, hop: int) -> Any:
        return self._xp.lib.stride_tricks.as_strided(samples, (count, length), (8 * hop, 8))

    def baseband(
        self, samples: NDArray[Any], samp_rate: float, offset_hz: float, mean: complex, gain: float
    ) -> Samples:
        """Return gain * (samples - mean), mixed down by `offset_hz` and at the grid's rate."""
        grid = self.grid
        if offset_hz == 0 and math.isclose(samp_rate, grid.rate, rel_tol=1e-12):
            return ((samples - mean) * gain).astype(np.complex64, copy=False)
        count = math.ceil(len(samples) * grid.rate / samp_rate - 1e-6)
        periods = np.arange(math.ceil(count / grid.lags))
        at_once = max(int(SPECTRA_BYTES / (32 * grid.period_s * max(samp_rate, grid.rate))), 1)
        pieces = [
            self._resample(samples, periods[n : n + at_once], samp_rate, offset_hz, mean, gain)
            for n in range(0, len(periods), at_once)
        ]
        return np.concatenate(pieces).ravel()[:count]

    def _resample(
        self,
        samples: NDArray[Any],
        periods: NDArray[Any],
        samp_rate: float,
        offset_hz: float,
        mean: complex,
        gain: float,
    ) -> Samples:
        """Return baseband [period, sample] for some of the code periods.

        The band is cut out of two periods' spectrum, and the middle period of the result is kept.
        Where two periods are no whole number of samples, time is exact at each period's centre and
        within an eighth of an input sample at its ends.
        """
        check_cancelled()
        xp, grid = self._xp, self.grid
        length = round(2 * grid.period_s * samp_rate)
        centres = (periods + 0.5) * grid.period_s * samp_rate
        starts = np.round(centres - length / 2).astype(int)
        span = np.zeros(starts[-1] + length - starts[0], np.complex64)
        inside = samples[max(starts[0], 0) : starts[-1] + length]
        target = span[max(-starts[0], 0) :][: len(inside)]
        np.subtract(inside, mean, out=target, casting="unsafe")
        target *= gain * grid.bins / length
        with self._on_device():
            windows = self._overlapping(self._to_device(span), len(span) - length + 1, length, 1)
            spectra = self._fft(windows[self._to_device(starts - starts[0])])

            shift = round(offset_hz / samp_rate * length)
            bins = np.fft.fftfreq(grid.bins, 1 / grid.bins).astype(int) + shift
            band = spectra[:, self._to_device(bins % length)]
            if (recorded := 2 * np.abs(bins) <= length).sum() < grid.bins:
                band *= self._to_device(recorded)
            if np.abs(late := centres - length / 2 - starts).max() > 1e-6:
                band *= xp.exp(
                    xp.outer(self._to_device(2j * np.pi * late), self._to_device(bins / length))
                )
            margin = grid.lags // 2
            kept = self._fft(band, inverse=True)[:, margin : margin + grid.lags]
            if offset_hz:
                # The shift turned each block from its own start, and only by whole bins.
                at_centres = np.exp(2j * np.pi * (shift / 2 - offset_hz / samp_rate * centres))
                from_centre = (np.arange(grid.lags) - grid.lags / 2) / grid.bins
                across = np.exp(2j * np.pi * (shift - offset_hz / samp_rate * length) * from_centre)
                kept = kept * self._to_device(at_centres.astype(np.complex64))[:, None]
                kept *= self._to_device(across.astype(np.complex64))
            return self._to_host(kept)
