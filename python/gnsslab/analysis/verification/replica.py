"""A signal as the manual describes it, as the harmonics of one code period."""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.special import i0

from ...core.arrays import Floats
from ...signals.pulses import FILTER_BETA, FILTER_SPAN
from ...signals.signal import Link, Signal, chip_spectrum
from .truth import RecordedRun

Complexes = NDArray[np.complexfloating]

PHASES = 8  # places for a sample between one whole sample and the next
MARGIN = 4  # samples by which a table reaches beyond both ends of the period


@lru_cache(1)
def _response() -> tuple[Floats, Floats]:
    t = np.linspace(-FILTER_SPAN / 2, FILTER_SPAN / 2, 2049)
    impulse = np.sinc(t) * i0(FILTER_BETA * np.sqrt(1 - (2 * t / FILTER_SPAN) ** 2))
    cycles = np.linspace(0, 0.6, 301)
    return cycles, np.cos(2 * np.pi * np.outer(cycles, t)) @ impulse / impulse.sum()


def filter_gain(baseband_hz: Floats, bandwidth: float) -> Floats:
    return np.interp(np.abs(baseband_hz) / bandwidth, *_response(), right=0)


@lru_cache(4)
def _chip_spectra(signal: Signal, run: RecordedRun) -> tuple[NDArray[np.int64], Complexes]:
    """Return the harmonics in the band, and a filtered chip at each: 0 where aliases matter."""
    rate, offset_hz = run.samp_rate, signal.carrier_hz - run.center_freq
    low, high = (math.ceil((edge * rate - offset_hz) * signal.period_s) for edge in (-0.5, 0.5))
    harmonics = np.arange(low, high)
    hz = harmonics / signal.period_s

    def envelope(hz: Floats) -> Floats:
        distance_hz = np.maximum(np.abs(hz), signal.half_width_hz)
        return filter_gain(hz + offset_hz, run.bandwidth) / distance_hz

    is_clean = envelope(hz - rate) + envelope(hz + rate) < 0.01 * envelope(hz)
    gain = filter_gain(hz + offset_hz, run.bandwidth) * is_clean
    cycles = harmonics / signal.code_length
    chips = [gain * chip_spectrum(part.slots, cycles) for part in signal.components]
    return harmonics, np.array(chips, np.complex64)


@lru_cache(2)
def _grid(period_samples: float) -> tuple[int, NDArray[np.intp]]:
    """Return a count of points in a period that suits the FFT, and a table's place among them."""
    size = fft.next_fast_len(math.ceil(PHASES * period_samples - 1e-6))
    samples = np.arange(-MARGIN, math.ceil(period_samples) + MARGIN)
    exact = (samples + np.arange(PHASES)[:, None] / PHASES) * (size / period_samples)
    return size, np.rint(exact).astype(np.intp) % size


class Replica:
    """A table is [phase, sample], and holds the period at sample + phase / PHASES - MARGIN."""

    def __init__(self, link: Link, run: RecordedRun) -> None:
        self.signal = signal = link.signal
        self.harmonics, chips = _chip_spectra(signal, run)
        self.hz = self.harmonics / signal.period_s
        levels = np.array([1.0 - 2 * part.code(link.prn) for part in signal.components])
        codes = (fft.fft(levels) / signal.code_length).astype(np.complex64)
        self.spectra: Complexes = chips * codes[:, self.harmonics % signal.code_length]
        self.powers: Floats = (np.abs(self.spectra) ** 2).sum(axis=1, dtype=float)

        self._grid_size, self._places = _grid(signal.period_s * run.samp_rate)
        self.table_shape = self._places.shape

    @cached_property
    def tables(self) -> list[Complexes]:
        """Each component's samples, scaled so that their product with it averages 1."""
        tables = []
        for spectrum, power in zip(self.spectra, self.powers, strict=True):
            grid = np.zeros(self._grid_size, np.complex64)
            grid[self.harmonics] = spectrum / power
            tables.append(fft.ifft(grid, norm="forward", overwrite_x=True).take(self._places))
        return tables

    def harmonics_of(self, table: Complexes) -> Complexes:
        grid = np.zeros(self._grid_size, np.complex64)
        overlap = 2 * MARGIN + 2  # the table's end wraps onto its beginning
        grid[self._places[:, :-overlap].T] = table[:, :-overlap].T
        np.add.at(grid, self._places[:, -overlap:], table[:, -overlap:])
        return fft.fft(grid, overwrite_x=True)[self.harmonics]

    def turns(self, delay_s: float) -> Complexes:
        """Return what a delay does to each harmonic."""
        angle = (-2 * np.pi * delay_s * self.hz).astype(np.float32)
        return np.cos(angle) + 1j * np.sin(angle)

    def correlation(self, delay_s: float) -> complex:
        """Return the last component's product with itself, delayed."""
        return complex(np.abs(self.spectra[-1]) ** 2 @ self.turns(delay_s) / self.powers[-1])
