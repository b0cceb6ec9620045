"""Searching on the GPU."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import cupy
import numpy as np
from cupy.cuda import cufft
from numpy.typing import NDArray

from .. import _search, gpu
from ..backends import CpuBackend, CudaBackend, require_cuda
from .correlator import SPECTRA_BYTES, Begun, Correlator, Resampling, Samples
from .grid import ROW_STATS, Grid
from .on_chip import Split, best_split
from .replay import Launcher, Replay

PRODUCT_BYTES = 512 << 20
MOST_HELD_BYTES = 512 << 20  # enough for any baseband
_OUTER_RUN = 8  # transforms for which a block of the outer pass keeps its replica
# These mirror lib/cuda/search*.cu and search_row.h.
_THREADS, _BLOCK_ITEMS, _OUTER_THREADS, _NEARBY_WARPS = 256, 1024, 128, 4
RESAMPLING = np.dtype(
    [(name, "f8") for name in ("period", "carrier_turns", "mean_re", "mean_im", "gain")]
    + [(name, "i8") for name in ("first_sample", "end_sample", "count")]
    + [(name, "i4") for name in ("first_period", "length", "shift", "lags", "is_real")],
    align=True,
)
SHAPE = np.dtype([(name, "i4") for name in ("bins", "blocks", "components", "dopplers", "lone")])
_KEPT_PLANS = 8
_MOST_REPLAYED_SAMPLES = 1 << 18  # beyond which the launches are a small part of a search


@cache
def _stream(device: int) -> Any:
    """CuPy pools memory by stream, so a new one for each search would strand the last one's."""
    return cupy.cuda.Stream(non_blocking=True)


