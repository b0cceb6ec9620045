"""Memory polynomials in series: one for a predistorter, several for an amplifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute.predistort.plan import Evaluator, Plan, Samples
from .coefficients import Coefficients


class Cascade:
    """Output n belongs to input n. It also depends on `past` earlier and `future` later inputs."""

    def __init__(self, stages: Sequence[Coefficients]) -> None:
        self._plans = [Plan(s.branches, s.constant, s.limit, s.envelope_limit) for s in stages]
        self.past = sum(plan.past for plan in self._plans)
        self.future = sum(plan.future for plan in self._plans)

    def apply_into(self, evaluator: Evaluator, samples: Samples, first: int, out: Samples) -> int:
        """Fill `out` with the outputs for `samples[first:]`, and return how many were limited.

        The input is taken as zero beyond either end of `samples`.
        """
        limited, past, future = 0, self.past, self.future
        for plan in self._plans[:-1]:
            past, future = past - plan.past, future - plan.future
            begin, end = max(first - past, 0), min(first + len(out) + future, len(samples))
            between = np.empty(end - begin, np.complex64)
            limited += evaluator.evaluate(plan, samples, begin, between)
            samples, first = between, first - begin
        return limited + evaluator.evaluate(self._plans[-1], samples, first, out)

    def apply(self, evaluator: Evaluator, samples: NDArray[Any]) -> Samples:
        """Return the output for a whole signal."""
        out = np.empty(len(samples), np.complex64)
        self.apply_into(evaluator, np.ascontiguousarray(samples, np.complex64), 0, out)
        return out
