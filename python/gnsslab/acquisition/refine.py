"""Code offset, Doppler and power between grid points, and the removal of a known signal."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ..compute.search.correlator import Samples
from ..compute.search.cpu import NEARBY_LAGS, correlate_nearby
from ..compute.search.grid import Grid

_PARTS = 16  # of a period, each short enough to ignore the Doppler error within it
_LAG_STEPS = 32  # of a sample
# Wide enough to reach a BOC signal's main peak from a side peak.
_TRIAL_LAGS = np.arange(-80, 81, 8)
_COARSE_CYCLES = np.linspace(-1, 1, 41)  # of Doppler error in a period


class Peak(NamedTuple):
    lag: float  # samples to the start of a code period
    doppler_hz: float
    power: float  # the squared amplitude, plus the noise of a period times `noise_share`
    noise_share: float


@cache
def _interpolators() -> NDArray[np.float32]:
    """Return Lanczos weights [position, lag] for positions within 4 samples of the middle lag."""
    positions = np.arange(-4 * _LAG_STEPS, 4 * _LAG_STEPS + 1) / _LAG_STEPS
    distance = positions[:, None] - (np.arange(NEARBY_LAGS) - NEARBY_LAGS // 2)
    weights = np.sinc(distance) * np.sinc(distance / 6) * (np.abs(distance) < 6)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _summit(points: NDArray[Any], heights: NDArray[Any]) -> float:
    """Return the top of the parabola through the highest of evenly spaced points."""
    top = int(heights.argmax())
    if not 0 < top < len(points) - 1:
        return float(points[top])
    before, at, after = heights[top - 1 : top + 2].tolist()
    return float(
        points[top] + (points[1] - points[0]) * (after - before) / (4 * at - 2 * (before + after))
    )


def _period_starts(grid: Grid, count: int, lag: float, doppler_hz: float) -> NDArray[np.float64]:
    """Return the start of every period that touches the window, the cut first one too."""
    period = grid.lags * (1 - doppler_hz / grid.carrier_hz)
    return lag + period * np.arange(-1, math.ceil((count - lag) / period))


def _turns(cycles: NDArray[Any]) -> NDArray[Any]:
    return np.exp(-2j * np.pi * cycles)


def refine(
    baseband: Samples, replica: NDArray[Any], grid: Grid, lag: int, doppler_hz: float
) -> Peak:
    """Each period is summed apart from the others, so that no sign change matters."""
    exact = _period_starts(grid, len(baseband), lag, doppler_hz)
    starts = np.round(exact).astype(np.int64)
    edges = np.clip([starts, starts + grid.lags], 0, len(baseband))
    covered = (edges[1] - edges[0]) / grid.lags
    sums = correlate_nearby(baseband, replica, starts, doppler_hz / grid.rate, _PARTS)

    positions = np.round((exact - starts + 4) * _LAG_STEPS).astype(int)
    trials = _interpolators()[positions[:, None] + _TRIAL_LAGS] @ sums.sum(axis=1)[:, :, None]
    lag_steps = _summit(_TRIAL_LAGS, (np.abs(trials[:, :, 0]) ** 2).sum(axis=0))
    prompt = (sums @ _interpolators()[positions + round(lag_steps)][:, :, None])[:, :, 0]

    part_times = (np.arange(_PARTS) + 0.5) / _PARTS
    scale = 1 / np.maximum(covered, 0.05)

    def by_period(cycles: NDArray[Any]) -> NDArray[Any]:
        return prompt @ _turns(part_times[:, None] * cycles)

    cycles = _summit(_COARSE_CYCLES, scale @ np.abs(by_period(_COARSE_CYCLES)) ** 2)
    # Squaring takes the signs off, and lets the carrier's phase count across the whole window.
    fine = cycles + np.linspace(-0.3, 0.3, 5 * len(starts) + 11)
    amplitudes = by_period(fine)
    squares = amplitudes**2 * _turns(2 / grid.lags * starts[:, None] * fine)
    cycles = _summit(fine, scale @ np.abs(amplitudes) ** 2 + np.abs(scale @ squares))

    energy = float((np.abs(by_period(np.array([cycles]))) ** 2).sum())
    weight = float(covered @ covered)
    error_hz = cycles / grid.period_s
    # The lag was measured at the middle of the window and of each period.
    slip = (error_hz * (len(baseband) / 2 - lag) + doppler_hz * grid.lags / 2) / grid.carrier_hz
    return Peak(
        lag + lag_steps / _LAG_STEPS + slip,
        doppler_hz + error_hz,
        energy / weight,
        float(covered.sum()) / weight,
    )


def subtract(baseband: Samples, replicas: NDArray[Any], grid: Grid, peak: Peak) -> None:
    """Take a signal's components out of the samples, with an amplitude fitted in each period."""
    exact = _period_starts(grid, len(baseband), peak.lag, peak.doppler_hz)
    spectra, cycles = scipy.fft.rfft(replicas), scipy.fft.rfftfreq(grid.lags)
    carrier = _turns(-peak.doppler_hz / grid.rate * np.arange(grid.lags)).astype(np.complex64)
    for start in exact - peak.doppler_hz / grid.carrier_hz * grid.lags / 2:
        first = round(start)
        samples = baseband[max(first, 0) : max(first + grid.lags, 0)]
        if len(samples) > NEARBY_LAGS:
            delayed = scipy.fft.irfft(
                spectra * _turns(cycles * (start - first)).astype(np.complex64), grid.lags
            )
            for copy in (delayed * carrier)[:, max(-first, 0) :][:, : len(samples)]:
                samples -= np.vdot(copy, samples) / np.vdot(copy, copy) * copy
