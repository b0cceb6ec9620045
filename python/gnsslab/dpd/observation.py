"""What one set of aligned captures shows of a transmitter."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from ..compute.predistort.plan import Evaluator
from ..core.errors import InputError
from .amplifiers import fit_amplifier
from .cascade import Cascade, predistorting
from .coefficients import Coefficients, Leaks
from .feedback.transmitter_model import Band
from .fitting import Signal, fit, limited, values_of
from .off_center import OffCenterLeaks, is_off_center
from .scores import INNER, Floats, decibels, energy, gain_between, noise_floor, spectrum
from .shape import Shape, model_shape

# A predistorter raises the peaks, so the model is trusted a little beyond those that it has seen.
_REACH = 1.15
_SATURATING_SLOPE = 0.6  # of output over input, at the peak; below this it is not


class Observation:
    """`gain` is what the feedback would show for the original signal without predistortion.

    It comes from a model fitted to the captures. So the target stays put from one iteration to the
    next, and a loss of output power shows, even if the feedback receiver's gain has changed.
    `output` is the feedback over that gain, and `noise` the part of it that the model misses.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        shape: Shape,
        original: Signal,
        sent: Signal,
        received: Signal,
        band: Band,
        first_leaks: Leaks | None = None,
    ) -> None:
        self.original, self.sent, self._evaluator = original, sent, evaluator
        self.leaks: OffCenterLeaks | None = None
        # The feedback's scale is arbitrary, and the kernels' float32 range is not.
        self.gain = gain_between(sent, received)
        self.output = received / self.gain
        self._reach = _REACH if self._static_curve()[2][-1] > _SATURATING_SLOPE else 1
        stages = fit_amplifier(_forward_shape(shape), sent, self.output, self._reach)
        self._amplifier = Cascade(stages)
        self._peak, polynomial = np.abs(sent).max(), self._amplifier.apply(evaluator, sent)
        products = self._mixing_products(sent)
        inner = products[:, INNER].conj()
        missed = inner @ (self.output - polynomial)[INNER]
        self._mixing = np.linalg.lstsq(inner @ inner.conj().T, missed, rcond=1e-9)[0]
        self._modelled, self._scale = polynomial + self._mixing @ products, 1 + 0j
        within_reach = limited(original, self._peak)
        self._scale = gain_between(within_reach[INNER], self.predict(within_reach)[INNER])
        self.gain *= self._scale
        self.output = self.output / self._scale
        self.noise = self.output - self._modelled / self._scale
        self.noise_floor = noise_floor(self.noise, band)
        self.noise_ratio = self.noise_floor * len(sent) / energy(self.output)
        if is_off_center(original):
            self.leaks = OffCenterLeaks(original, sent, self.output, first_leaks)

    def _mixing_products(self, sent: NDArray[Any]) -> Signal:
        """What an amplifier makes of a modulator's image and leakage, and no APH model holds."""
        sent = limited(sent.astype(complex), self._reach * self._peak) / self._peak
        square = sent * sent
        return np.array([square * sent, square, sent * sent.conj(), np.ones(len(sent))])

    def predict(self, sent: NDArray[Any]) -> Signal:
        """Return the output for another input, with the noise and whatever the model misses."""
        modelled = self._amplifier.apply(self._evaluator, sent)
        change = modelled + self._mixing @ self._mixing_products(sent) - self._modelled
        change /= self._scale
        if self.leaks:
            change = self.leaks.corrected(sent - self.sent, change)
        return self.output + change

    def sent_with(self, predistorter: Coefficients) -> Signal:
        return predistorting(predistorter).apply(self._evaluator, self.original).astype(complex)

    def without_white_noise(self) -> Signal:
        """Return the inner output, with only those bands of `noise` that stand above its floor."""
        noise = self.noise[INNER]
        frequency, density = spectrum(noise, 64)
        is_white = np.interp(fft.fftfreq(len(noise)), frequency, density) < 2 * self.noise_floor
        return self.output[INNER] - fft.ifft(fft.fft(noise) * is_white)

    def safe_limit(self) -> float | None:
        """Return an input just short of where the output stops rising, if the captures reach it."""
        inputs, outputs, slopes = self._static_curve()
        flat = (slopes < 0.15) & (outputs > 0.8 * outputs.max())
        return float(inputs[np.argmax(flat)]) if flat.any() else None

    def _static_curve(self) -> tuple[Floats, Floats, Floats]:
        """Return input amplitudes up to the peak, their outputs, and the slope at each."""
        curve = values_of(fit(model_shape((7, 0), 1), self.sent, self.output))[:-1]
        inputs = np.linspace(0, np.abs(self.sent).max(), 1000)
        outputs = np.abs(inputs * np.polyval(curve[::-1], inputs**2))
        return inputs, outputs, np.gradient(outputs, inputs)


def check_made_by(
    evaluator: Evaluator, previous: Coefficients | None, original: Signal, sent: Signal
) -> None:
    """Refuse a sent signal that did not come from the original through these coefficients."""
    expected = predistorting(previous).apply(evaluator, original) if previous else original
    mismatch_db = decibels(energy((sent - expected)[INNER]) / energy(sent[INNER]))
    if not mismatch_db < (-20 if previous else -6):
        through = " through the previous coefficients" if previous else ""
        raise InputError(
            f"the sent capture is not the original{through}: they differ by {mismatch_db:.0f} "
            "dB; give the predistorter's input and output, from the same sample on"
        )


def _forward_shape(predistorter: Shape) -> Shape:
    """Return a model of the amplifier with as much memory as its predistorter, and some lead."""
    lead = max(branch.lead for branch in predistorter)
    taps = max(len(branch.taps) for branch in predistorter)
    extra = max(2 - lead, 0)
    return model_shape((7, 3), min(max(taps + extra, 5), 64), lead + extra)
