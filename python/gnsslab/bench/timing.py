"""Repeated timing."""

import statistics
import time
from collections.abc import Callable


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
