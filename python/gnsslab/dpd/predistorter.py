"""The predistorter, on arrays."""

import numpy as np
from numpy.typing import ArrayLike

from ..compute.backends import select_backend
from ..compute.predistort import make_evaluator
from ..compute.predistort.plan import Samples
from ..core.settings import takes
from .captures import as_complex
from .cascade import predistorting
from .settings import PredistorterSettings
from .suitability import active_rms, check_level

_TELLING_SAMPLES = 256  # fewer may all be a peak


class Predistorter:
    """Applies coefficients to arrays.

    Output n belongs to input n, with lead taps too: they add `latency_samples` of waiting, and no
    shift. `limited_samples` counts the outputs that the limiter has held down. Coefficients
    of another `samp_rate` or `center_freq`, or a signal on another scale, raise InputError.
    """

    @takes(PredistorterSettings)
    def __init__(self, settings: PredistorterSettings) -> None:
        self._model = settings.coefficients
        self._cascade = predistorting(self._model)
        self._evaluator = make_evaluator(select_backend(settings.backend, settings.threads))
        self.latency_samples = self._cascade.future
        self.limited_samples = 0
        self._kept = np.empty(0, np.complex64)  # inputs that later outputs depend on
        self._has_begun = False
        self._waiting = 0  # the last of them, whose own outputs are still to come

    def process(self, samples: ArrayLike, *, more: bool = False) -> Samples:
        """Return the predistorted signal, as complex64. Silence is assumed before and after it.

        For a signal in pieces, give `more=True` with all but the last. The outputs then join into
        the same samples, though `latency_samples` of them come one call late.
        """
        window = np.ascontiguousarray(as_complex("the signal", samples), np.complex64)
        is_whole = not more and not self._has_begun
        if self._model.rms and (is_whole or len(window) >= _TELLING_SAMPLES):
            check_level(self._model, active_rms(window, 4096), is_whole)
        self._has_begun = more
        if len(self._kept):
            window = np.concatenate([self._kept, window])
        first = len(self._kept) - self._waiting
        end = max(len(window) - self.latency_samples, first) if more else len(window)
        out = np.empty(end - first, np.complex64)
        self.limited_samples += self._cascade.apply_into(self._evaluator, window, first, out)
        self._kept = window[max(end - self._cascade.past, 0) if more else end :].copy()
        self._waiting = len(window) - end
        return out
