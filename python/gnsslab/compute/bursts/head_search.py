"""Correlates sync heads at every delay and frequency, written once for NumPy and CuPy arrays.

The grid is as coarse as it can be and lose no information: a lag for each chip, and a row for each
cycle over the head. A head that falls between cells is up to 7 dB down in each, so cells pass a low
threshold first. The head is then interpolated from the nine cells around, and passes a high one.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ...core.cancellation import check_cancelled
from .._bursts import FLOOR_LAGS

# Both are powers over the noise's. Some 3e-8 of the cells pass both by chance.
CELL_THRESHOLD, PEAK_THRESHOLD = 7.5, 19.5
_TRIALS = np.linspace(-0.5, 0.5, 5)  # places in a cell
_STRONGEST_LINE = 16  # a bin's power over the mean, beyond which it is cut down as a spur
_SURFACE_BYTES = 128 << 20


@dataclass(frozen=True)
class HeadGrid:
    """A block of samples is transformed once. A band is the bins within half the chip rate of a
    carrier, and a row is a band moved by whole bins. So nothing is resampled or mixed."""

    samp_rate: float
    chip_rate_hz: float
    head_chips: int
    carriers_hz: tuple[float, ...]
    frequency_max_hz: float

    @cached_property
    def bins(self) -> int:
        """Four heads waste less of a transform than two, while it fits in a processor's cache."""
        two_heads = 1 << (2 * self.head_chips - 1).bit_length()
        return max(two_heads, min(2 * two_heads, 1 << 16), 4096)

    @cached_property
    def block_samples(self) -> int:
        least = math.ceil(self.bins * self.samp_rate / self.chip_rate_hz)
        return int(scipy.fft.next_fast_len(least, real=True))

    @property
    def bin_hz(self) -> float:
        return self.samp_rate / self.block_samples

    @property
    def lag_samples(self) -> float:
        return self.block_samples / self.bins

    @property
    def head_lags(self) -> float:
        return self.head_chips / self.chip_rate_hz * self.bin_hz * self.bins

    @property
    def floors(self) -> int:
        """Return the lags that are searched in a block, over FLOOR_LAGS."""
        return int((self.bins - self.head_lags) // FLOOR_LAGS)

    @property
    def hop_samples(self) -> int:
        return math.floor((self.floors * FLOOR_LAGS - 1) * self.lag_samples)

    @property
    def row_bins(self) -> int:
        return int(self.bins / self.head_lags)

    @cached_property
    def row_shifts(self) -> NDArray[np.int64]:
        # A band's centre is rounded to a bin, and a row serves half a row either way.
        beyond = self.frequency_max_hz / self.bin_hz + 0.5 - self.row_bins / 2
        reach = max(math.ceil(beyond / self.row_bins), 1)
        return np.arange(-reach, reach + 1) * self.row_bins

    @cached_property
    def centre_bins(self) -> NDArray[np.int64]:
        return np.round(np.array(self.carriers_hz) / self.bin_hz).astype(np.int64)


class Peaks(NamedTuple):
    """Arrays, with an item for each peak. One head may give several."""

    sample: Any  # its start, from the first block's
    carrier: Any  # indices
    code: Any
    frequency_hz: Any  # from that carrier
    power: Any


class Hits(NamedTuple):
    band: Any
    code: Any
    row: Any
    lag: Any
    cells: Any  # [row, lag, hit]: three by three


class HeadSearch:
    def __init__(
        self, grid: HeadGrid, heads: NDArray[Any], xp: Any = np, fft: Any = scipy.fft
    ) -> None:
        """`heads` holds the levels of the chips, as [code, chip]."""
        from scipy.signal import ZoomFFT  # which is slow to import

        self.grid, self._xp, self._fft = grid, xp, fft
        half, step = grid.bins // 2, grid.bin_hz / grid.chip_rate_hz
        cycles = np.arange(-half, half) * step
        self._pulse = xp.asarray(np.sinc(cycles).astype(np.float32))
        spectrum = ZoomFFT(grid.head_chips, [-half * step, half * step], grid.bins, fs=1)
        shape = np.sinc(cycles) * np.exp(-1j * np.pi * cycles) / math.sqrt(grid.head_chips)
        # Bins rise from the band's lower edge, which changes the sign of every other lag.
        self._replicas = xp.asarray(
            np.array([(spectrum(head) * shape).conj().astype(np.complex64) for head in heads])
        )
        spanned = np.arange(grid.row_shifts[0] - half, grid.row_shifts[-1] + half)
        self._band_bins = xp.asarray((grid.centre_bins[:, None] + spanned) % grid.block_samples)

        lines, weights = np.linspace(-0.5, 0.5, 65), np.sinc(np.linspace(-0.5, 0.5, 65)) ** 2
        row_cycles = grid.row_bins * grid.head_lags / grid.bins
        along_lags = _interpolator(
            lambda lags: np.cos(math.tau * lags[..., None] * lines) @ weights
        )
        self._lag_weights = xp.asarray(along_lags * np.array([[-1], [1], [-1]], np.float32))
        self._row_weights = xp.asarray(_interpolator(lambda rows: np.sinc(rows * row_cycles)))

    def search(self, samples: NDArray[np.complex64]) -> Peaks:
        """Search the whole blocks in those samples."""
        grid = self.grid
        bands = self._bands(self._to_device(samples))
        noise = self._noise(bands)
        hits = self._hits(bands, noise * np.float32(CELL_THRESHOLD))
        power, trial = self._interpolate(hits)
        kept = power > np.float32(PEAK_THRESHOLD) * noise[hits.band, hits.lag // FLOOR_LAGS]
        columns = self._xp.stack([one.astype(float) for one in (*hits[:4], trial, power)])
        *indices, power = self._to_host(columns[:, self._xp.flatnonzero(kept)])
        band, code, row, lag, trial = (one.astype(int) for one in indices)
        block, carrier = np.divmod(band, len(grid.carriers_hz))
        between_rows, between_lags = _TRIALS[np.array(np.divmod(trial, len(_TRIALS)))]
        bins = grid.centre_bins[carrier] + grid.row_shifts[row] + between_rows * grid.row_bins
        sample = block * grid.hop_samples + (lag + between_lags) * grid.lag_samples
        hertz = bins * grid.bin_hz - np.array(grid.carriers_hz)[carrier]
        return Peaks(sample, carrier, code, hertz, power)

    def _to_device(self, array: NDArray[Any]) -> Any:
        return array

    def _to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def _bands(self, samples: Any) -> Any:
        """Return [block and carrier, bin], with the bins that the outer rows reach."""
        xp, grid = self._xp, self.grid
        firsts = range(0, len(samples) - grid.block_samples + 1, grid.hop_samples)
        spectra = (self._fft.fft(samples[n : n + grid.block_samples]) for n in firsts)
        bands = xp.concatenate([spectrum.take(self._band_bins) for spectrum in spectra])
        bands *= np.float32(1 / grid.block_samples)
        power = _power(bands)
        most = _STRONGEST_LINE * power.mean(axis=1, keepdims=True) + np.float32(1e-36)
        bands *= xp.sqrt(most / xp.maximum(power, most))
        return bands

    def _noise(self, bands: Any) -> Any:
        """Return the power of a cell without a head, from the samples that a head there covers."""
        xp, grid = self._xp, self.grid
        margin = int(grid.row_shifts[-1])
        chips = self._fft.ifft(bands[:, margin:-margin] * self._pulse, norm="forward")
        energies = _power(chips).reshape(len(bands), -1, FLOOR_LAGS).sum(axis=2)
        running = xp.cumsum(energies, axis=1, dtype=float)
        span = math.ceil(grid.head_lags / FLOOR_LAGS)
        covered = running[:, span - 1 :][:, : grid.floors] - running[:, : grid.floors]
        noise = (covered + energies[:, : grid.floors]) / (span * FLOOR_LAGS)
        # In silence, a block's other samples ring through.
        least = 1e-3 * running[:, -1:] / grid.bins + 1e-36
        return xp.maximum(noise, least).astype(np.float32)

    def _hits(self, bands: Any, thresholds: Any) -> Hits:
        xp, grid = self._xp, self.grid
        shape = len(bands), len(grid.row_shifts), grid.bins
        strides = 8 * bands.shape[1], 8 * grid.row_bins, 8
        rows = xp.lib.stride_tricks.as_strided(bands, shape, strides)
        at_once = max(_SURFACE_BYTES // (8 * shape[1] * shape[2]), 1)
        heights, around, parts = xp.sqrt(thresholds)[:, None, :, None], xp.arange(-1, 2), []
        for first in range(0, len(bands), at_once):
            for code, replica in enumerate(self._replicas):
                check_cancelled()
                surface = self._fft.ifft(rows[first : first + at_once] * replica, norm="forward")
                cells = surface.reshape(len(surface), shape[1], -1, FLOOR_LAGS)[:, :, : grid.floors]
                over = (abs(cells) > heights[first : first + at_once]).reshape(*cells.shape[:2], -1)
                band, row, lag = xp.nonzero(over)
                near_rows, near_lags = row + around[:, None, None], lag + around[:, None]
                near = surface[band, near_rows % shape[1], near_lags % grid.bins]
                near *= near_rows % shape[1] == near_rows
                parts.append((band + first, xp.full(len(band), code), row, lag, near))
        return Hits(*(xp.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))

    def _interpolate(self, hits: Hits) -> tuple[Any, Any]:
        """Return each hit's highest power, and at which pair of trial places, as one index."""
        xp, grid = self._xp, self.grid
        if not len(hits.lag):
            return xp.zeros(0, np.float32), hits.lag
        cells = hits.cells[:, :, None]
        rows = sum(cells[:, n] * self._lag_weights[n, :, None] for n in range(3))
        # From one row to the next, the phase turns by the time of the head's middle.
        middle = (hits.lag + grid.head_lags / 2) * (math.tau * grid.row_bins / grid.bins)
        turn = xp.exp(1j * middle).astype(np.complex64)
        turned: Any = rows
        turned[0] *= turn.conj()
        turned[2] *= turn
        places = sum(turned[n] * self._row_weights[n, :, None, None] for n in range(3))
        power = _power(places).reshape(len(_TRIALS) ** 2, -1)
        return power.max(axis=0), power.argmax(axis=0)


def _power(values: Any) -> Any:
    return values.real * values.real + values.imag * values.imag


def _interpolator(response: Any) -> NDArray[np.float32]:
    """Return the matched filters [cell, trial place] for a peak of that shape, at unit noise."""
    cells = np.arange(-1.0, 2.0)[:, None]
    peaks, covariance = response(cells - _TRIALS), response(cells - cells.T)
    filters = np.linalg.solve(covariance, peaks)
    gains = (filters * peaks).sum(axis=0) / covariance[0, 0]
    return np.asarray(filters / np.sqrt(gains), np.float32)
