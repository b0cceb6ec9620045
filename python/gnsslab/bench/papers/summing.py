"""The paper's table 3: where a sum is kept."""

import cupy
import numpy as np

from ...compute import gpu
from ..figures import checked_db
from ..timing import device_seconds
from . import block_count, kernel

# Mirrors Place in simulator.cu.
PLACES = (
    "a register",
    "shared memory, as compiled",
    "global memory, as compiled",
    "shared memory, on every add",
    "global memory, on every add",
    "atomicAdd",
)


def sum_in(place: str, count: int, adds: int) -> tuple[float, float]:
    """Return the time in seconds, and the error in dB."""
    values = np.random.default_rng(1).integers(1, 100, count).astype(np.float32)  # sums are exact
    launch, out = kernel("simulator.cu", "sum_in"), cupy.zeros(count, np.float32)
    sizes = (np.int32(count), np.int32(adds))
    arguments = (np.int32(PLACES.index(place)), gpu.to_device(values), *sizes, out)
    seconds = device_seconds(lambda: launch((block_count(count, 1024, 1),), (1024,), arguments), 3)
    return seconds, checked_db(out.get(), adds * values.astype(float))
