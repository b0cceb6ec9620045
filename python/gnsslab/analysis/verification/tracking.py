"""Fits the carrier, the level and the symbols to a signal's prompts.

The truth may hold a single epoch, so how the carrier bends is found from the samples.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Legendre
from numpy.polynomial.legendre import legvander
from scipy import fft

from ...core.arrays import Floats
from .replica import Complexes

LEAST_SYMBOL_SNR = 4.0
_HIGHEST_DEGREE = 9
_SEGMENTS = 16


class Noise(NamedTuple):
    """Variances of a complex prompt, where the signal's amplitude should be 1."""

    white: float
    drifting: float  # from other signals' codes, over tens of milliseconds
    steady: float  # the part of that which may last all through


class Track(NamedTuple):
    cycles: Legendre  # by which the carrier leads the course that the prompts followed
    phase_sigma_cycles: float  # at the epoch, from the fit's freedom
    doppler_sigma_hz: float
    level: Floats  # in each cell, as a share of that at the epoch
    level_sigma: float
    signs: Floats  # [component, cell]


class Prompts(NamedTuple):
    values: Complexes  # [component, cell], with any known overlay taken off
    after_s: Floats
    symbol: np.ndarray  # the number of each cell's symbol
    expected: Complexes  # of the direct path and its echoes together

    def first(self, cells: int) -> "Prompts":
        return Prompts._make(column[..., :cells] for column in self)


def follow(prompts: Prompts, noise: Noise, most_hz_s: float) -> Track | str:
    """Return the track, or what kept it from fitting: 'weak', 'carrier' or 'level'."""
    values, after_s, symbol, expected = prompts
    size = np.abs(expected)
    aligned = values * np.exp(-1j * np.angle(expected))
    domain = [0, after_s[-1]]
    basis = legvander(2 * after_s / after_s[-1] - 1, _HIGHEST_DEGREE)
    terms = np.zeros(_HIGHEST_DEGREE + 1)
    terms[:3] = Legendre.fit(
        after_s, _search(aligned[-1], prompts, noise, most_hz_s), 2, domain
    ).coef
    ramp = np.zeros(2)  # nepers, and nepers a second
    longest = np.array([1, 2 / after_s[-1]])  # step of the ramp
    line = np.stack([np.ones_like(after_s), after_s], axis=1)

    def settle(degree: int, rounds: int) -> tuple[Floats, Complexes, Floats]:
        for _ in range(rounds):
            turned = aligned * np.exp(-2j * np.pi * (basis @ terms))
            votes = [np.bincount(symbol, part.real * size)[symbol] for part in turned]
            signs = np.where(np.array(votes) < 0, -1.0, 1.0)
            model = size * np.exp(line @ ramp)
            left = turned[-1] * signs[-1] - model
            ramp[:] += _solve(model[:, None] * line, left.real).clip(-longest, longest)
            shapes = model[:, None] * basis[:, : degree + 1]
            terms[: degree + 1] += _solve(shapes, left.imag) / math.tau
        return signs, left, model

    for degree in (2, 2, 4, 6, _HIGHEST_DEGREE):
        signs, left, model = settle(degree, 3)
    white = max(float(np.mean(np.abs(np.diff(left)) ** 2)) / 2, noise.white)
    symbol_cells = np.bincount(symbol).max()
    lowest = float(np.mean(size**2) * np.exp(2 * (line @ ramp)).min())
    if not lowest * symbol_cells > LEAST_SYMBOL_SNR * white:
        return "weak"

    # In an orthonormal basis, each degree's term stands out of the noise or does not.
    triangle = np.linalg.qr(model[:, None] * basis)[1]
    sizes = (
        np.abs(triangle @ terms) * math.tau / math.sqrt((white + noise.drifting * len(left)) / 2)
    )
    degree = max(np.flatnonzero(sizes > 3).max(initial=0), 2) + 2
    if degree > _HIGHEST_DEGREE:
        return "carrier"
    terms[degree + 1 :] = 0
    signs, left, model = settle(degree, 4)
    for segment in np.array_split(left, _SEGMENTS):
        limit = 5 * math.sqrt((white / len(segment) + noise.drifting) / 2) + 0.01 * model.max()
        if abs(segment.imag.mean()) > limit:
            return "carrier"
        if abs(segment.real.mean()) > limit:
            return "level"

    covariance = np.linalg.inv(triangle[: degree + 1, : degree + 1])
    unit = [Legendre.basis(n, domain) for n in range(degree + 1)]
    gains = [np.linalg.norm([one.deriv(m)(0) for one in unit] @ covariance) for m in (0, 1)]
    ramp_gain = np.linalg.norm(np.linalg.inv(np.linalg.qr(model[:, None] * line, mode="r"))[0])
    # What drifts is not white: it counts as if it filled a fifth of the span, or all of it.
    variance = (white + noise.drifting * min(len(left) / 5, 20) + noise.steady * len(left) / 5) / 2
    sigma = math.sqrt(variance)
    return Track(
        Legendre(terms, domain),
        float(sigma * gains[0] / math.tau),
        float(sigma * gains[1] / math.tau),
        np.exp(ramp[1] * after_s),
        float(sigma * ramp_gain),
        signs,
    )


