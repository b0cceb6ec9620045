"""Searching on the GPU."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import cupy
import numpy as np
from cupy.cuda import cufft
from numpy.typing import NDArray

from .. import gpu
from ..backends import CudaBackend, require_cuda
from .correlator import Correlator
from .grid import ROW_STATS, Grid
from .on_chip import best_split

PRODUCT_BYTES = 512 << 20
# These mirror search.cu and search_row.h.
_THREADS, _BLOCK_ITEMS = 256, 1024
SHAPE = np.dtype([(name, "i4") for name in ("bins", "blocks", "components", "dopplers", "lone")])
_KEPT_PLANS = 8


@cache
def _stream(device: int) -> Any:
    """CuPy pools memory by stream, so a new one for each search would strand the last one's."""
    return cupy.cuda.Stream(non_blocking=True)


class CudaCorrelator(Correlator):
    """A transform that fits in shared memory takes one kernel. Others go through cuFFT."""

    def __init__(self, backend: CudaBackend, grid: Grid, replicas: NDArray[Any]) -> None:
        self._device = cupy.cuda.Device(backend.device)
        with self._device:
            self._stream = _stream(backend.device)
            self._multiply = gpu.kernel("search.cu", "multiply")
            self._fold = gpu.kernel("search.cu", "fold")
            self._budget = min(PRODUCT_BYTES, self._device.mem_info[0] // 8)
            shared_bytes = self._device.attributes["MaxSharedMemoryPerBlockOptin"]
            self.split = best_split(grid.bins, shared_bytes)
            if self.split:
                self._on_chip = gpu.kernel(
                    "search_on_chip.cu", "search_on_chip", **self.split.macros
                )
                self._on_chip.max_dynamic_shared_size_bytes = self.split.shared_bytes(grid.bins)
        # CuPy's own cache of plans belongs to a thread, and searches move between threads.
        self._plans: dict[tuple[int, int], Any] = {}
        self._lists: tuple[bytes, Any, Any] = (
            b"",
            None,
            None,
        )  # the last satellites and Doppler bins
        super().__init__(cupy, grid)
        with self._on_device():
            self._spectra_of_replicas = self.replica_spectra(replicas)

    @contextmanager
    def _on_device(self) -> Iterator[None]:
        require_cuda()
        with self._device, self._stream:
            yield

    def _transform(self, rows: Any, direction: int) -> None:
        key = (rows.shape[-1], rows.size // rows.shape[-1])
        plan = self._plans.pop(key, None) or cufft.Plan1d(key[0], cufft.CUFFT_C2C, key[1])
        self._plans[key] = plan
        if len(self._plans) > _KEPT_PLANS:
            self._stream.synchronize()
            del self._plans[next(iter(self._plans))]
        plan.fft(rows, rows, direction)

    def _fft(self, rows: Any, inverse: bool = False) -> Any:
        rows = cupy.ascontiguousarray(rows, np.complex64)
        self._transform(rows, cufft.CUFFT_INVERSE if inverse else cufft.CUFFT_FORWARD)
        if inverse:
            rows *= np.float32(1 / rows.shape[-1])
        return rows

    def _to_device(self, array: NDArray[Any]) -> Any:
        return gpu.to_device(array)

    def _to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())

    def _replica(self, satellite: int) -> Any:
        return self._spectra_of_replicas[satellite]

    def _rows(
        self, spectra: Any, dopplers: NDArray[Any], satellites: NDArray[np.int32], lone: bool
    ) -> Callable[[], NDArray[Any]]:
        _, blocks, bins = spectra.shape
        replicas = self._spectra_of_replicas
        shape = np.array([(bins, blocks, replicas.shape[1], len(dopplers), lone)], SHAPE)
        wanted = satellites.tobytes() + dopplers.tobytes()
        if wanted != self._lists[0]:
            self._lists = (wanted, gpu.to_device(satellites), gpu.upload(dopplers))
        inputs, rows = (spectra, replicas, *self._lists[1:]), len(satellites) * len(dopplers)
        stats = cupy.zeros(rows * ROW_STATS.itemsize, np.uint8)
        if split := self.split:
            shared = split.shared_bytes(bins)
            self._on_chip((rows,), (split.threads,), (shape, *inputs, stats), shared_mem=shared)
        else:
            self._through_cufft(shape, rows, inputs, stats)
        return lambda: self._to_host(stats).view(ROW_STATS).reshape(len(satellites), -1)

    def _through_cufft(self, shape: Any, rows: int, inputs: tuple[Any, ...], stats: Any) -> None:
        bins, blocks, components, *_ = shape.item()
        transforms, tiles = blocks * components, math.ceil(bins / _BLOCK_ITEMS)
        # Equal batches need only one plan. The last may transform a few stale rows.
        batches = math.ceil(rows / max(self._budget // (8 * transforms * bins), 1))
        batch = math.ceil(rows / batches)
        products = cupy.empty((batch * transforms, bins), np.complex64)
        for first in range(0, rows, batch):
            count, place = min(batch, rows - first), (shape, np.int32(first))
            self._multiply((count * transforms, tiles), (_THREADS,), (*place, *inputs, products))
            self._transform(products, cufft.CUFFT_INVERSE)
            self._fold((count, math.ceil(tiles / 2)), (_THREADS,), (*place, products, stats))
