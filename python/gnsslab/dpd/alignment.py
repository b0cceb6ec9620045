"""Finds the delay and frequency offset of a feedback capture, and takes them out.

The envelopes' correlation, which no frequency offset disturbs, gives a rough delay. A spectrum of
the product then gives a rough frequency, and the signals' correlation a finer delay. Gauss-Newton
steps against a memoryless model of the transmitter finish both, so distortion does not bias them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.signal import correlate, resample

from ..core.cancellation import check_cancelled
from ..core.errors import InputError
from . import refusals
from .fitting import Signal

_MAX_USED_SAMPLES = 1 << 18
_EDGE = 64  # dropped at each end, where interpolation lacks neighbours


@dataclass(frozen=True)
class Alignment:
    span: slice  # of the sent capture
    received: Signal  # on the sent capture's time, over that span
    delay_samples: float
    cycles_per_sample: float


def align(sent: Signal, received: Signal, known_delay: float | None = None) -> Alignment:
    """Raises InputError, with the reason, for feedback that must not be trained on.

    The delay found includes the amplifier's own. A `known_delay` is taken out in its place.
    """
    refusals.check_samples("the sent capture", sent)
    refusals.check_samples("the received capture", received)
    refusals.check_modulated(sent)
    lag = _envelope_lag(sent, received)
    span = _overlap(sent, len(received), lag)
    reference, feedback = sent[span], received[span.start + lag : span.stop + lag]
    check_cancelled()
    delay, frequency = _search(reference, feedback)
    if not refusals.is_related(reference, _shifted(feedback, delay, frequency)):
        raise InputError(_why_unrelated(reference, feedback))
    refusals.check_unclipped(reference, feedback)

    lag, delay = lag + round(delay), delay - round(delay)
    span = _overlap(sent, len(received), lag)
    feedback = received[span.start + lag : span.stop + lag]
    span, inner = slice(span.start + _EDGE, span.stop - _EDGE), slice(_EDGE, -_EDGE)
    model = _StaticModel(sent[span])
    for _ in range(8):
        check_cancelled()
        aligned = _shifted(feedback, delay, frequency)[inner]
        expected = model.closest(aligned)
        slope = _derivative(np.pad(expected, _EDGE, "reflect", reflect_type="odd"))[inner]
        turn = 2j * np.pi * (np.arange(len(aligned)) - len(aligned) / 2) * expected / len(aligned)
        late, cycles = model.solve_beside([-slope, turn], aligned - expected)
        if abs(late) < 1e-6 and abs(cycles) < 1e-6:
            break
        delay += float(np.clip(late, -1, 1))
        frequency += float(np.clip(cycles, -0.25, 0.25)) / len(aligned)
    refusals.check_continuous(expected, aligned)
    if known_delay is not None:
        if abs(known_delay - lag - delay) > _EDGE / 2:
            raise InputError(
                f"delay_samples is {known_delay:g}, and the captures show {lag + delay:.2f}; "
                "correct it, or leave it out"
            )
        delay = known_delay - lag
        aligned = _shifted(feedback, delay, frequency)[inner]
    return Alignment(span, aligned, lag + delay, frequency)


def _envelope_lag(sent: Signal, received: Signal) -> int:
    def ripple(signal: Signal) -> np.ndarray:
        envelope = np.abs(signal - signal.mean())
        return envelope - envelope.mean()

    match = correlate(ripple(received), ripple(sent), method="fft")
    lags = np.arange(1 - len(sent), len(received))
    # Of the equal peaks of a repeated signal, take the nearest.
    return int(lags[np.argmax(match * (1 - 0.02 * np.abs(lags) / len(lags)))])


def _overlap(sent: Signal, received_count: int, lag: int) -> slice:
    """Return the part of `sent` that the feedback covers, or the strongest stretch of it."""
    begin, end = max(-lag, 0), min(len(sent), received_count - lag)
    if end - begin < refusals.MIN_SAMPLES - _EDGE:
        raise InputError(
            f"the captures are unrelated, or share fewer than {refusals.MIN_SAMPLES} samples; "
            "capture the same stretch of signal in both"
        )
    if end - begin > _MAX_USED_SAMPLES:
        energy = np.cumsum(np.abs(sent[begin:end]) ** 2)
        begin += int(np.argmax(energy[_MAX_USED_SAMPLES:] - energy[:-_MAX_USED_SAMPLES]))
    return slice(begin, min(end, begin + _MAX_USED_SAMPLES))


def _search(sent: Signal, received: Signal) -> tuple[float, float]:
    """Return a rough delay and frequency, for signals within some samples of each other."""
    sent, received = sent - sent.mean(), received - received.mean()
    size = fft.next_fast_len(4 * len(sent))
    frequency = fft.fftfreq(size)[np.argmax(np.abs(fft.fft(received * sent.conj(), size)))]
    steady = received * np.exp(-2j * np.pi * frequency * np.arange(len(sent)))
    # Several carriers give several peaks, and the highest may lie between samples.
    reach, fineness = 128, 16
    match = correlate(steady, sent, method="fft")[len(sent) - 1 - reach : len(sent) - 1 + reach]
    fine = np.abs(resample(match, fineness * len(match)))
    middle = slice(fineness * reach // 2, -fineness * reach // 2)
    return float(np.argmax(fine[middle]) / fineness - reach / 2), float(frequency)


def _why_unrelated(sent: Signal, received: Signal) -> str:
    mirrored = received.conj()
    if refusals.is_related(sent, _shifted(mirrored, *_search(sent, mirrored))):
        return "the received capture's spectrum is mirrored; swap its I and Q, or negate Q"
    return (
        "the received capture is unrelated to the sent one, or lost in noise; check that both "
        "hold the same stretch of signal at the same sample rate"
    )


def _tapered_spectrum(signal: Signal) -> tuple[Signal, np.ndarray]:
    """Return a spectrum free of the jump between the signal's ends, and its frequencies."""
    ramp = np.sin(np.linspace(0, np.pi / 2, _EDGE // 2)) ** 2
    tapered = signal * np.concatenate([ramp, np.ones(len(signal) - _EDGE), ramp[::-1]])
    size = fft.next_fast_len(len(signal))
    return fft.fft(tapered, size), fft.fftfreq(size)


def _shifted(signal: Signal, delay: float, frequency: float) -> Signal:
    steady = signal * np.exp(-2j * np.pi * frequency * np.arange(len(signal)))
    spectrum, frequencies = _tapered_spectrum(steady)
    return fft.ifft(spectrum * np.exp(2j * np.pi * frequencies * delay))[: len(signal)]


def _derivative(signal: Signal) -> Signal:
    spectrum, frequencies = _tapered_spectrum(signal)
    return fft.ifft(spectrum * 2j * np.pi * frequencies)[: len(signal)]


class _StaticModel:
    """Everything that a memoryless transmitter with I/Q imbalance and leakage makes of a signal."""

    def __init__(self, sent: Signal) -> None:
        sent = sent / np.abs(sent).max()
        power = np.abs(sent) ** 2
        terms = [sent * power**k for k in range(4)]
        terms += [sent.conj(), sent.conj() * power, sent**3, sent**2, power, np.ones(len(sent))]
        self._rows = np.array(terms)
        self._adjoint = self._rows.conj()
        self._inverse = np.linalg.pinv(self._adjoint @ self._rows.T, 1e-12, hermitian=True)

    def closest(self, signal: Signal) -> Signal:
        return self._inverse @ (self._adjoint @ signal) @ self._rows

    def solve_beside(self, directions: list[Signal], residual: Signal) -> np.ndarray:
        """Return the real weights of `directions` that, with the model, best explain `residual`."""
        free = np.array([direction - self.closest(direction) for direction in directions])
        gram, moments = (free.conj() @ free.T).real, (free.conj() @ residual).real
        return np.linalg.lstsq(gram, moments, rcond=None)[0]
