"""Spectra, and the figures by which an amplifier's output is judged."""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import welch

from .coefficients import Score
from .fitting import Signal

# Comparisons leave out the ends of a capture, where a model's taps reach outside it.
INNER = slice(96, -96)
_CHANNEL_SPACING = 10 / 9  # over the occupied width, as in LTE


def spectrum(signal: Signal) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return rising frequencies, in cycles a sample, and the power density at them."""
    length = min(4096, 1 << (len(signal).bit_length() - 3))
    frequency, density = welch(
        signal, window="blackmanharris", nperseg=length, detrend=False, return_onesided=False
    )
    return np.fft.fftshift(frequency), np.fft.fftshift(density)


def decibels(ratio: float) -> float:
    return float(10 * np.log10(max(ratio, 1e-30)))


def gain_between(reference: Signal, signal: Signal) -> complex:
    return complex(np.vdot(reference, signal) / np.vdot(reference, reference))


def energy(signal: Signal) -> float:
    return float(np.vdot(signal, signal).real)


class Scorer:
    """Scores outputs against one original signal, whose occupied band is the channel."""

    def __init__(self, original: Signal, wanted_gain: float) -> None:
        original = original[INNER]
        self._original, self._wanted_gain = original, wanted_gain
        self._linear = np.array([original, original.conj(), np.ones(len(original))])
        self._linear_inverse = np.linalg.pinv(self._linear.conj() @ self._linear.T)
        frequency, density = spectrum(original)
        share = np.cumsum(density) / density.sum()
        low, high = frequency[np.searchsorted(share, [0.005, 0.995])]
        spacing = _CHANNEL_SPACING * (high - low)
        self._channel, *beside = (
            (frequency >= low + shift) & (frequency <= high + shift)
            for shift in (0, -spacing, spacing)
        )
        self._adjacent = [band for band in beside if band.sum() >= 0.1 * self._channel.sum()]

    def score(self, output: Signal) -> Score:
        original, output = self._original, output[INNER]
        gain = gain_between(original, output)
        direct, image, leak = self._linear_inverse @ (self._linear.conj() @ output)
        density = spectrum(output)[1]
        leaks = [density[band].mean() / density[self._channel].mean() for band in self._adjacent]
        return Score(
            nmse_db=decibels(energy(output - gain * original) / energy(gain * original)),
            aclr_db=decibels(max(leaks)) if leaks else None,
            power_db=decibels(abs(gain / self._wanted_gain) ** 2),
            image_db=decibels(abs(image / direct) ** 2),
            lo_db=decibels(abs(leak) ** 2 * len(original) / energy(direct * original)),
        )