def first_loss(values: Complexes, expected: Complexes, white: float) -> int | None:
    """Return the cell by which the power has gone, or their count; None if noise would hide that.

    Power is averaged over as few cells as can tell the signal from its absence.
    """
    wanted = np.abs(expected) ** 2
    spread = math.sqrt(white**2 + wanted.mean() * white) / (0.4 * wanted.mean())
    if (count := min(math.ceil((8 * spread) ** 2), len(values))) < (5 * spread) ** 2:
        return None
    shortfall = np.cumsum(np.append(0, 0.4 * wanted + white - np.abs(values) ** 2))
    means = (shortfall[count:] - shortfall[:-count]) / count / (0.4 * wanted.mean())
    lost = np.flatnonzero(means > 4 * spread / math.sqrt(count))
    return int(lost[0]) + count - 1 if len(lost) else len(values)


def _solve(shapes: Floats, values: Floats) -> Floats:
    return np.linalg.lstsq(shapes, values, rcond=None)[0]


def _search(values: Complexes, prompts: Prompts, noise: Noise, most_hz_s: float) -> Floats:
    """Return the parabola, in cycles, along which the squares of the prompts add up best."""
    _, after_s, symbol, expected = prompts
    span_s, symbol_cells = after_s[-1], int(np.bincount(symbol).max())
    snr = np.mean(np.abs(expected) ** 2) / noise.white
    # Short sums see a wider range of frequencies, and long ones a weaker signal.
    group = next(
        n for n in (1, 2, 5, 10, 20, 1000) if n * snr >= LEAST_SYMBOL_SNR or n >= symbol_cells
    )
    group = min(group, symbol_cells, len(values) // 4)
    skip = int(np.argmax(symbol > symbol[0])) % group
    whole = slice(skip, skip + (len(values) - skip) // group * group)
    t = after_s[whole].reshape(-1, group).mean(axis=1)
    squares = values[whole].reshape(-1, group).sum(axis=1) ** 2

    steps = math.ceil(min(most_hz_s * span_s**2, 100))
    hz_s = np.arange(-steps, steps + 1)[:, None] / span_s**2
    size = fft.next_fast_len(8 * len(t))
    sums = fft.fft(squares * np.exp(-2j * np.pi * hz_s * t * (t - span_s)), size)
    row, column = np.unravel_index(np.abs(sums).argmax(), sums.shape)
    hz = fft.fftfreq(size, (t[-1] - t[0]) / (len(t) - 1))[column] / 2
    bend = hz_s[row, 0] * after_s * (after_s - span_s) / 2
    return np.angle(sums[row, column]) / (4 * np.pi) + hz * (after_s - t[0]) + bend
