"""The DPD paper's predistorter: orders 5 and 3 with 5 taps, in three kernels."""

from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ...compute import gpu
from ...dpd.coefficients import Coefficients
from . import block_count, kernel

# These mirror dpd.cu.
_FILTERS, _TAPS = 5, 5
COEFFICIENTS = np.dtype([("h", "c8", (_FILTERS, _TAPS)), ("constant", "c8")])
_THREADS = 192


class ThreeKernels:
    def __init__(self, model: Coefficients, most_samples: int) -> None:
        branches = sorted(model.branches, key=lambda branch: (branch.conjugate, branch.order))
        self._model = np.array([([b.taps for b in branches], model.constant)], COEFFICIENTS)
        self._between = [cupy.empty(_FILTERS * most_samples, np.complex64) for _ in range(2)]
        self._kernels = [kernel("dpd.cu", n) for n in ("polynomials", "filtering", "accumulation")]

    def launch(self, source: Any, target: Any, stream: Any = None) -> None:
        count, blocks = np.int32(len(source)), block_count(len(source), _THREADS, 1)
        (polynomials, filtering, accumulation), (terms, filtered) = self._kernels, self._between
        block, model = (_THREADS,), self._model
        polynomials((blocks,), block, (source, count, terms), stream=stream)
        filtering((blocks, _FILTERS), block, (model, terms, count, filtered), stream=stream)
        accumulation((blocks,), block, (model, filtered, count, target), stream=stream)


class Streams:
    """The paper's figure 3: each stream copies in, predistorts and copies out one segment."""

    def __init__(self, model: Coefficients, count: int, streams: int) -> None:
        self._lanes = []
        for n in range(streams):
            begin, end = count * n // streams, count * (n + 1) // streams
            past = min(begin, _TAPS - 1)
            source, target = (cupy.empty(end - begin + past, np.complex64) for _ in range(2))
            stream, kernels = cupy.cuda.Stream(non_blocking=True), ThreeKernels(model, len(source))
            self._lanes.append((stream, kernels, source, target, begin, end, past))

    def run(self, samples: NDArray[Any], out: NDArray[Any]) -> None:
        """Both arrays are in page-locked memory."""
        for stream, kernels, source, target, begin, end, past in self._lanes:
            source.set(samples[begin - past : end], stream=stream)
            kernels.launch(source, target, stream)
            gpu.download(out[begin:].ctypes.data, target[past:], 8 * (end - begin), stream)
        for stream, *_ in self._lanes:
            stream.synchronize()
