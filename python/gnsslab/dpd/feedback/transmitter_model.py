"""A small model of any transmitter: what it cannot explain is the feedback path's doing."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from ..fitting import Signal

Band = tuple[float, float]  # in cycles a sent sample
WHOLE_BAND = (-0.5, 0.5)
STATIC_TERMS = 10


def transmitter_terms(sent: Signal, memory: bool) -> Signal:
    """Return a row for each term. The first `STATIC_TERMS` have no memory."""
    sent = sent / np.abs(sent).max()
    power = sent.real**2 + sent.imag**2
    cubic, image, square = sent * power, sent.conj(), sent * sent
    terms = [sent, cubic, cubic * power, cubic * power**2, image, image * power]
    terms += [square * sent, square, power, np.ones(len(sent))]
    if memory:
        padded = np.pad(sent, 2, "reflect", reflect_type="odd")
        steps = [padded[k : k + len(sent)] - sent for k in (1, 3, 0, 4)]
        terms += [*steps, *(step.conj() for step in steps[:2])]
        terms += [term for step in steps[:2] for term in (step * power, step.conj() * square)]
    return np.array(terms)


def within(band: Band, count: int) -> NDArray[np.bool_]:
    """Return which bins of an FFT lie in a band."""
    frequency = fft.fftfreq(count)
    return (frequency >= band[0]) & (frequency <= band[1])


class TransmitterModel:
    """Everything that the terms can make, as a receiver of that band sees it."""

    def __init__(self, sent: Signal, band: Band, memory: bool = False) -> None:
        self._rows = transmitter_terms(sent, memory)
        if band != WHOLE_BAND:
            size = fft.next_fast_len(len(sent))
            self._rows = fft.ifft(fft.fft(self._rows, size) * within(band, size))[:, : len(sent)]
        self._adjoint = self._rows.conj()
        self._gram = self._adjoint @ self._rows.T

    def closest(self, signals: Signal, terms: int | None = None) -> Signal:
        """Take a signal, or one in each row, and use only so many of the terms."""
        inverse = np.linalg.pinv(self._gram[:terms, :terms], 1e-12, hermitian=True)
        return (inverse @ (self._adjoint[:terms] @ signals.T)).T @ self._rows[:terms]

    def solve_beside(
        self, directions: list[Signal], signal: Signal, terms: int | None = None
    ) -> NDArray[np.float64]:
        """Return the real weights of `directions` that, with the model, best explain `signal`."""
        free = np.array(directions)
        free -= self.closest(free, terms)
        adjoint = free.conj()
        return np.linalg.lstsq((adjoint @ free.T).real, (adjoint @ signal).real, rcond=None)[0]
