"""Work on the signals that a search has detected."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from .. import _search
from .correlator import Correlator, Samples
from .grid import CELL, SUM_SHAPE, Grid
from .spectrum import power_spectrum

_FEWEST_SAMPLES = 16  # to which an amplitude is fitted
_FINE_PARTS = 64  # of a period
_MOST_STRETCH = 2e-4  # of a period, by code Doppler


class Cell(NamedTuple):
    satellite: int  # among the correlator's replicas
    lag: float
    doppler_hz: float


class Peak(NamedTuple):
    lag: float  # samples to the start of a code period
    doppler_hz: float
    power: float  # the squared amplitude, plus the noise of a period times `noise_share`
    noise_share: float


def _sums(
    correlator: Correlator, baseband: Any, cells: Sequence[Cell], parts: int, lags: int
) -> tuple[Callable[[], Samples], NDArray[Any], NDArray[Any]]:
    """Start the sums around the cells. Return what waits for them, the SUM_SHAPE and CELLs."""
    grid, components = correlator.grid, correlator.replicas.shape[1]
    periods = math.ceil(len(baseband) / grid.lags * (1 + _MOST_STRETCH)) + 1
    sizes = grid.lags, components, periods, parts, lags
    shape = np.array([(len(baseband), grid.carrier_hz * grid.period_s, *sizes)], SUM_SHAPE)
    places = np.array(
        [(round(lag) % grid.lags, hz * grid.period_s, index) for index, lag, hz in cells], CELL
    )
    return correlator.sum_nearby(baseband, shape, places), shape, places


def refine(correlator: Correlator, baseband: Any, cells: Sequence[Cell]) -> list[Peak]:
    """Return the peak within 2.5 lags, and a cycle a period, of each cell."""
    if not cells:
        return []
    wait, shape, places = _sums(
        correlator, baseband, cells, _search.PERIOD_PARTS, _search.NEARBY_LAGS
    )
    return [
        Peak(lag, cycles / correlator.grid.period_s, power, noise_share)
        for lag, cycles, power, noise_share in _search.refine(
            wait(), shape, places, correlator.host.lanes
        )
    ]


def strongest_dopplers_hz(
    correlator: Correlator, baseband: Any, cells: Sequence[Cell]
) -> Callable[[], list[float]]:
    """Start to find roughly where the power at each cell's lag lies, within 32 cycles a period."""
    if not cells:
        return list
    size, wait = 4 * _FINE_PARTS, _sums(correlator, baseband, cells, _FINE_PARTS, 1)[0]
    bin_hz = _FINE_PARTS / size / correlator.grid.period_s

    def finish() -> list[float]:
        peaks = [int(power_spectrum(parts, size).argmax()) for parts in wait()[..., 0]]
        return [
            cell.doppler_hz + ((peak + size // 2) % size - size // 2) * bin_hz
            for cell, peak in zip(cells, peaks, strict=True)
        ]

    return finish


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
