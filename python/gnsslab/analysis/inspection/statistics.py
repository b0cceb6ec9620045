"""One pass through the samples, for what they show without any code."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ...acquisition.levelling import silences
from ...acquisition.spurs import Spur, hann, outstanding, peak_place
from ...core.arrays import Floats
from ...io.playback import Recording
from .formats import least_step

_CHUNK = 1 << 18
_TIME_BINS = 1000
_LEVEL_BINS = 256
_SAMPLED_PARTS = 1 << 15  # of each chunk, for the histogram and the step
_MOST_SILENCES = 1000
_HUGE = 1e15
_LINE_SPACING_HZ = 1000  # the widest that a code has


class Rails(NamedTuple):
    """The most extreme values of I and Q, at which clipped samples pile up."""

    size: float = 0
    samples: int = 0  # with either part at one
    parts: int = 0
    parts_next: int = 0  # one step inside


class Statistics:
    """Full scale is 1. The size of nothing here grows with the recording."""

    def __init__(self, recording: Recording, advance: Callable[[int], object]) -> None:
        self.rate, self.count = recording.known_rate(), recording.sample_count
        self._width = 1 if recording.is_real else 2
        self.not_finite, self.rails, self.step = 0, Rails(), math.inf
        self.silences: list[tuple[int, int]] = []
        self._sums, self._products = np.zeros(2), np.zeros((2, 2))
        self._time_step = math.ceil(self.count / _TIME_BINS)
        self._energies = np.zeros(math.ceil(self.count / self._time_step))
        self._spectrum, self._spectra = np.zeros(min(_CHUNK, self.count)), 0
        self.level_edges, self.histogram = np.zeros(0), np.zeros((self._width, _LEVEL_BINS))
        for first in range(0, self.count, _CHUNK):
            samples = recording.read(first, _CHUNK)
            self._add(first, samples)
            advance(len(samples))
            if len(samples) < len(self._spectrum):  # so that the last window is whole
                samples = recording.read(self.count - _CHUNK, _CHUNK)
                _zero_the_unusable(samples)
            self._add_spectrum(samples)
        self.mean = self._sums / self.count
        self.covariance = self._products / self.count - np.outer(self.mean, self.mean)
        self.spurs = self._find_spurs()
        self.power = max(float(np.trace(self.covariance)), 0.0)  # without DC
        self.noise_power = max(self.power - sum(s.power for s in self.spurs), 1e-9 * self.power)

    def _add(self, first: int, samples: NDArray[np.complex64]) -> None:
        self.not_finite += _zero_the_unusable(samples)
        pairs = samples.view(np.float32).reshape(-1, 2).astype(float)
        self._sums += np.ones(len(pairs)) @ pairs
        self._products += pairs.T @ pairs
        starts = np.arange(-(first % self._time_step), len(pairs), self._time_step).clip(0)
        energies = np.add.reduceat(np.square(pairs).ravel(), 2 * starts)
        self._energies[first // self._time_step :][: len(starts)] += energies
        for begin, end in silences(samples, self.rate):
            if self.silences and self.silences[-1][1] == first + begin:
                self.silences[-1] = (self.silences[-1][0], first + end)
            elif len(self.silences) < _MOST_SILENCES:
                self.silences.append((first + begin, first + end))
        self._add_levels(samples.view(np.float32).reshape(-1, 2)[:, : self._width])

    def _add_levels(self, parts: NDArray[np.float32]) -> None:
        low, high = float(parts.min()), float(parts.max())
        if low == high:
            return
        some, size = parts[:: math.ceil(parts.size / _SAMPLED_PARTS)], max(-low, high)
        self.step = min(self.step, least_step(some) or math.inf)
        if size > 1.02 * self.rails.size:
            self.rails = Rails(size)
        if size > 0.98 * self.rails.size:
            # An offset may put only one end at a rail.
            ends = [end for end in (low, high) if abs(end) > 0.6 * size]
            at_rail = np.isin(parts, ends)
            reach = 1.5 * min(self.step, size)
            near = sum(int(np.count_nonzero(np.abs(parts - end) < reach)) for end in ends)
            count = int(np.count_nonzero(at_rail))
            more = (int(np.count_nonzero(at_rail[:, 0] | at_rail[:, -1])), count, near - count)
            self.rails = Rails(max(size, self.rails.size), *np.add(self.rails[1:], more).tolist())

        if not len(self.level_edges):
            # Bins of a whole number of steps, with no level on an edge.
            width = 2.6 * size / _LEVEL_BINS
            width = width if self.step == math.inf else math.ceil(width / self.step) * self.step
            middle = low + round(-low / width) * width - min(self.step, width) / 2
            self.level_edges = middle + width * (np.arange(_LEVEL_BINS + 1) - _LEVEL_BINS // 2)
        while size >= min(-self.level_edges[0], self.level_edges[-1]):
            middle = self.level_edges[_LEVEL_BINS // 2]
            self.level_edges = middle + 2 * (self.level_edges - middle)
            halved = self.histogram[:, ::2] + self.histogram[:, 1::2]
            self.histogram = np.pad(halved, ((0, 0), (_LEVEL_BINS // 4,) * 2))
        self.histogram += [np.histogram(column, self.level_edges)[0] for column in some.T]

    def _add_spectrum(self, samples: NDArray[np.complex64]) -> None:
        window = hann(len(samples))
        lines = np.abs(scipy.fft.fft((samples - samples.mean()) * window)).astype(float)
        self._spectrum += lines**2 / max(len(window) * float(window @ window), 1)
        self._spectra += 1

    def _find_spurs(self) -> list[Spur]:
        """Return each with its own power. A code's lines are many, so only a lone one counts."""
        spectrum, size = self._spectrum / self._spectra, len(self._spectrum)
        width = min(math.ceil(_LINE_SPACING_HZ * size / self.rate), size)
        spurs, reach = list[Spur](), max(width, 3)
        for cell in outstanding(np.maximum.reduceat(spectrum, np.arange(0, size, width))):
            peak = int(cell * width + spectrum[cell * width :][:width].argmax())
            around = spectrum.take(peak + np.arange(-8 * reach, 8 * reach + 1), mode="wrap")
            excess = around[7 * reach : 9 * reach + 1] - np.median(around)
            hz = peak_place(spectrum, peak) * self.rate
            is_new = all(abs(hz - spur.offset_hz) > 2 * reach * self.rate / size for spur in spurs)
            if is_new:
                spurs.append(Spur(hz, float(excess.sum())))
        if self._width == 1:
            return [Spur(hz, 2 * power) for hz, power in spurs if hz > 0]
        return spurs

    def density(self, bins: int) -> tuple[Floats, Floats]:
        """Return frequencies from the centre, and the power in a hertz at each."""
        spectrum, size = scipy.fft.fftshift(self._spectrum) / self._spectra, len(self._spectrum)
        starts = np.arange(0, size, math.ceil(size / bins))
        counts = np.diff(starts, append=size)
        hz = (starts + (counts - 1) / 2 - size // 2) * self.rate / size
        return hz, np.add.reduceat(spectrum, starts) / counts * size / self.rate

    def power_by_time(self) -> tuple[Floats, Floats]:
        starts = np.arange(len(self._energies)) * self._time_step
        counts = np.diff(starts, append=self.count)
        return (starts + counts / 2) / self.rate, self._energies / counts

    @property
    def levels(self) -> float | None:
        """How many values I and Q can take between their extremes; None if they are not steps."""
        levels = 2 * self.rails.size / self.step + 1
        return levels if self.step < math.inf and levels < 1.1 * 2**16 else None


def _zero_the_unusable(samples: NDArray[np.complex64]) -> int:
    parts = samples.view(np.float32)
    with np.errstate(invalid="ignore"):
        unusable = ~(np.abs(parts) < _HUGE)
    parts[unusable] = 0
    return int(np.count_nonzero(unusable))
