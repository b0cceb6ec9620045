"""Memory polynomials on the CPU."""

from .. import _predistort
from ..backends import CpuBackend
from .plan import Evaluator, Plan, Samples


class CpuEvaluator(Evaluator):
    def __init__(self, backend: CpuBackend) -> None:
        self._backend = backend

    def evaluate(self, plan: Plan, samples: Samples, first: int, out: Samples) -> int:
        return _predistort.predistort(
            plan.model, plan.groups, samples, first, out, self._backend.lanes, self._backend.threads
        )
