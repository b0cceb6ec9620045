"""Runs cascades over a stream: which one is in force at each sample, and where bursts begin."""

import bisect
import threading
from collections.abc import Iterable
from typing import NamedTuple

from ..compute.predistort.plan import Evaluator, Samples
from ..core.errors import InputError, log
from .cascade import Cascade

_MAX_WAITING = 1000
_NEVER = 1 << 62


class Change(NamedTuple):
    sample: int | None  # None for as soon as possible
    cascade: Cascade


class Schedule:
    """`change` may be called on any thread, and `advance` on one."""

    def __init__(self, cascade: Cascade) -> None:
        self.cascade = cascade
        self.sample = 0  # the next to be put out
        self.limited_samples = 0
        self._burst_start = 0
        self._waiting: list[Change] = []
        self._lock = threading.Lock()

    def change(self, cascade: Cascade, sample: int | None) -> None:
        with self._lock:
            # A later request for the same moment replaces an earlier one.
            others = [change for change in self._waiting if change.sample != sample]
            if len(others) >= _MAX_WAITING:
                raise InputError(f"{_MAX_WAITING} changes are waiting already; send this one later")
            bisect.insort(others, Change(sample, cascade), key=lambda change: change.sample or 0)
            self._waiting = others

    def advance(
        self,
        evaluator: Evaluator,
        window: Samples,
        first: int,
        edges: Iterable[int],
        out: Samples,
        is_last: bool = False,
    ) -> tuple[int, list[tuple[int, int]]]:
        """Put out what can be. Return how much, and the index and latency of each change in it.

        `window[first]` is the input of the next sample, and indices count from it. At each of the
        `edges` one burst ends and the next begins. Outputs whose later inputs are missing wait,
        unless the window `is_last`.
        """
        available, changes = len(window) - first, []
        ends = sorted({edge for edge in edges if edge <= available}, reverse=True)
        done = 0
        while done < min(len(out), available):
            if ends and ends[-1] <= done:
                self._burst_start = self.sample
                ends.pop()
                continue
            due, until_next = self._due() if self._waiting else (None, _NEVER)
            cascade = due.cascade if due else self.cascade
            ready = ends[-1] if ends else available - (0 if is_last else cascade.future)
            stop = min(ready, len(out), done + until_next)
            if stop <= done:
                break
            if due:
                self._begin(due)
                changes.append((done, cascade.future))
            begin = first + done - min(cascade.past, self.sample - self._burst_start)
            burst = window[begin : first + (ends[-1] if ends else available)]
            limited = cascade.apply_into(evaluator, burst, first + done - begin, out[done:stop])
            self.limited_samples += limited
            self.sample += stop - done
            done = stop
        if ends and ends[-1] == done:
            self._burst_start = self.sample
        return done, changes

    def _due(self) -> tuple[Change | None, int]:
        """Return the change for the next sample, and how many samples remain before a later one."""
        with self._lock:
            count = bisect.bisect(self._waiting, self.sample, key=lambda change: change.sample or 0)
            del self._waiting[: max(count - 1, 0)]  # overtaken before they could begin
            due = self._waiting[0] if count else None
            later = self._waiting[bool(count) :]
        return due, (later[0].sample or 0) - self.sample if later else _NEVER

    def _begin(self, change: Change) -> None:
        with self._lock:
            self._waiting = [other for other in self._waiting if other is not change]
        self.cascade = change.cascade
        if change.sample is not None and change.sample < self.sample:
            log.warning(
                "coefficients for sample %d came too late, and begin at %d",
                change.sample,
                self.sample,
            )
