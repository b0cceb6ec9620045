"""Holds running feedback, by its position on the time line, until a training thread reads it."""

import math
import threading
from collections import deque

import numpy as np

from ...compute.predistort.plan import Samples
from ...core.cancellation import check_cancelled

_POLL_S = 0.05


class FeedbackBuffer:
    """One thread adds, and never waits. Another reads."""

    def __init__(self, position: int) -> None:
        self.position = position  # after the last sample that has arrived
        self.begin, self.end = position, math.inf  # of what is kept
        self._pieces: deque[tuple[int, Samples, bool]] = deque()
        self._changed = threading.Condition()
        self._is_closed = False

    @property
    def is_filling(self) -> bool:
        return not self._is_closed and self.position < self.end

    def add(self, position: int, samples: Samples, follows_gap: bool) -> None:
        with self._changed:
            self.position = position + len(samples)
            if not self._is_closed and position < self.end and self.position > self.begin:
                self._pieces.append((position, samples.copy(), follows_gap))
            self._changed.notify()

    def drop_before(self, position: int) -> None:
        with self._changed:
            self.begin = max(self.begin, position)
            while self._pieces and self._pieces[0][0] + len(self._pieces[0][1]) <= self.begin:
                self._pieces.popleft()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def wait_for(self, position: int) -> None:
        with self._changed:
            while self.is_filling and self.position < position:
                check_cancelled()
                self._changed.wait(_POLL_S)

    def read(self, begin: int, end: int) -> tuple[int, Samples]:
        """Wait for that span. Return the position and the samples of its longest unbroken part."""
        self.wait_for(end)
        with self._changed:
            pieces = list(self._pieces)
        runs: list[tuple[int, list[Samples]]] = []
        for position, samples, follows_gap in pieces:
            if position < end and position + len(samples) > begin:
                if follows_gap or not runs:
                    runs.append((max(position, begin), []))
                runs[-1][1].append(samples[max(begin - position, 0) : end - position])
        if not runs:
            return begin, np.empty(0, np.complex64)
        position, parts = max(runs, key=lambda run: sum(map(len, run[1])))
        return position, np.concatenate(parts)
