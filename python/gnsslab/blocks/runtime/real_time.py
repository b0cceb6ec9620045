"""What keeps a block on time, and tells when it is not."""

import gc
import math
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from ...core.values import optional_number

_USUAL_BUFFER_S = 0.05
_SWITCH_S = 2e-4
_REPORT_S = 1.0
_SLOW_REPORTS = 3
_FROZEN_BY_PYTHON = 1000  # 3.12 counts some hundreds of immortal objects as frozen


def buffer_samples(samp_rate: float, latency_s: Any = None, on_gpu: bool = False) -> int:
    """Return a power of two: one that holds no more than `latency_s`, or else one for speed."""
    seconds = optional_number("latency_s", latency_s, 1e-3, 10)
    if seconds is None:
        usual = 1 << min(max(math.ceil(math.log2(_USUAL_BUFFER_S * samp_rate)), 13), 22)
        return 2 * usual if on_gpu else usual
    return 1 << min(max(math.floor(math.log2(seconds * samp_rate)), 13), 24)


class _LowLatency:
    """While any block holds this, full collections are short, and so are waits for the GIL."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = self._frozen = 0
        self._found_switch_s = self._own_switch_s = 0.0

    def acquire(self) -> None:
        with self._lock:
            self._holders += 1
            if self._holders > 1:
                return
            self._found_switch_s = sys.getswitchinterval()
            if self._found_switch_s > _SWITCH_S:
                sys.setswitchinterval(_SWITCH_S)
            self._own_switch_s, self._frozen = sys.getswitchinterval(), 0
            if gc.get_freeze_count() < _FROZEN_BY_PYTHON:  # ours cannot be thawed without a host's
                gc.freeze()
                self._frozen = gc.get_freeze_count()

    def release(self) -> None:
        """The last holder puts back whatever the host has not set since."""
        with self._lock:
            self._holders -= 1
            if self._holders:
                return
            if sys.getswitchinterval() == self._own_switch_s:
                sys.setswitchinterval(self._found_switch_s + 5e-7)  # it is cut to microseconds
            if gc.get_freeze_count() <= self._frozen:
                gc.unfreeze()
        if gc.isenabled():
            gc.collect()  # or the next run would freeze the garbage of earlier ones again


low_latency = _LowLatency()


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
