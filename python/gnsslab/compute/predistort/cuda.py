"""Memory polynomials on the GPU."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import cupy
import cupyx
import numpy as np
from cupy.cuda import runtime
from numpy.typing import NDArray

from .. import gpu
from ..backends import CudaBackend, require_cuda
from .plan import Evaluator, Plan, Samples, needed_spans

# These two are also stated in lib/cuda/predistort.cu.
_THREADS = 32
_TILE_SAMPLES = 11 * _THREADS
# Room either side of a piece for the inputs that its ends reach. It keeps the piece aligned.
_MARGIN = 256
_SAMPLE_BYTES = 8
# While one piece is computed, the next is copied in and the last is copied out.
PIECE_SAMPLES = 1 << 19
STREAMS = 3


class _Lane:
    """A stream, and the device memory that only it uses."""

    def __init__(self) -> None:
        self.stream = cupy.cuda.Stream(non_blocking=True)
        # The plans of a series read one of these and write the other, in turns.
        self._pieces = cupy.empty((2, PIECE_SAMPLES + 2 * _MARGIN), np.complex64)
        self.origins = [piece[_MARGIN:].data.ptr for piece in self._pieces]
        self.limited = cupy.zeros(1, np.uint64)


class CudaEvaluator(Evaluator):
    def __init__(self, backend: CudaBackend) -> None:
        self._device = cupy.cuda.Device(backend.device)
        self._uploaded: WeakKeyDictionary[Plan, tuple[NDArray[Any], Any]] = WeakKeyDictionary()
        with self._device:
            self._kernel = gpu.kernel("predistort.cu", "predistort")
            self._lanes = [_Lane() for _ in range(STREAMS)]
            self._counts = cupyx.zeros_pinned(STREAMS, np.uint64)  # each lane's limited samples
            cupy.cuda.get_current_stream().synchronize()  # our streams do not wait for the zeros
        self._counts_address, self._limited = self._counts.ctypes.data, 0

    def _model(self, plan: Plan) -> NDArray[Any]:
        if plan not in self._uploaded:
            model, groups = plan.model.copy(), gpu.upload(plan.groups)
            model["groups"] = groups.data.ptr
            cupy.cuda.get_current_stream().synchronize()  # our streams do not wait for this one
            self._uploaded[plan] = model, groups
        return self._uploaded[plan][0]

    def launch(
        self, plan: Plan, source: int, valid: range, target: int, count: int, lane: int = 0
    ) -> Any:
        """Start making `count` outputs, between two addresses on the device. Return the stream.

        `valid` holds the indices of `source` that may be read, negative ones included.
        """
        own, extent = self._lanes[lane], map(np.int32, (valid.start, valid.stop, count))
        arguments = (self._model(plan), np.uint64(source), *extent, np.uint64(target), own.limited)
        self._kernel((-(-count // _TILE_SAMPLES),), (_THREADS,), arguments, stream=own.stream)
        return own.stream

    def evaluate(self, plans: Sequence[Plan], samples: Samples, first: int, out: Samples) -> int:
        require_cuda()
        if first < 0 or first + len(out) > len(samples):
            raise ValueError("the samples asked for lie outside the input")
        if max(sum(plan.past for plan in plans), sum(plan.future for plan in plans)) > _MARGIN:
            raise ValueError("the plans reach too far")
        starts = range(0, len(out), PIECE_SAMPLES)
        lanes = self._lanes[: len(starts)]
        source, target = samples.ctypes.data + first * _SAMPLE_BYTES, out.ctypes.data
        with self._device:
            try:
                for number, done in enumerate(starts):
                    wanted = range(min(PIECE_SAMPLES, len(out) - done))
                    whole = range(-first - done, len(samples) - first - done)
                    spans, offset = needed_spans(plans, wanted, whole), done * _SAMPLE_BYTES
                    self._start(plans, spans, source + offset, target + offset, number % STREAMS)
                if any(plan.limit for plan in plans):
                    for index, lane in enumerate(lanes):
                        gpu.download(self._counts_address + 8 * index, lane.limited, 8, lane.stream)
            finally:
                for lane in lanes:
                    lane.stream.synchronize()
        before, self._limited = self._limited, sum(self._counts.tolist())
        return self._limited - before

    def _start(
        self, plans: Sequence[Plan], spans: list[range], source: int, target: int, lane: int
    ) -> None:
        """Copy a piece in, run every plan on it, and copy it out."""
        (before, after), stream = self._lanes[lane].origins, self._lanes[lane].stream
        _copy(before, source, spans[0], runtime.memcpyHostToDevice, stream)
        for plan, read, written in zip(plans, spans, spans[1:], strict=False):
            valid = range(read.start - written.start, read.stop - written.start)
            offset = written.start * _SAMPLE_BYTES
            self.launch(plan, before + offset, valid, after + offset, len(written), lane)
            before, after = after, before
        _copy(target, before, spans[-1], runtime.memcpyDeviceToHost, stream)


def _copy(target: int, source: int, span: range, direction: int, stream: Any) -> None:
    offset, size = span.start * _SAMPLE_BYTES, len(span) * _SAMPLE_BYTES
    runtime.memcpyAsync(target + offset, source + offset, size, direction, stream.ptr)
