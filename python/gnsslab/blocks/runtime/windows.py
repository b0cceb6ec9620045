"""Cuts a stream into the windows to be searched, and hands them to another thread."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.cancellation import check_cancelled


class WindowPlan(NamedTuple):
    length: int  # 0 where there is nothing to search for
    spacing: int | None  # from one window's start to the next; with None there is only one
    shortest: int  # of a window that a gap or the stream's end cuts


class Tuning(NamedTuple):
    samp_rate: float
    center_freq: float | None
    metadata: tuple[str, ...] = ()  # SigMF's, as JSON, from each of our sources in the stream


class StreamWindow(NamedTuple):
    position: int  # on the time line
    samples: NDArray[Any]
    skipped_samples: int  # in all the windows passed over so far
    tuning: Tuning
    follows_gap: bool


class WindowQueue:
    """One window may wait while another is searched. A live stream's newest replaces it."""

    def __init__(self) -> None:
        self.is_live = self.abandoned = self._has_handed_over = False
        self._plan, self._tuning = WindowPlan(1, None, 1), Tuning(1, None)
        self._first = self._seen = self._skipped = self._filled = 0
        self._next_start: int | None = 0
        self._buffer: NDArray[Any] | None = None
        self._longest_cut: StreamWindow | None = None  # for a single search, if none is whole
        self._waiting: deque[StreamWindow | None] = deque()
        self._changed = threading.Condition()

    def begin_segment(self, position: int, tuning: Tuning, plan: WindowPlan) -> None:
        """No window holds samples from both before and after this call."""
        self._cut()
        self._plan, self._tuning, self._first, self._seen = plan, tuning, position, position
        if self._next_start is not None:
            self._next_start = position

    def feed(self, samples: NDArray[Any]) -> None:
        first, self._seen, length = self._seen, self._seen + len(samples), self._plan.length
        if not length:
            return
        while self._next_start is not None and self._next_start + self._filled < self._seen:
            if self._buffer is None:
                self._buffer = np.empty(length, samples.dtype)
            piece = samples[self._next_start + self._filled - first :][: length - self._filled]
            self._buffer[self._filled :][: len(piece)] = piece
            self._filled += len(piece)
            if self._filled == length:
                window, spacing = self._take(), self._plan.spacing
                self._hand_over(window, may_skip=self.is_live)
                # A single search is not spent on a radio that has not started yet.
                if spacing is None and (window.samples == window.samples[0]).all():
                    spacing = length
                self._next_start, self._longest_cut = spacing and window.position + spacing, None

    def finish(self) -> None:
        """End the stream. A cut window is searched if it is the only one, or long enough."""
        self._cut(is_last=True)
        if window := self._longest_cut:
            self._hand_over(window, may_skip=False)
            self._longest_cut = None
        with self._changed:
            self._waiting.append(None)
            self._changed.notify_all()

    def _cut(self, is_last: bool = False) -> None:
        if not self._filled:
            return
        window, longest = self._take(), self._longest_cut
        length = len(window.samples)
        if self._plan.spacing is not None and length >= self._plan.shortest:
            self._hand_over(window, may_skip=self.is_live and not is_last)
            self._longest_cut = None
        elif length > (len(longest.samples) if longest else 0) and (
            length >= self._plan.shortest or not self._has_handed_over
        ):
            self._longest_cut = window
        self._next_start = self._seen

    def _take(self) -> StreamWindow:
        assert self._buffer is not None and self._next_start is not None
        samples, self._buffer, self._filled = self._buffer[: self._filled], None, 0
        start = self._next_start
        return StreamWindow(start, samples, 0, self._tuning, start == self._first)

    def _hand_over(self, window: StreamWindow, may_skip: bool) -> None:
        with self._changed:
            if may_skip and self._waiting and (passed := self._waiting[-1]):
                self._skipped += len(passed.samples)
                self._waiting.pop()
            elif not self.is_live:
                self._changed.wait_for(lambda: not self._waiting or self.abandoned)
            self._waiting.append(window._replace(skipped_samples=self._skipped))
            self._has_handed_over = True
            self._changed.notify_all()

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
