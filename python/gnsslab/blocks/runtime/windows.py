"""Cuts a stream into the windows to be searched, and hands them to another thread."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.cancellation import check_cancelled


class StreamWindow(NamedTuple):
    sample: int
    samples: NDArray[Any]
    skipped_samples: int  # in all the windows passed over so far


class WindowQueue:
    """One window may wait while another is searched. A live stream's newest replaces it."""

    def __init__(self, length: int, spacing: int | None, shortest_last: int, live: bool) -> None:
        """Windows start every `spacing` samples; with None there is only one."""
        self._length, self._spacing, self._shortest_last = length, spacing, shortest_last
        self._live = live
        self._seen = self._skipped = self._filled = 0
        self._next_start: int | None = 0
        self._buffer: NDArray[Any] | None = None
        self._waiting: deque[StreamWindow | None] = deque()
        self._changed = threading.Condition()
        self.abandoned = False

    def feed(self, samples: NDArray[Any]) -> None:
        first, self._seen = self._seen, self._seen + len(samples)
        while self._next_start is not None and self._next_start + self._filled < self._seen:
            if self._buffer is None:
                self._buffer = np.empty(self._length, samples.dtype)
            piece = samples[self._next_start + self._filled - first :][
                : self._length - self._filled
            ]
            self._buffer[self._filled :][: len(piece)] = piece
            self._filled += len(piece)
            if self._filled == self._length:
                self._hand_over(may_skip=self._live)

    def finish(self) -> None:
        """End the stream. A cut window is searched if it is the first, or long enough."""
        if self._filled >= self._shortest_last or (self._filled and self._next_start == 0):
            self._hand_over(may_skip=False)
        with self._changed:
            self._waiting.append(None)
            self._changed.notify_all()

    def _hand_over(self, may_skip: bool) -> None:
        assert self._buffer is not None and self._next_start is not None
        with self._changed:
            if may_skip and self._waiting and self._waiting[-1] is not None:
                self._skipped += self._length
                self._waiting.pop()
            elif not self._live:
                self._changed.wait_for(lambda: not self._waiting or self.abandoned)
            self._waiting.append(
                StreamWindow(self._next_start, self._buffer[: self._filled], self._skipped)
            )
            self._changed.notify_all()
        # A single search is not spent on a radio that has not started yet.
        is_dead = self._spacing is None and (self._buffer[: self._filled] == self._buffer[0]).all()
        spacing = self._length if is_dead else self._spacing
        self._buffer, self._filled = None, 0
        self._next_start = spacing and self._next_start + spacing

    def __iter__(self) -> Iterator[StreamWindow]:
        """Yield windows until the stream ends."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                window = self._waiting.popleft()
                self._changed.notify_all()
            if window is None:
                return
            check_cancelled()
            yield window

    def reopen(self) -> None:
        """Drop what a stopped run left unsearched."""
        self._waiting.clear()
        self.abandoned = False

    def abandon(self) -> None:
        """Tell the feeding side that nothing more will be taken."""
        with self._changed:
            self.abandoned = True
            self._changed.notify_all()
