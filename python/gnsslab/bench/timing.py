"""Repeated timing."""

import resource
import statistics
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from ..compute.render.plan import Renderer, Stretch


def median_seconds(
    step: Callable[[], object], repeats: int, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Return the median time of `step`, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        began = clock()
        step()
        times.append(clock() - began)
    return statistics.median(times[1:])


def cpu_kernel_rate(renderer: Renderer, stretch: Stretch, count: int) -> float:
    """Return samples a CPU second, over the start of a stretch."""
    out = np.empty(min(count, 1 << 21), np.complex64)
    return len(out) / median_seconds(
        lambda: renderer.render(stretch, 0, out), 15, time.process_time
    )


def gpu_kernel_rate(renderer: Any, stretch: Stretch, count: int) -> float:
    """Return samples a second into device memory, by the device's own clock."""
    import cupy

    out = cupy.empty(count, np.complex64)
    events = [cupy.cuda.Event() for _ in range(16)]
    for event in events:
        event.record(renderer.launch(stretch, 0, count, out, out.itemsize))
    events[-1].synchronize()
    milliseconds = [cupy.cuda.get_elapsed_time(*pair) for pair in pairwise(events)]
    return float(count / statistics.median(milliseconds) * 1e3)


def peak_memory() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB"
