"""What one set of aligned captures shows of a transmitter."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute.predistort.plan import Evaluator
from ..core.errors import InputError
from .amplifiers import fit_amplifier
from .cascade import Cascade
from .coefficients import Coefficients
from .fitting import Signal, fit, values_of
from .scores import INNER, Scorer, decibels, energy, gain_between
from .shape import Shape, model_shape


def limited(signal: Signal, limit: float | None) -> Signal:
    return signal / np.maximum(np.abs(signal) / limit, 1) if limit else signal


class Observation:
    """`gain` is what the feedback would show for the original signal without predistortion.

    It comes from a model fitted to the captures. So the target stays put from one iteration to the
    next, and a loss of output power shows, even if the feedback receiver's gain has changed.
    `output` is the feedback over that gain.
    """

    def __init__(
        self, evaluator: Evaluator, shape: Shape, original: Signal, sent: Signal, received: Signal
    ) -> None:
        self.original, self.sent, self._evaluator = original, sent, evaluator
        # The feedback's scale is arbitrary, and the kernels' float32 range is not.
        self.gain = gain_between(sent, received)
        self.output = received / self.gain
        self._amplifier = Cascade(fit_amplifier(_forward_shape(shape), sent, self.output))
        self._modelled, self._scale = self._amplifier.apply(evaluator, sent), 1 + 0j
        within_reach = limited(original, np.abs(sent).max())
        self._scale = gain_between(within_reach[INNER], self.predict(within_reach)[INNER])
        self.gain *= self._scale
        self.output = self.output / self._scale

    def predict(self, sent: NDArray[Any]) -> Signal:
        """Return the output for another input, with the noise and whatever the model misses."""
        change = self._amplifier.apply(self._evaluator, sent) - self._modelled
        return self.output + change / self._scale

    def scorer(self, limit: float | None) -> Scorer:
        """The power that a limit must cost is not counted as lost."""
        wanted_gain = abs(gain_between(self.original, limited(self.original, limit)))
        return Scorer(self.original, wanted_gain)

    def safe_limit(self) -> float | None:
        """Return an input just short of where the output stops rising, if the captures reach it."""
        curve = values_of(fit(model_shape((7, 0), 1), self.sent, self.output))[:-1]
        inputs = np.linspace(0, np.abs(self.sent).max(), 1000)
        outputs = np.abs(inputs * np.polyval(curve[::-1], inputs**2))
        flat = (np.gradient(outputs, inputs) < 0.15) & (outputs > 0.8 * outputs.max())
        return float(inputs[np.argmax(flat)]) if flat.any() else None

    def check_made_by(self, previous: Coefficients | None) -> None:
        """Refuse a sent signal that did not come from the original through these coefficients."""
        expected = self.original
        if previous:
            expected = Cascade([previous]).apply(self._evaluator, expected).astype(complex)
        mismatch_db = decibels(energy((self.sent - expected)[INNER]) / energy(self.sent[INNER]))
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
    return model_shape((7, 3), min(taps + extra, 64), lead + extra)
