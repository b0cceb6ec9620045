"""Finds narrow-band interference, and takes it out of the samples."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray

from ..compute.search.correlator import Samples
from ..compute.search.spectrum import power_spectrum
from ..core.cancellation import check_cancelled

# Shorter than any code period or as long, so that a code's own lines are not resolved.
_BLOCK_S = 1e-3
_MOST_BLOCKS = 34  # that are looked at
_NEIGHBOURS = 128  # bins with which one is compared
# Interquartile ranges. The tallest line of a strong short code stands about 14 above the median.
_RANGES = 20
_TERMS = 4  # of the polynomial that a spur's amplitude and phase may follow within a block
_MOST_ROUNDS = 8
_MOST_SPURS = 48


class Spur(NamedTuple):
    offset_hz: float
    power: float  # over that of everything else in the band searched


def outstanding(spectrum: NDArray[Any]) -> NDArray[np.intp]:
    """Return the peaks that stand far above their neighbourhood's own scatter, tallest first."""
    size = min(_NEIGHBOURS, len(spectrum))
    starts = np.append(np.arange(0, len(spectrum) - size, size), len(spectrum) - size)
    low, middle, high = np.sort(spectrum[starts[:, None] + np.arange(size)])[
        :, [size // 4, size // 2, 3 * size // 4]
    ].T
    limits = np.maximum(middle + _RANGES * (high - low), 0.01 * middle.max())
    if spectrum.max() <= limits.min():
        return np.zeros(0, np.intp)
    # At a filter's edge, half of a neighbourhood is empty.
    limits = np.maximum.reduce([limits, np.roll(limits, 1), np.roll(limits, -1)])
    above = np.flatnonzero(spectrum > np.repeat(limits, size)[: len(spectrum)])
    heights = spectrum[above]
    peaks = above[
        (heights >= spectrum[above - 1]) & (heights > spectrum[above + 1 - len(spectrum)])
    ]
    return peaks[np.argsort(-spectrum[peaks])]


@lru_cache(8)
def hann(size: int) -> NDArray[np.float32]:
    return (np.sin(np.pi * np.arange(size) / size) ** 2).astype(np.float32)


def peak_place(spectrum: NDArray[Any], peak: int) -> float:
    """Return a tone's frequency in cycles a sample, from its powers through a Hann window."""
    before, at, after = np.sqrt(spectrum.take([peak - 1, peak, peak + 1], mode="wrap"))
    place = peak + 2 * (after - before) / (before + 2 * at + after)
    return float((place / len(spectrum) + 0.5) % 1 - 0.5)


def remove_spurs(baseband: Samples, rate: float) -> list[Spur]:
    """Subtract the spurs in place, and return them, strongest first.

    Each is fitted anew in every block, so it may drift, fade or be switched. What is wider than
    one fit shows in the next round, and gets another.
    """
    size = min(scipy.fft.next_fast_len(round(rate * _BLOCK_S)), len(baseband))
    blocks = baseband[: len(baseband) // size * size].reshape(-1, size)
    tail, places, powers = baseband[blocks.size :], list[float](), list[float]()
    some, last_block = blocks[:: math.ceil(len(blocks) / _MOST_BLOCKS)], baseband[-size:].copy()
    for _ in range(_MOST_ROUNDS):
        spectrum = power_spectrum(some, size, hann(size))
        if _is_smooth(spectrum, len(some)):
            break
        peaks = outstanding(spectrum)[: _MOST_SPURS - len(places)]
        if not len(peaks):
            break
        check_cancelled()
        places += [peak_place(spectrum, peak) for peak in peaks]
        powers += [float(spectrum.take(range(n - 2, n + 3), mode="wrap").sum()) for n in peaks]
        basis = _basis(places, size)
        blocks -= blocks @ basis.conj() @ basis.T
        tail[:] = (last_block - last_block @ basis.conj() @ basis.T)[size - len(tail) :]

    spurs: list[Spur] = []
    for power, place in sorted(zip(powers, places, strict=True), reverse=True):
        if all(abs(place * rate - spur.offset_hz) > _TERMS / _BLOCK_S for spur in spurs):
            spurs.append(Spur(place * rate, power / max(float(spectrum.sum()), 1e-30)))
    return spurs


def _is_smooth(spectrum: NDArray[Any], averaged: int) -> bool:
    """A quick look, which spares most windows the sorting."""
    starts = np.arange(0, max(len(spectrum) - _NEIGHBOURS // 2, 1), _NEIGHBOURS)
    means = np.add.reduceat(spectrum, starts) / _NEIGHBOURS
    limits = means * (1 + 0.6 * _RANGES / math.sqrt(averaged))
    return bool((np.maximum.reduceat(spectrum, starts) < limits).all())


def _basis(places: list[float], size: int) -> Samples:
    """Return orthonormal columns that span the tones, each with a slowly varying amplitude."""
    shapes = legvander(np.linspace(-1, 1, size), _TERMS - 1)
    tones = np.exp(2j * np.pi * np.outer(np.arange(size), places))
    columns = (tones[:, :, None] * shapes[:, None]).reshape(size, -1)
    strengths, mixes = np.linalg.eigh(columns.conj().T @ columns)
    kept = strengths > 1e-9 * strengths[-1]
    return np.asarray(columns @ (mixes[:, kept] / np.sqrt(strengths[kept])), np.complex64)
