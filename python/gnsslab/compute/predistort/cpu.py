"""Memory polynomials on the CPU."""

from collections.abc import Sequence

import numpy as np

from .. import _predistort
from ..backends import CpuBackend
from .plan import Evaluator, Plan, Samples, needed_spans


class CpuEvaluator(Evaluator):
    def __init__(self, backend: CpuBackend) -> None:
        self._backend = backend

    def evaluate(self, plans: Sequence[Plan], samples: Samples, first: int, out: Samples) -> int:
        spans = needed_spans(plans[1:], range(first, first + len(out)), range(len(samples)))
        limited, origin, backend = 0, 0, self._backend
        for plan, span in zip(plans, spans, strict=True):
            target = out if span is spans[-1] else np.empty(len(span), np.complex64)
            limited += _predistort.predistort(
                plan.model,
                plan.groups,
                samples,
                span.start - origin,
                target,
                backend.lanes,
                backend.threads,
            )
            samples, origin = target, span.start
        return limited
