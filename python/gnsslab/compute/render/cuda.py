"""Rendering on the GPU."""

import math
from typing import Any

import cupy
import cupyx
import numpy as np
from numpy.typing import NDArray

from .. import gpu
from .._render import TILE_SAMPLES
from ..backends import CudaBackend, require_cuda
from .plan import Renderer, RenderPlan, Waveforms
from .tables import Layout, lay_out_tables, most_tile_groups
from .tuning import Shape, best_shape, workload

_MAX_BATCH = 36  # also stated in lib/cuda/render.cu
_TAP_BYTES = 8
# While one piece is copied to the host, the next is computed on the other stream.
STREAMS = 2

LAYOUT = Layout(step_samples=1, cache_bytes=1 << 19, interleaved=True)

# Mirrors Job in lib/cuda/render.cu.
JOB = np.dtype(
    [(name, "u8") for name in ("channels", "pulses", "tables", "codes", "overlays")]
    + [("plan_start", "i8"), ("seed", "u8")]
    + [(name, "i4") for name in ("channel_count", "segment_tiles", "batch", "tile_taps")]
    + [("noise_rms", "f4"), ("format", "i4")],
    align=True,
)


class CudaRenderer(Renderer):
    def __init__(
        self, backend: CudaBackend, waveforms: Waveforms, shape: Shape | None = None
    ) -> None:
        self._device = cupy.cuda.Device(backend.device)
        self._shape = shape or best_shape(gpu.card_name(backend.device), workload(waveforms))
        with self._device:
            self._allocate(waveforms)

    def _allocate(self, waveforms: Waveforms) -> None:
        self._kernel = gpu.kernel("render.cu", "render", THREAD_SAMPLES=self._shape.thread_samples)
        self._streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(STREAMS)]
        self._pieces = [cupy.empty(self._shape.piece_samples, np.complex64) for _ in range(STREAMS)]
        self._clipped = [cupy.zeros(1, np.uint64) for _ in range(STREAMS)]
        self._host_clipped = cupyx.zeros_pinned(STREAMS, np.uint64)
        self._plan: RenderPlan | None = None
        self._arrays: dict[str, Any] = {}

        pulses, tables = lay_out_tables(waveforms, LAYOUT)
        tile_taps = most_tile_groups(waveforms, pulses)
        self._most_batch = min(max(self._shape.staged_chips // tile_taps, 1), _MAX_BATCH)
        self._job = np.zeros(1, JOB)
        self._set(seed=waveforms.seed, noise_rms=waveforms.noise_rms)
        self._set(tile_taps=tile_taps)
        self._send(pulses=pulses, tables=tables, codes=waveforms.codes)

    def _set(self, **fields: float) -> None:
        for name, value in fields.items():
            self._job[name] = value

    def _send(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            self._arrays[name] = gpu.upload(array)
            self._job[name] = self._arrays[name].data.ptr
        cupy.cuda.get_current_stream().synchronize()  # our streams do not wait for this one

    def launch(
        self,
        plan: RenderPlan,
        first: int,
        count: int,
        target: Any,
        sample_bytes: int,
        lane: int = 0,
    ) -> Any:
        """Start rendering into device memory, and return the stream that does it."""
        if plan is not self._plan:
            self._send(channels=plan.channels, overlays=plan.overlays)
            channels = plan.channels.shape[1]
            batch = math.ceil(channels / math.ceil(channels / self._most_batch)) if channels else 1
            self._shared_bytes = _TAP_BYTES * batch * int(self._job["tile_taps"][0])
            self._set(
                plan_start=plan.first_sample,
                channel_count=channels,
                batch=batch,
                segment_tiles=plan.segment_samples // TILE_SAMPLES,
            )
            self._plan = plan
        self._job["format"] = sample_bytes
        tiles = (first + count - 1) // TILE_SAMPLES - first // TILE_SAMPLES + 1
        arguments = (self._job, np.int64(first), np.int32(count), target, self._clipped[lane])
        stream = self._streams[lane]
        threads = TILE_SAMPLES // self._shape.thread_samples
        self._kernel((tiles,), (threads,), arguments, shared_mem=self._shared_bytes, stream=stream)
        return stream

    def render(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> int:
        require_cuda()
        sample_bytes, address = out.strides[0], out.ctypes.data
        clipped_before = int(self._host_clipped.sum())
        starts = range(0, len(out), self._shape.piece_samples)
        with self._device:
            try:
                for number, done in enumerate(starts):
                    lane, count = number % STREAMS, min(starts.step, len(out) - done)
                    piece = self._pieces[lane]
                    stream = self.launch(plan, first + done, count, piece, sample_bytes, lane)
                    gpu.download(address + done * sample_bytes, piece, count * sample_bytes, stream)
                    if number >= len(starts) - STREAMS:
                        counter = self._host_clipped.ctypes.data + 8 * lane
                        gpu.download(counter, self._clipped[lane], 8, stream)
            finally:
                for stream in self._streams[: len(starts)]:
                    stream.synchronize()
        return int(self._host_clipped.sum()) - clipped_before
