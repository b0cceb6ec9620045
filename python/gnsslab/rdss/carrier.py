"""Estimates a burst's carrier from its symbols. Squaring them hides the data."""

import math
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

_GROUPS = 128
_FINENESS = 4
_MOST_DRIFT_STEPS = 100
_PHASE_SYMBOLS = 129


def fit_chirp(
    symbols: NDArray[Any], symbol_s: float, reach_hz: float, reach_hz_s: float
) -> tuple[float, float]:
    """Return the frequency at the symbols' middle and the drift, each within its reach of 0."""
    size = math.ceil(len(symbols) / _GROUPS)
    firsts = np.arange(0, len(symbols), size)
    groups = np.add.reduceat(symbols**2, firsts)
    times = (firsts + (size - len(symbols)) / 2) * symbol_s
    step_hz_s = 0.5 / (len(symbols) * symbol_s) ** 2
    steps = min(int(reach_hz_s / step_hz_s), _MOST_DRIFT_STEPS)
    drifts = np.arange(-steps, steps + 1) * step_hz_s
    chirps = np.exp(-2j * np.pi * np.outer(drifts, times**2))
    hertz = scipy.fft.fftfreq(_FINENESS * _GROUPS, size * symbol_s) / 2
    near = np.abs(hertz) <= reach_hz
    heights = np.abs(scipy.fft.fft(groups * chirps, len(hertz))[:, near])
    row, column = divmod(int(heights.argmax()), heights.shape[1])
    return float(hertz[near][column]), float(drifts[row])


def track_phase(symbols: NDArray[Any], ramp: NDArray[Any], sync: NDArray[Any]) -> NDArray[Any]:
    """Return each symbol's phase, which `ramp` roughly follows. The sync head settles the sign."""
    squares = (symbols * np.exp(-1j * ramp)) ** 2
    smooth = uniform_filter1d(squares, _PHASE_SYMBOLS, mode="constant")
    phases = ramp + np.unwrap(np.angle(smooth)) / 2
    head = (symbols[: len(sync)] * np.exp(-1j * phases[: len(sync)])).real
    return np.asarray(phases if head @ (1.0 - 2.0 * sync) > 0 else phases + math.pi)
