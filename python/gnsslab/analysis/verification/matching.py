"""Matches folded samples with what they should be, for their delay and complex amplitude."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from .replica import Complexes, Replica


class Match(NamedTuple):
    delay_s: float
    delay_sigma_s: float
    amplitude: complex  # at the best delay, as a share of the model's
    amplitude_sigma: float  # of its size, and of its angle in radians
    phase_rad: float  # at the model's own delay


def match(
    replica: Replica, folds: list[Complexes], models: list[Complexes], cells: list[int]
) -> Match:
    """Find the least-squares fit to each pile, whose noise grows with its number of cells."""
    piles = [pile for pile in zip(folds, models, cells, strict=True) if pile[2]]
    cross = np.sum([fold * model.conj() / count for fold, model, count in piles], axis=0)
    energy = np.sum([np.abs(model) ** 2 / count for _, model, count in piles], axis=0, dtype=float)
    cross, energy = cross / energy.sum(), energy / energy.sum()
    # About the band's middle, a delay and a turn of the phase do not disturb each other.
    spin = math.tau * (replica.hz - energy @ replica.hz)
    sharpness = energy @ spin**2

    delay_s = _peak_s(replica, cross)
    for _ in range(4):
        aligned = cross * replica.turns(-delay_s)
        amplitude = complex(aligned.sum())
        step_s = -(aligned @ spin / amplitude).imag / sharpness
        delay_s += float(np.clip(step_s * math.sqrt(sharpness), -0.5, 0.5)) / math.sqrt(sharpness)
    left = aligned / amplitude - energy
    amplitude_sigma = max(_scatter(replica, left))
    delay_sigma_s = _scatter(replica, left * spin)[1] / sharpness
    phase_rad = float(np.angle(cross.sum()))
    return Match(delay_s, delay_sigma_s, amplitude, amplitude_sigma, phase_rad)


def _peak_s(replica: Replica, cross: Complexes) -> float:
    """Return the best delay within two chips, if it clearly beats none: BOC has side peaks."""
    size = fft.next_fast_len(2 * len(cross))
    heights = np.abs(fft.ifft(cross.astype(np.complex64), size, norm="forward"))
    reach = math.ceil(2 * size / replica.signal.code_length)
    near = np.arange(-reach, reach + 1)
    best = near[heights[near].argmax()]
    is_clear = heights[best] > heights[0] + 4 * np.median(heights[::97])
    return float(best * is_clear * replica.signal.period_s / size)


def _scatter(replica: Replica, left: Complexes) -> tuple[float, float]:
    """Return the RMS of a sum's real and imaginary parts, were the code whole chips out.

    There the sum meets the same noise and the same other signals, and nothing of its own.
    """
    chips = replica.signal.code_length
    index = replica.harmonics % chips
    by_chip = np.bincount(index, left.real, chips) + 1j * np.bincount(index, left.imag, chips)
    sums = fft.ifft(by_chip, norm="forward")
    return float(sums.real.std()), float(sums.imag.std())