def _tiles(count: int, size: int = _THREADS) -> int:
    return -(-count // size)


def _page_locked(shape: tuple[int, ...], dtype: Any, size: int) -> tuple[NDArray[Any], int]:
    """Return an array of `size` bytes from CuPy's pool, and its address."""
    memory = cupy.cuda.alloc_pinned_memory(size)
    return np.ndarray(shape, dtype, memory), memory.ptr


def _after(event: Any, result: NDArray[Any]) -> NDArray[Any]:
    event.synchronize()
    return result


class CudaCorrelator(Correlator):
    """Our own kernels take the lengths that `best_split` can split. Others go through cuFFT."""

    is_asynchronous = True

    def __init__(self, backend: CudaBackend, grid: Grid, replicas: NDArray[Any]) -> None:
        self._device, self._launch = cupy.cuda.Device(backend.device), Launcher()
        with self._device:
            self._stream = _stream(backend.device)
            self._cut_windows, self._cut_band, self._join_periods, self._mix_blocks = (
                partial(self._launch, gpu.kernel("search_baseband.cu", name))
                for name in ("cut_windows", "cut_band", "join_periods", "mix_blocks")
            )
            self._sum_nearby = {
                lags: gpu.kernel("search_nearby.cu", "sum_nearby", LAGS=lags)
                for lags in (1, _search.NEARBY_LAGS)
            }
            self._budget = min(PRODUCT_BYTES, self._device.mem_info[0] // 8)
            self.use(best_split(grid.bins, self._device.attributes["MaxSharedMemoryPerBlockOptin"]))
        # CuPy's own cache of plans belongs to a thread, and searches move between threads.
        self._plans: dict[tuple[int, int], Any] = {}
        # The last satellites and Doppler bins: their bytes, and each on the device.
        self._lists: tuple[bytes, Any, Any] = (b"", None, None)
        super().__init__(cupy, grid, replicas, CpuBackend())
        with self._on_device():
            self._held_replicas = gpu.to_device(replicas)
            self._spectra_of_replicas = self.replica_spectra(self._held_replicas)

    def use(self, split: Split | None) -> None:
        """Search with that split or, for None, through cuFFT."""
        self.split = split
        self._last_window: tuple[Any, ...] = ()
        self._replay: Replay | None = None
        if split:
            self._outer_pass, self._on_chip = (
                gpu.kernel("search_on_chip.cu", name, **split.macros)
                for name in ("outer_pass", "search_on_chip")
            )
            self._on_chip.max_dynamic_shared_size_bytes = split.shared_bytes
        else:
            self._multiply = gpu.kernel("search.cu", "multiply")
            self._fold = gpu.kernel("search.cu", "fold")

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
        self._launch(plan.fft, rows, rows, direction)

    def _fft(self, rows: Any, inverse: bool = False) -> Any:
        rows = cupy.ascontiguousarray(rows, np.complex64)
        self._transform(rows, cufft.CUFFT_INVERSE if inverse else cufft.CUFFT_FORWARD)
        if inverse:
            rows *= np.float32(1 / rows.shape[-1])
        return rows

    def hold(self, samples: NDArray[Any]) -> Any:
        if not isinstance(samples, np.ndarray) or samples.nbytes > MOST_HELD_BYTES:
            return samples
        with self._on_device():
            return gpu.to_device(samples)

    def fetch(self, array: Any) -> Callable[[], NDArray[Any]]:
        with self._device:
            fetched, address = _page_locked(array.shape, array.dtype, array.nbytes)
            done = cupy.cuda.Event(disable_timing=True)
            self._launch(gpu.download, address, array, array.nbytes, self._stream)
            self._launch(done.record, self._stream)
            return partial(_after, done, fetched)

    def begin(self, samples: Any, job: Resampling) -> Begun:
        """Short windows are replayed, from the second that is like the one before."""
        window = type(samples), len(samples), samples.dtype, job.samp_rate, job.offset_hz
        if window != self._last_window:
            self._last_window, self._replay = window, None
        elif self._replay or self._can_replay(samples, job):
            with self._on_device():
                self._replay = self._replay or self._rehearse(samples, job)
                return self._replay.begin(samples, job)
        return super().begin(samples, job)

    def _can_replay(self, samples: Any, job: Resampling) -> bool:
        """A replay keeps all its arrays, and repeats only what went through the launcher."""
        grid, split = self.grid, self.split
        blocks = grid.substeps * math.ceil(len(samples) / job.samp_rate / grid.period_s)
        return (
            isinstance(samples, np.ndarray)
            and job.moves_samples(grid)
            and len(samples) <= _MOST_REPLAYED_SAMPLES
            and 8 * grid.bins * blocks <= SPECTRA_BYTES
            and bool(split and split.outer == 1)
        )

    def _rehearse(self, samples: NDArray[Any], job: Resampling) -> Replay:
        staged, address = _page_locked(samples.shape, samples.dtype, samples.nbytes)
        staged.fill(0)
        window = cupy.empty(samples.shape, samples.dtype)
        with self._launch.noting() as launches:
            self._launch(gpu.send, window, address, self._stream)
            begun = super().begin(window, job._replace(mean=0, gain=1))
        begun.wait_for_stats()
        return Replay(staged, launches, begun)

    def _resample(self, samples: Any, job: Resampling, periods: range, baseband: Any) -> None:
        grid, rows, length = self.grid, len(periods), job.length(self.grid)
        period, first = grid.period_s * job.samp_rate, 0
        if isinstance(samples, np.ndarray):
            first = max(math.floor((periods.start - 1) * period), 0)
            samples = gpu.to_device(samples[first : math.ceil((periods.stop + 1) * period)])
        numbers = period, job.offset_hz / job.samp_rate, job.mean.real, job.mean.imag, job.gain
        places = first, first + len(samples), len(baseband), periods.start
        sizes = length, job.shift(grid), grid.lags, samples.dtype.kind == "f"
        step = gpu.by_value(np.array([(*numbers, *places, *sizes)], RESAMPLING))
        windows = cupy.empty((rows, length), np.complex64)
        bands = cupy.empty((rows, grid.bins), np.complex64)
        self._cut_windows((_tiles(length), rows), (_THREADS,), (step, samples, windows))
        self._transform(windows, cufft.CUFFT_FORWARD)
        self._cut_band((_tiles(grid.bins), rows), (_THREADS,), (step, windows, bands))
        self._transform(bands, cufft.CUFFT_INVERSE)
        self._join_periods((_tiles(grid.lags), rows), (_THREADS,), (step, bands, baseband))

    def _mixed_blocks(self, baseband: Any, count: int, mixers: Any) -> Any:
        blocks = cupy.empty((len(mixers), count, self.grid.bins), np.complex64)
        arguments = baseband, np.int64(len(baseband)), np.int32(self.grid.lags), mixers, blocks
        self._mix_blocks((_tiles(self.grid.bins), count, len(mixers)), (_THREADS,), arguments)
        return blocks

    def sum_nearby(
        self, baseband: Any, shape: NDArray[Any], cells: NDArray[Any]
    ) -> Callable[[], Samples]:
        if isinstance(baseband, np.ndarray):  # summing takes less than the copy would
            return super().sum_nearby(baseband, shape, cells)
        periods, parts, lags = shape.item()[-3:]
        # The kernel reads and writes the host's memory, which for so little is quicker than copies.
        size = cells.nbytes + 8 * len(cells) * periods * parts * lags
        with self._device:
            both, address = _page_locked((size,), np.uint8, size)
            both[: cells.nbytes] = cells.view(np.uint8)
            places = np.uint64(address), np.uint64(address + cells.nbytes)
            arguments = gpu.by_value(shape), baseband, self._held_replicas, *places
            blocks = _tiles(periods * parts, _NEARBY_WARPS), len(cells)
            self._sum_nearby[lags](blocks, (32 * _NEARBY_WARPS,), arguments, stream=self._stream)
            sums = both[cells.nbytes :].view(np.complex64).reshape(-1, periods, parts, lags)
            return partial(_after, self._stream.record(), sums)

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
        stats = cupy.empty(rows * ROW_STATS.itemsize, np.uint8)
        self._launch(stats.data.memset_async, 0, stats.nbytes, self._stream)
        if not (split := self.split):
            self._through_cufft(shape, rows, inputs, stats)
        elif split.outer > 1:
            self._in_two_kernels(split, shape, rows, inputs, stats)
        else:
            arguments = gpu.by_value(shape), np.int32(0), *inputs, stats
            shared = split.shared_bytes
            self._launch(self._on_chip, (rows,), (split.threads,), arguments, shared_mem=shared)
        wait = self.fetch(stats)
        return lambda: wait().view(ROW_STATS).reshape(len(satellites), -1)

    def _batches(self, shape: Any, rows: int) -> Iterator[tuple[np.int32, int, int, Any]]:
        """Yield each one's first row, its rows and transforms, and room for their products."""
        bins, blocks, components, *_ = shape.item()
        transforms = blocks * components
        # Equal batches need only one plan of cuFFT's. The last may transform a few stale rows.
        batch = _tiles(rows, _tiles(rows, max(self._budget // (8 * transforms * bins), 1)))
        products = cupy.empty((batch * transforms, bins), np.complex64)
        for first in range(0, rows, batch):
            count = min(batch, rows - first)
            yield np.int32(first), count, count * transforms, products

    def _in_two_kernels(
        self, split: Split, shape: Any, rows: int, inputs: tuple[Any, ...], stats: Any
    ) -> None:
        tiles, shared = _tiles(self.grid.bins // split.outer, _OUTER_THREADS), split.shared_bytes
        plain = gpu.by_value(shape)
        for first, count, transforms, products in self._batches(shape, rows):
            runs = np.int32(transforms), np.int32(_OUTER_RUN)
            blocks = tiles, _tiles(transforms, _OUTER_RUN)
            self._outer_pass(blocks, (_OUTER_THREADS,), (plain, first, *runs, *inputs, products))
            arguments = plain, first, products, *inputs[1:], stats
            self._on_chip((count * split.outer,), (split.threads,), arguments, shared_mem=shared)

    def _through_cufft(self, shape: Any, rows: int, inputs: tuple[Any, ...], stats: Any) -> None:
        tiles = _tiles(self.grid.bins, _BLOCK_ITEMS)
        for first, count, transforms, products in self._batches(shape, rows):
            self._multiply((transforms, tiles), (_THREADS,), (shape, first, *inputs, products))
            self._transform(products, cufft.CUFFT_INVERSE)
            self._fold((count, _tiles(tiles, 2)), (_THREADS,), (shape, first, products, stats))
