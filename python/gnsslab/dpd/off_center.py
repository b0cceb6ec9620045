"""Image and LO leakage that fall beside the signal, as they do for an off-centre carrier.

No single capture shows the transmitter's gain there: a correction and the fault that it cancels
have the same waveform. The difference between two captures does.
"""

import numpy as np

from .coefficients import Leaks
from .fitting import Signal
from .scores import INNER, gain_between, spectrum


class OffCenterLeaks:
    """`first` is what the first capture showed, and is this one's if there was none."""

    def __init__(self, original: Signal, sent: Signal, output: Signal, first: Leaks | None) -> None:
        image, power = original.conj(), np.abs(original) ** 2
        slope = np.gradient(image)
        self._terms = np.array(
            [np.ones(len(image)), image, slope, np.gradient(slope), image * power / power.max()]
        )
        self._adjoint = self._terms[:, INNER].conj()
        self._inverse = np.linalg.pinv(self._adjoint @ self._terms[:, INNER].T, 1e-12)
        self._original = original
        now = (*self._levels(sent), *self._levels(output))
        self.first = first or Leaks(*now)
        moved = np.subtract(now, self.first)
        gains = [_plausible(out, into) for into, out in zip(moved[:2], moved[2:], strict=True)]
        self._gains = np.repeat(gains, [1, len(self._terms) - 1])

    def _levels(self, signal: Signal) -> tuple[complex, complex]:
        original = self._original[INNER]
        rest = signal[INNER] - gain_between(original, signal[INNER]) * original
        return complex(rest.mean()), gain_between(original.conj(), rest)

    def _weights(self, signal: Signal) -> Signal:
        return self._inverse @ (self._adjoint @ signal[INNER])

    def cancelled(self, sent: Signal, output: Signal) -> tuple[Signal, Signal]:
        """Return the input that would leave no such leaks, and its output."""
        weights = self._weights(output - self._original)
        return sent - weights / self._gains @ self._terms, output - weights @ self._terms

    def corrected(self, input_change: Signal, output_change: Signal) -> Signal:
        """Return a modelled change of the output, with the measured gains for these leaks."""
        wrong = self._weights(output_change) - self._gains * self._weights(input_change)
        return output_change - wrong @ self._terms


def is_off_center(original: Signal) -> bool:
    density = spectrum(original)[1][1:]
    return bool(np.minimum(density, density[::-1]).sum() < 0.01 * density.sum())


def _plausible(output_change: complex, input_change: complex) -> complex:
    gain = output_change / input_change if abs(input_change) > 1e-9 else 1
    return gain if 0.3 < abs(gain) < 3 else 1
