"""Work on one detected signal. It is too little to send to a GPU, so both back ends use this."""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from .. import _search
from ..backends import SIMD_LANES, available_simd
from .correlator import Samples
from .grid import Grid

_LANES = SIMD_LANES[available_simd()[0]]
_FEWEST_SAMPLES = 16  # to which an amplitude is fitted
_PARTS, _MOST_PERIODS = 64, 100


class Peak(NamedTuple):
    lag: float  # samples to the start of a code period
    doppler_hz: float
    power: float  # the squared amplitude, plus the noise of a period times `noise_share`
    noise_share: float


def refine(
    baseband: Samples, replica: NDArray[Any], grid: Grid, lag: int, doppler_hz: float
) -> Peak:
    """Return the signal's place between the grid's points."""
    carrier_cycles, cycles = grid.carrier_hz * grid.period_s, doppler_hz * grid.period_s
    fine_lag, cycles, *powers = _search.refine(
        baseband, replica, carrier_cycles, lag, cycles, _LANES
    )
    return Peak(fine_lag, cycles / grid.period_s, *powers)


def subtract(baseband: Samples, replicas: NDArray[Any], grid: Grid, peak: Peak) -> None:
    """Take a signal's components out of the samples, with an amplitude fitted in each period."""
    period = grid.lags * (1 - peak.doppler_hz / grid.carrier_hz)
    spectra, cycles = scipy.fft.rfft(replicas), scipy.fft.rfftfreq(grid.lags)
    carrier = np.exp(2j * np.pi * peak.doppler_hz / grid.rate * np.arange(grid.lags)).astype(
        np.complex64
    )
    for index in range(-1, math.ceil((len(baseband) - peak.lag) / period)):
        start = peak.lag + (index + 0.5) * period - grid.lags / 2
        first = round(start)
        samples = baseband[max(first, 0) : max(first + grid.lags, 0)]
        if len(samples) >= _FEWEST_SAMPLES:
            delay = np.exp(-2j * np.pi * cycles * (start - first)).astype(np.complex64)
            copies = scipy.fft.irfft(spectra * delay, grid.lags) * carrier
            for copy in copies[:, max(-first, 0) :][:, : len(samples)]:
                samples -= np.vdot(copy, samples) / np.vdot(copy, copy) * copy


def strongest_doppler_hz(baseband: Samples, replica: NDArray[Any], grid: Grid, peak: Peak) -> float:
    """Return roughly where the power at the peak's lag lies, within 32 cycles a period of it."""
    first = round(peak.lag) % grid.lags
    count = min(math.ceil((len(baseband) - first) / grid.lags) + 1, _MOST_PERIODS)
    periods = np.zeros((count, grid.lags), np.complex64)
    target = periods.ravel()[grid.lags - first :]
    target[: len(baseband)] = baseband[: len(target)]
    turns = np.exp(-2j * np.pi * peak.doppler_hz / grid.rate * np.arange(grid.lags))
    periods *= (replica * turns).astype(np.complex64)
    parts = np.add.reduceat(periods, np.arange(_PARTS) * grid.lags // _PARTS, axis=1)
    powers = (np.abs(scipy.fft.fft(parts, 4 * _PARTS)) ** 2).sum(axis=0)
    cycles = scipy.fft.fftfreq(4 * _PARTS, 1 / _PARTS)[powers.argmax()]
    return peak.doppler_hz + float(cycles) / grid.period_s
