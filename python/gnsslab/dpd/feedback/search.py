"""Finds roughly where, and at what frequency, a sent signal lies in its feedback.

The envelopes' correlation, which no frequency offset disturbs, proposes lags. The spectrum of the
signals' product chooses among them and gives the frequency. A short stretch, over which no clock
error matters, then gives the delay to a fraction of a sample.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.signal import correlate, resample

from ...core.cancellation import check_cancelled
from ...core.errors import InputError
from ..fitting import Signal
from .refusals import MIN_SAMPLES
from .resampling import EDGE, interpolate

MAX_DELAY_S = 1.0
MAX_USED_SAMPLES = 1 << 18
ANCHOR_SAMPLES = 4096
UNRELATED = (
    "the received capture is unrelated to the sent one, or lost in noise; check that both hold "
    "the same stretch of signal, and that their sample rates are stated rightly"
)
_PROPOSALS = 12


class Match(NamedTuple):
    anchor: float  # a sent sample
    position: float  # where that is in the feedback
    cycles_per_sample: float  # of the feedback


class Search:
    """`ratio` is the feedback's sample rate over the sent signal's."""

    def __init__(self, sent: Signal, ratio: float = 1.0) -> None:
        self._ratio = ratio
        if ratio != 1:
            sent = interpolate(sent, 0, 1 / ratio, int(len(sent) * ratio))
        self._sent, self._ripple = sent - sent.mean(), _ripple(sent)
        self.length = len(sent)  # in samples of the feedback

    def nearest(self, received: NDArray[Any], lag: float = 0) -> Match | None:
        """Let the captures overlap in any way. Of repeats, take the one nearest to `lag`."""
        likeness = correlate(_ripple(received), self._ripple, method="fft")
        lags = np.arange(1 - self.length, len(received))
        likeness *= 1 - 0.02 * np.abs(lags - lag) / len(lags)
        return self._confirm(received, [int(lags[n]) for n in _peaks(likeness)])

    def first(self, received: NDArray[Any]) -> Match | None:
        """Find the earliest place that holds all of the sent signal. Where none does, be quick."""
        if len(received) < self.length:
            return None
        ripple = _ripple(received)
        likeness = correlate(ripple, self._ripple, "valid", "fft")
        best = int(np.argmax(likeness))
        norms = np.linalg.norm(ripple[best : best + self.length]) * np.linalg.norm(self._ripple)
        if not likeness[best] > 0.15 * norms:
            return None
        peaks = list(_peaks(likeness))
        earliest = int(np.argmax(likeness >= 0.97 * likeness[best]))
        earliest += int(np.argmax(likeness[earliest : earliest + EDGE]))
        return self._confirm(received, [earliest, *peaks])

    def _confirm(self, received: NDArray[Any], lags: list[int]) -> Match | None:
        received = received - received.mean()
        match = self._best_of(received, lags)
        if match is None and self._best_of(received.conj(), lags):
            raise InputError(
                "the received capture's spectrum is mirrored; swap its I and Q, or negate Q"
            )
        return match

    def _best_of(self, received: NDArray[Any], lags: list[int]) -> Match | None:
        best, highest = None, 0.0
        for lag in lags:
            check_cancelled()
            span = strongest(self._sent, max(-lag, 0), min(self.length, len(received) - lag))
            if span.stop - span.start < (MIN_SAMPLES - EDGE) * min(self._ratio, 1):
                continue
            sent, feedback = self._sent[span], received[span.start + lag : span.stop + lag]
            product = (feedback * sent.conj()).astype(np.complex64)
            tones = np.abs(fft.fft(product, fft.next_fast_len(4 * len(sent))))
            peak = int(np.argmax(tones))
            if tones[peak] > 1.03 * highest:
                highest, best = tones[peak], (span, lag, (peak / len(tones) + 0.5) % 1 - 0.5)
            if tones[peak] > 0.95 * np.linalg.norm(sent) * np.linalg.norm(feedback):
                break
        return self._anchor(received, *best) if best else None

    def _anchor(self, received: NDArray[Any], span: slice, lag: int, cycles: float) -> Match | None:
        sent = self._sent[span]
        turn = np.exp(-2j * np.pi * cycles * np.arange(len(sent)))
        steady = received[span.start + lag : span.stop + lag] * turn
        length = min(ANCHOR_SAMPLES, len(sent) - 1)
        sums = np.cumsum(steady * sent.conj())
        begin = int(np.argmax(np.abs(sums[length:] - sums[:-length])))
        sent, steady = sent[begin : begin + length], steady[begin : begin + length]
        # Several carriers give several peaks, and the highest may lie between samples.
        reach, fineness = min(128, length // 4 * 2), 16
        match = correlate(steady, sent, method="fft")[length - 1 - reach : length - 1 + reach]
        middle = slice(fineness * reach // 2, -fineness * reach // 2)
        fine = np.abs(resample(match, fineness * len(match)))[middle]
        if not fine.max() > 0.7 * np.linalg.norm(sent) * np.linalg.norm(steady):
            return None
        anchor = span.start + begin + length / 2
        late = float(np.argmax(fine)) / fineness - reach / 2
        return Match(anchor / self._ratio, anchor + lag + late, cycles)


def strongest(signal: NDArray[Any], begin: int, end: int) -> slice:
    """Return that part of a signal, or as much of it as is used, where it has most energy."""
    if end - begin > MAX_USED_SAMPLES:
        energy = np.cumsum(np.abs(signal[begin:end]) ** 2, dtype=float)
        begin += int(np.argmax(energy[MAX_USED_SAMPLES:] - energy[:-MAX_USED_SAMPLES]))
    return slice(begin, min(end, begin + MAX_USED_SAMPLES))


def _ripple(signal: NDArray[Any]) -> NDArray[np.float32]:
    """Smoothed, or a delay of half a sample would hide the sharp dips between chips."""
    envelope = np.abs(signal - signal.mean()).astype(np.float32)
    ripple = envelope - envelope.mean()
    return np.convolve(ripple, np.array([1, 3, 4, 3, 1], np.float32), "same")


def _peaks(likeness: NDArray[Any]) -> Iterator[int]:
    """Yield the highest first. A spread signal's envelope repeats with its code, so it has many."""
    likeness, lowest = likeness.copy(), 0.6 * likeness.max()
    for _ in range(_PROPOSALS):
        index = int(np.argmax(likeness))
        if not likeness[index] > lowest:
            return
        yield index
        likeness[max(index - EDGE // 2, 0) : index + EDGE // 2] = 0
