"""One pass over a window, for what must be known before it is resampled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _search
from ..backends import CpuBackend


def largest_and_mean(samples: NDArray[Any], host: CpuBackend) -> tuple[float, complex]:
    """Takes float32 or complex64. The largest of I and Q is finite only if all of them are."""
    largest, even, odd = _search.extent(samples.view(np.float32), host.lanes, host.threads)
    total = complex(even, odd) if samples.dtype.kind == "c" else even + odd
    return largest, total / len(samples)
