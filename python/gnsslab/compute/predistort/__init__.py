"""Memory polynomials on streams of samples: predistorters, and models of amplifiers."""

from ..backends import Backend, CpuBackend
from .cpu import CpuEvaluator
from .plan import Evaluator


def make_evaluator(backend: Backend) -> Evaluator:
    if isinstance(backend, CpuBackend):
        return CpuEvaluator(backend)
    from .cuda import CudaEvaluator

    return CudaEvaluator(backend)
