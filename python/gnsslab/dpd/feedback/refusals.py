"""Finds captures that would train a wrong predistorter, and says why."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import InputError
from ..fitting import Signal

MIN_SAMPLES = 1000
_BLOCK_SAMPLES = 256
_SEGMENTS = 16


def check_samples(name: str, samples: Signal) -> None:
    if len(samples) < MIN_SAMPLES:
        raise InputError(f"{name} has {len(samples)} samples; capture {MIN_SAMPLES} or more")
    check_finite(name, samples)
    if np.all(samples == samples[0]):
        raise InputError(f"{name} is silent; check the cables, the gain and the file")


def check_finite(name: str, samples: NDArray[Any], first: int = 0) -> None:
    usable = np.abs(samples) < 1e9
    if not usable.all():
        index = int(np.argmin(usable))
        raise InputError(
            f"sample {first + index} of {name} is {samples[index]:.3g}; check its format, or "
            "capture it again"
        )


def check_modulated(sent: Signal) -> None:
    envelope = np.abs(sent)
    if envelope.std() < 0.01 * envelope.mean():
        raise InputError(
            "the sent capture has a constant envelope, which shows one point of the amplifier's "
            "curve; send a band-limited signal such as dpd_test_signal()"
        )


def check_unclipped(sent: Signal, received: Signal) -> None:
    """Refuse feedback whose values pile up at their extreme, as no amplifier's do."""
    rails = [sign * part for part in (received.real, received.imag) for sign in (1, -1)]
    clipped = sum(map(_pile_at_top, rails))
    if not clipped and not _pile_at_top(np.abs(sent)):  # a limiter's own pile may come through
        clipped = _pile_at_top(np.abs(received))
    if clipped:
        raise InputError(
            f"the received capture is clipped: {clipped} samples sit at its largest value; lower "
            "the feedback receiver's gain or add attenuation, and capture again"
        )


def _pile_at_top(values: NDArray[np.float64]) -> int:
    # A repeated or coarsely quantised signal has ties too, but as many at the next levels down.
    counts = []
    for _ in range(4):
        top = values.max(initial=-np.inf)
        at_top = values >= top - 5e-7 * abs(top)
        counts.append(int(at_top.sum()))
        values = values[~at_top]
    return counts[0] if counts[0] >= 8 and counts[0] > 4 * max(counts[1:]) else 0


def check_continuous(expected: Signal, received: Signal) -> None:
    """Refuse feedback that follows its model in some stretches and not in others."""
    blocks = _Blocks(expected, received, _BLOCK_SAMPLES)
    segments = _Blocks(expected, received, max(len(expected) // _SEGMENTS, _BLOCK_SAMPLES))
    usual = np.quantile(blocks.residual, 0.25)
    broken = (blocks.residual > 10 * usual) & (blocks.residual > 0.03 * blocks.energy)
    if broken.any() or segments.coherence.min() < 0.5 * segments.coherence.max():
        raise InputError(
            f"the received capture has dropped samples: {max(broken.mean(), 0.01):.0%} of it does "
            "not keep the delay of the rest; capture again, without overflows or underruns"
        )
    slope = segments.split(np.gradient(expected)) * segments.gain[:, None]
    error = segments.received - segments.expected * segments.gain[:, None]
    slope -= segments.expected * _gains(segments.expected, slope)[:, None]
    delays = _gains(slope, error).real
    spread = np.sqrt(segments.residual / _energy(slope) / slope.shape[1]).max()
    if np.ptp(delays) > 0.25 + 20 * spread:
        raise InputError(
            f"the received capture has dropped samples, or is not at the stated rate: its delay "
            f"jumps by {np.ptp(delays):.1f} samples; check both sample rates, and capture again"
        )


class _Blocks:
    """Two signals compared block by block, where the first is not quiet."""

    def __init__(self, expected: Signal, received: Signal, length: int) -> None:
        starts = np.linspace(0, len(expected) - length, -(-len(expected) // length)).astype(int)
        indices = starts[:, None] + np.arange(length)
        energy = _energy(expected[indices])
        self._indices = indices[energy >= 0.25 * energy.mean()]
        self.expected, self.received = self.split(expected), self.split(received)
        self.energy = _energy(self.expected)
        self.gain = _gains(self.expected, self.received)
        explained = np.abs(self.gain) ** 2 * self.energy
        self.coherence = explained / _energy(self.received)
        # A stretch of zeros in place of lost samples leaves no residual of its own.
        shortfall = (np.abs(self.gain) - np.median(np.abs(self.gain))) ** 2 * self.energy
        self.residual = np.maximum(_energy(self.received) - explained, 0) + shortfall

    def split(self, signal: Signal) -> Signal:
        return signal[self._indices]


def _energy(blocks: Signal) -> NDArray[np.float64]:
    return np.sum(blocks.real**2 + blocks.imag**2, axis=1) + 1e-300


def _gains(reference: Signal, blocks: Signal) -> Signal:
    return np.sum(reference.conj() * blocks, axis=1) / _energy(reference)
