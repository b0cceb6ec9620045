"""Spectra, channels, and the figures by which an amplifier's output is judged."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.signal import get_window

from .coefficients import Score
from .fitting import Signal, limited

Floats = NDArray[np.float64]
# Comparisons leave out the ends of a capture, where a model's taps reach outside it.
INNER = slice(96, -96)
_CHANNEL_SPACING = 10 / 9  # over the channel's width, as in LTE
NOISE_SHARE = 0.25  # of a figure's power: from here on, noise makes it over 1.2 dB worse


class ChannelPlan(NamedTuple):
    """In cycles a sample. What is left out follows from the band that a signal occupies."""

    width: float | None = None
    spacings: tuple[float, ...] = ()  # of the adjacent channels, beyond the outermost carriers
    centers: tuple[float, ...] = ()


def spectrum(signal: Signal, length: int | None = None) -> tuple[Floats, Floats]:
    """Return rising frequencies, in cycles a sample, and Welch's power density at them."""
    length = length or segment_length(len(signal))
    window = get_window("blackmanharris", length)
    segments = np.lib.stride_tricks.sliding_window_view(signal, length)[:: length // 4]
    density = np.mean(np.abs(fft.fft(segments * window)) ** 2, axis=0) / np.sum(window**2)
    return fft.fftshift(fft.fftfreq(length)), fft.fftshift(density)


def segment_length(sample_count: int) -> int:
    return min(4096, 1 << (sample_count.bit_length() - 3))


def occupied_band(signal: Signal) -> tuple[float, float]:
    return _occupied(*spectrum(signal))


def _occupied(frequency: Floats, density: Floats) -> tuple[float, float]:
    """Return the band that holds 99% of the power."""
    low, high = frequency[np.searchsorted(np.cumsum(density) / density.sum(), [0.005, 0.995])]
    return float(low), float(high)


def decibels(ratio: float) -> float:
    return float(10 * np.log10(max(ratio, 1e-30)))


def gain_between(reference: Signal, signal: Signal) -> complex:
    return complex(np.vdot(reference, signal) / np.vdot(reference, reference))


def energy(signal: Signal) -> float:
    return float(np.vdot(signal, signal).real)


class Channels:
    """A channel plan laid on a signal's spectrum."""

    def __init__(self, plan: ChannelPlan, frequency: Floats, density: Floats) -> None:
        low, high = _occupied(frequency, density)
        self._frequency, self.centers = frequency, plan.centers or ((low + high) / 2,)
        self.width = plan.width or high - low
        spacings = plan.spacings or (_CHANNEL_SPACING * self.width,)
        below = [min(self.centers) - spacing for spacing in spacings]
        self.adjacent = sorted(below + [max(self.centers) + spacing for spacing in spacings])
        self.own = np.any([self.bins(center) for center in self.centers], axis=0)

    def bins(self, center: float) -> NDArray[np.bool_]:
        reach = max(self.width, self._frequency[1] - self._frequency[0]) / 2
        return np.abs(self._frequency - center) <= reach + 1e-12

    def share_within(self, center: float, band: tuple[float, float] = (-0.5, 0.5)) -> float:
        low, high = center - self.width / 2, center + self.width / 2
        return (min(high, band[1]) - max(low, band[0])) / max(self.width, 1e-9)

    def leakage(self, density: Floats) -> dict[float, float]:
        """Return the power ratio of each adjacent channel that the spectrum reaches into."""
        own = density[self.own].mean()
        reached = (center for center in self.adjacent if self.share_within(center) >= 0.1)
        return {center: float(density[self.bins(center)].mean() / own) for center in reached}


class Scorer:
    """Scores outputs against one original signal."""

    def __init__(self, original: Signal, plan: ChannelPlan) -> None:
        self._original = original = original[INNER]
        self._adjoint = np.array([original.conj(), original, np.ones(len(original))])
        self._inverse = np.linalg.pinv(self._adjoint @ self._adjoint.conj().T)
        self.channels = Channels(plan, *spectrum(original))

    def score(self, output: Signal, limit: float | None = None) -> Score:
        """The power that a limit must cost is not counted as lost."""
        original, output = self._original, output[INNER]
        gain = gain_between(original, output)
        wanted_gain = abs(gain_between(original, limited(original, limit)))
        direct, image, leak = self._inverse @ (self._adjoint @ output)
        leaks = self.channels.leakage(spectrum(output)[1]).values()
        return Score(
            nmse_db=decibels(energy(output - gain * original) / energy(gain * original)),
            aclr_db=decibels(max(leaks)) if leaks else math.nan,
            power_db=decibels(abs(gain / wanted_gain) ** 2),
            image_db=decibels(abs(image / direct) ** 2),
            lo_db=decibels(abs(leak) ** 2 * len(original) / energy(direct * original)),
        )

    def qualified(
        self, score: Score, output: Signal, noise: Signal, band: tuple[float, float]
    ) -> Score:
        """Return a score whose ACLR claims no more than such feedback can show."""
        channels = self.channels
        held = [channels.share_within(center) for center in channels.adjacent]
        seen = [channels.share_within(center, band) for center in channels.adjacent]
        if any(own >= 0.1 and part < 0.9 * own for own, part in zip(held, seen, strict=True)):
            return score._replace(aclr_db=math.nan, aclr_limited_by="bandwidth")
        if min(held) < 0.9:
            return score._replace(aclr_limited_by="bandwidth")
        density, floor = spectrum(output[INNER])[1], spectrum(noise[INNER])[1]
        leakage = channels.leakage(density)
        worst = channels.bins(max(leakage, key=leakage.__getitem__))
        is_noise = floor[worst].sum() > NOISE_SHARE * density[worst].sum()
        return score._replace(aclr_limited_by="noise" if is_noise else None)


def noise_floor(residual: Signal, band: tuple[float, float]) -> float:
    """Return the power density of the white part of what a model misses within a band."""
    frequency, density = spectrum(residual[INNER], 128)
    return float(np.quantile(density[(frequency >= band[0]) & (frequency <= band[1])], 0.2))
