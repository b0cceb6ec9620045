"""The search for sync heads on the GPU, in plain array operations."""

from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from .. import gpu
from ..backends import CudaBackend, require_cuda
from .head_search import HeadGrid, HeadSearch, Peaks


class CudaHeadSearch(HeadSearch):
    def __init__(self, backend: CudaBackend, grid: HeadGrid, heads: NDArray[Any]) -> None:
        self._device = cupy.cuda.Device(backend.device)
        with self._device:
            super().__init__(grid, heads, cupy, cupy.fft)

    def search(self, samples: NDArray[np.complex64]) -> Peaks:
        require_cuda()
        with self._device:
            return super().search(samples)

    def _to_device(self, array: NDArray[Any]) -> Any:
        return gpu.to_device(array)

    def _to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())
