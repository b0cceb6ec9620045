"""Correlation with many codes at every lag and Doppler frequency."""

from typing import Any

from numpy.typing import NDArray

from ..backends import Backend, CpuBackend
from .correlator import Correlator
from .cpu import CpuCorrelator
from .grid import Grid


def make_correlator(backend: Backend, grid: Grid, replicas: NDArray[Any]) -> Correlator:
    if isinstance(backend, CpuBackend):
        return CpuCorrelator(backend, grid, replicas)
    from .cuda import CudaCorrelator

    return CudaCorrelator(backend, grid, replicas)
