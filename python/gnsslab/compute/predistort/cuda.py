"""Memory polynomials on the GPU."""

from typing import Any
from weakref import WeakKeyDictionary

import cupy
import cupyx
import numpy as np
from cupy.cuda import runtime
from numpy.typing import NDArray

from .. import gpu
from ..backends import CudaBackend, require_cuda
from .plan import Evaluator, Plan, Samples

# These two are also stated in lib/cuda/predistort.cu.
_THREADS = 32
_TILE_SAMPLES = 11 * _THREADS
# Room either side of a piece for the inputs that its ends reach. It keeps the piece aligned.
_MARGIN = 128
_SAMPLE_BYTES = 8
# While one piece is computed, the next is copied in and the last is copied out.
PIECE_SAMPLES = 1 << 19
STREAMS = 3


class _Lane:
    """A stream, and the device memory that only it uses."""

    def __init__(self) -> None:
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.staged = cupy.empty(PIECE_SAMPLES + 2 * _MARGIN, np.complex64)
        self.input = self.staged[_MARGIN:]
        self.output = cupy.empty(PIECE_SAMPLES, np.complex64)
        self.limited = cupy.zeros(1, np.uint64)


class CudaEvaluator(Evaluator):
    def __init__(self, backend: CudaBackend) -> None:
        self._device = cupy.cuda.Device(backend.device)
        self._uploaded: WeakKeyDictionary[Plan, tuple[NDArray[Any], Any]] = WeakKeyDictionary()
        with self._device:
            self._kernel = gpu.kernel("predistort.cu", "predistort")
            self._lanes = [_Lane() for _ in range(STREAMS)]
            self._host_limited = cupyx.zeros_pinned(STREAMS, np.uint64)

    def _model(self, plan: Plan) -> NDArray[Any]:
        if plan not in self._uploaded:
            model, groups = plan.model.copy(), gpu.upload(plan.groups)
            model["groups"] = groups.data.ptr
            cupy.cuda.get_current_stream().synchronize()  # our streams do not wait for this one
            self._uploaded[plan] = model, groups
        return self._uploaded[plan][0]

    def launch(self, plan: Plan, source: Any, valid: range, target: Any, lane: int = 0) -> Any:
        """Start filling `target` from `source`, both on the device, and return the stream.

        `valid` holds the indices of `source` that may be read, negative ones included.
        """
        model, own, count = self._model(plan), self._lanes[lane], len(target)
        extent = (np.int32(valid.start), np.int32(valid.stop), np.int32(count))
        arguments = (model, source, *extent, target, own.limited)
        self._kernel((-(-count // _TILE_SAMPLES),), (_THREADS,), arguments, stream=own.stream)
        return own.stream

    def evaluate(self, plan: Plan, samples: Samples, first: int, out: Samples) -> int:
        require_cuda()
        if first < 0 or first + len(out) > len(samples):
            raise ValueError("the samples asked for lie outside the input")
        limited_before = int(self._host_limited.sum())
        starts = range(0, len(out), PIECE_SAMPLES)
        source, target = samples.ctypes.data, out.ctypes.data
        with self._device:
            try:
                for number, done in enumerate(starts):
                    index, count = number % STREAMS, min(PIECE_SAMPLES, len(out) - done)
                    lane, start = self._lanes[index], first + done
                    valid = range(
                        -min(plan.past, start), min(count + plan.future, len(samples) - start)
                    )
                    _copy_in(lane, source + start * _SAMPLE_BYTES, valid)
                    piece = lane.output if count == PIECE_SAMPLES else lane.output[:count]
                    stream = self.launch(plan, lane.input, valid, piece, index)
                    gpu.download(target + done * _SAMPLE_BYTES, piece, piece.nbytes, stream)
                    if plan.limit and number >= len(starts) - STREAMS:
                        counter = self._host_limited.ctypes.data + 8 * index
                        gpu.download(counter, lane.limited, 8, stream)
            finally:
                for lane in self._lanes[: len(starts)]:
                    lane.stream.synchronize()
        return int(self._host_limited.sum()) - limited_before


def _copy_in(lane: _Lane, address: int, valid: range) -> None:
    offset, size = valid.start * _SAMPLE_BYTES, len(valid) * _SAMPLE_BYTES
    target, direction = lane.input.data.ptr + offset, runtime.memcpyHostToDevice
    runtime.memcpyAsync(target, address + offset, size, direction, lane.stream.ptr)
