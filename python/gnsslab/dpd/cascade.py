"""Memory polynomials in series: one for a predistorter, several for an amplifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute.predistort.plan import Evaluator, Plan, Samples
from .coefficients import Coefficients
from .suitability import active_rms

FULL_SCALE = 1.0
_LOUDEST_RMS = 0.7  # of a signal with peaks, if it is meant to fit within full scale


class Cascade:
    """Output n belongs to input n. It also depends on `past` earlier and `future` later inputs."""

    def __init__(self, stages: Sequence[Coefficients]) -> None:
        self.stages = stages
        self._plans = [Plan(s.branches, s.constant, s.limit, s.envelope_limit) for s in stages]
        self.past = sum(plan.past for plan in self._plans)
        self.future = sum(plan.future for plan in self._plans)

    def apply_into(self, evaluator: Evaluator, samples: Samples, first: int, out: Samples) -> int:
        """Fill `out` with the outputs for `samples[first:]`, and return how many were limited.

        The input is taken as zero beyond either end of `samples`.
        """
        return evaluator.evaluate(self._plans, samples, first, out)

    def apply(self, evaluator: Evaluator, samples: NDArray[Any]) -> Samples:
        """Return the output for a whole signal."""
        out = np.empty(len(samples), np.complex64)
        self.apply_into(evaluator, np.ascontiguousarray(samples, np.complex64), 0, out)
        return out


def predistorting(model: Coefficients) -> Cascade:
    """Return the cascade of a predistorter, which keeps a signal within full scale."""
    limit = _largest_output(model)
    if limit == model.limit or (model.rms or np.inf) <= _LOUDEST_RMS:
        return Cascade([replace(model, limit=limit)])
    return _EitherScale(model)


def limit_for(model: Coefficients, samples: NDArray[Any]) -> float | None:
    return model.limit if _is_beyond_full_scale(samples) else _largest_output(model)


def _largest_output(model: Coefficients) -> float | None:
    """Return the limit in force for a signal within full scale."""
    is_in_counts = (model.rms or 0) > 10 or abs(model.constant) >= FULL_SCALE
    if is_in_counts or model.passes_through:
        return model.limit
    return min(model.limit or FULL_SCALE, FULL_SCALE)


class _EitherScale(Cascade):
    """For coefficients that do not show their scale. A signal far beyond full scale has another."""

    def __init__(self, model: Coefficients) -> None:
        super().__init__([replace(model, limit=FULL_SCALE)])
        self._as_stored = Cascade([model])

    def apply_into(self, evaluator: Evaluator, samples: Samples, first: int, out: Samples) -> int:
        limited = super().apply_into(evaluator, samples, first, out)
        if limited and _is_beyond_full_scale(samples):
            return self._as_stored.apply_into(evaluator, samples, first, out)
        return limited


def _is_beyond_full_scale(samples: NDArray[Any]) -> bool:
    return active_rms(samples) > _LOUDEST_RMS and np.abs(samples).max() > FULL_SCALE
