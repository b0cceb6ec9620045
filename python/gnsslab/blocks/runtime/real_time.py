"""What keeps a block on time, and tells when it is not."""

import gc
import math
import sys
import time
from collections.abc import Callable
from typing import Any

from ...core.values import optional_number

_USUAL_BUFFER_S = 0.05
_SWITCH_S = 2e-4
_REPORT_S = 1.0
_SLOW_REPORTS = 3

_running: set[int] = set()
_usual_switch_s = sys.getswitchinterval()


def buffer_samples(samp_rate: float, latency_s: Any = None, on_gpu: bool = False) -> int:
    """Return a power of two: one that holds no more than `latency_s`, or else one for speed."""
    seconds = optional_number("latency_s", latency_s, 1e-3, 10)
    if seconds is None:
        usual = 1 << min(max(math.ceil(math.log2(_USUAL_BUFFER_S * samp_rate)), 13), 22)
        return 2 * usual if on_gpu else usual
    return 1 << min(max(math.floor(math.log2(seconds * samp_rate)), 13), 24)


def calm_interpreter(block: object) -> None:
    """Until `restore_interpreter`, spare blocks long collections and long waits for the GIL."""
    _running.add(id(block))
    sys.setswitchinterval(min(_SWITCH_S, _usual_switch_s))
    gc.freeze()


def restore_interpreter(block: object) -> None:
    _running.discard(id(block))
    if not _running:
        sys.setswitchinterval(_usual_switch_s)
        gc.unfreeze()
        gc.collect()  # or the next start would freeze this run's garbage for good


class Margin:
    """Sets a block's busy time against the length of signal that it handled."""

    def __init__(self, samp_rate: float, clock: Callable[[], float] = time.perf_counter) -> None:
        self._samp_rate, self._clock = samp_rate, clock
        self._since = clock()
        self._samples, self._busy_s, self._slow_reports = 0, 0.0, 0

    @property
    def has_run_out(self) -> bool:
        return self._slow_reports >= _SLOW_REPORTS

    def add(self, samples: int, began: float) -> float | None:
        """Note work that has just ended. Once a second, return the times real time it ran at."""
        now = self._clock()
        self._samples, self._busy_s = self._samples + samples, self._busy_s + now - began
        if now - self._since < _REPORT_S or not samples:
            return None
        factor = self._samples / self._samp_rate / self._busy_s
        self._slow_reports = self._slow_reports + 1 if factor < 1 else 0
        self._since, self._samples, self._busy_s = now, 0, 0.0
        return factor
