"""Rendering on the GPU."""

import math
from typing import Any, NamedTuple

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


class _Lane:
    """A stream, with its own samples on the device and its own count of those that clipped."""

    def __init__(self, size: int) -> None:
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.samples = cupy.empty(size, np.uint8)
        self.clipped = cupy.zeros(1, np.uint64)
        self._host_clipped, self._counted = cupyx.zeros_pinned(1, np.uint64), 0
        self._host_address = self._host_clipped.ctypes.data

    def reserve(self, size: int) -> None:
        """Call this only while the stream is idle, or with no more than before."""
        if self.samples.size < size:
            self.samples = cupy.empty(size, np.uint8)

    def send_count(self) -> None:
        gpu.download(self._host_address, self.clipped, 8, self.stream)

    def wait(self) -> int:
        """Return how many have clipped since the last wait."""
        self.stream.synchronize()
        before, self._counted = self._counted, int(self._host_clipped[0])
        return self._counted - before


class _Started(NamedTuple):
    lane: _Lane
    plan: RenderPlan
    first: int
    samples: int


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
        self._lanes = [_Lane(8 * self._shape.piece_samples) for _ in range(STREAMS)]
        self._spare_lanes = [_Lane(0) for _ in range(STREAMS)]
        self._started: list[_Started] = []
        self._plan: RenderPlan | None = None
        self._arrays: dict[str, Any] = {}

        pulses, tables = lay_out_tables(waveforms, LAYOUT)
        tile_taps = most_tile_groups(waveforms, pulses)
        self._most_batch = min(max(self._shape.staged_chips // tile_taps, 1), _MAX_BATCH)
        self._job = np.zeros(1, JOB)
        self._job_bytes = gpu.by_value(self._job)
        self._set(seed=waveforms.seed, noise_rms=waveforms.noise_rms)
        self._set(tile_taps=tile_taps)
        self._send(pulses=pulses, tables=tables, codes=np.pad(waveforms.codes, (0, 12)))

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
        lane: _Lane | None = None,
    ) -> Any:
        """Start rendering into device memory, and return the stream that does it."""
        if plan is not self._plan:
            self.finish()  # they read the arrays that are about to go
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
        lane = lane or self._lanes[0]
        arguments = (self._job_bytes, np.int64(first), np.int32(count), target, lane.clipped)
        stream = lane.stream
        threads = TILE_SAMPLES // self._shape.thread_samples
        self._kernel((tiles,), (threads,), arguments, shared_mem=self._shared_bytes, stream=stream)
        return stream

    def _deliver(
        self, plan: RenderPlan, first: int, out: NDArray[Any], lane: _Lane, is_last: bool = True
    ) -> None:
        lane.reserve(out.nbytes)
        self.launch(plan, first, len(out), lane.samples, out.strides[0], lane)
        if is_last:
            lane.send_count()  # after the samples, it would wait for the other lane's as well
        gpu.download(out.ctypes.data, lane.samples, out.nbytes, lane.stream)

    def start(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> bool:
        if not self._spare_lanes:
            return False
        lane = self._spare_lanes.pop()
        with self._device:
            self._deliver(plan, first, out, lane)
        self._started.append(_Started(lane, plan, first, len(out)))
        return True

    def finish(self) -> None:
        while self._started:
            self._collect(self._started[0])

    def _collect(self, started: _Started) -> int:
        self._started.remove(started)
        self._spare_lanes.append(started.lane)
        return started.lane.wait()

    def render(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> int:
        require_cuda()
        done = clipped = 0
        for started in self._started.copy():
            if started.first < first + len(out):
                its_clipped = self._collect(started)
                if started.plan is plan and started.first == first and started.samples <= len(out):
                    done, clipped = started.samples, its_clipped
        if done == len(out):
            return clipped
        return clipped + self._render_in_pieces(plan, first + done, out[done:])

    def _render_in_pieces(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> int:
        starts = range(0, len(out), self._shape.piece_samples)
        with self._device:
            try:
                for number, done in enumerate(starts):
                    lane, piece = self._lanes[number % STREAMS], out[done : done + starts.step]
                    self._deliver(plan, first + done, piece, lane, number >= len(starts) - STREAMS)
            finally:
                clipped = sum(lane.wait() for lane in self._lanes[: len(starts)])
        return clipped
