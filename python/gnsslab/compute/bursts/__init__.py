"""The burst receiver's search for sync heads, and its despreading."""

from typing import Any

from numpy.typing import NDArray

from ..backends import Backend, CpuBackend
from .cpu import CpuHeadSearch
from .head_search import HeadGrid, HeadSearch


def make_head_search(backend: Backend, grid: HeadGrid, heads: NDArray[Any]) -> HeadSearch:
    if isinstance(backend, CpuBackend):
        return CpuHeadSearch(backend, grid, heads)
    from .cuda import CudaHeadSearch

    return CudaHeadSearch(backend, grid, heads)
