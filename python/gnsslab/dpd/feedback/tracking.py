"""Keeps track of where running feedback holds each sent sample.

A waveform that repeats matches in every period, though older coefficients may have made some. The
first match of the stream's start cannot be too early, and nor can one that time tags point to. Any
other may be, so from then on a change of coefficients is given the longest delay to arrive.
"""

import time
from typing import NamedTuple

from ...core.errors import InputError
from ..fitting import Signal
from .buffer import FeedbackBuffer
from .refusals import MIN_SAMPLES
from .resampling import EDGE
from .search import MAX_DELAY_S, UNRELATED, Match, Search

BUFFERED_SAMPLES = 1 << 23  # that a flowgraph may hold between the predistorter and the radio
_CLOCK_ERROR = 60e-6
_RADIO_LATENCY_SAMPLES = 4096  # that time tags leave out
_SEARCH_STEP = 1 << 17
_FURTHEST_TIME_S = 30


class Found(NamedTuple):
    received: Signal
    match: Match
    first: int  # the position of `received`


class Lock(NamedTuple):
    sent: float  # two positions that hold the same sample
    received: float
    doubt: float


class FeedbackTracker:
    """`ratio`, the feedback's sample rate over the sent signal's, is to be kept up to date."""

    def __init__(self, samp_rate: float) -> None:
        self.ratio, self._samp_rate = 1.0, samp_rate
        self._lock: Lock | None = None
        self._last_lock = Lock(0, 0, 0)
        self._is_certain, self._has_searched = True, False
        self._change: int | None = None
        self._change_passed: tuple[int, float] | None = None  # a position, and the wall clock

    @property
    def longest_delay(self) -> int:
        return round(self.ratio * (MAX_DELAY_S * self._samp_rate + BUFFERED_SAMPLES))

    def take_time_tags(self, sent: int, received: float, now: int) -> None:
        """Take two positions that the radio's clock says are simultaneous, as a first guess."""
        ahead_s = (received - now) / self.ratio / self._samp_rate
        if not (self._has_searched or self._lock) and -MAX_DELAY_S < ahead_s < _FURTHEST_TIME_S:
            self._lock = Lock(sent, received, _RADIO_LATENCY_SAMPLES)

    def lose_lock(self) -> None:
        self._lock, self._is_certain = None, False

    def note_change(self, sent: int) -> None:
        self._change, self._change_passed = sent, None

    def is_settled(self, received: int) -> bool:
        """Tell whether a capture from now on is sure to get feedback of the latest coefficients."""
        if self._is_certain or self._change is None:
            return True
        if received < self._position_of(self._change, self._last_lock):
            return False
        self._change_passed = position, at = self._change_passed or (received, time.monotonic())
        # A simulation may run far slower than its sample rate, and a radio does not.
        signal_s = (received - position) / self.ratio / self._samp_rate
        return max(signal_s, time.monotonic() - at) > MAX_DELAY_S

    def window(self, sent: int, count: int) -> tuple[int, int] | None:
        """Return the feedback that should hold those sent samples, if the delay is known."""
        if not (lock := self._lock):
            return None
        first = self._position_of(sent, lock)
        margin = lock.doubt + _CLOCK_ERROR * abs(first - lock.received) + 2 * EDGE * self.ratio
        return int(first - margin), int(first + self.ratio * count + margin)

    def find(
        self, position: int, sent: Signal, buffer: FeedbackBuffer, is_stream_start: bool
    ) -> Found | None:
        """Wait for the feedback of a capture. Return None if the stream ends first."""
        buffer.wait_for(1)  # which says what rate it has
        search, window = Search(sent, self.ratio), self.window(position, len(sent))
        self._has_searched = True
        if window:
            found = self._follow(search, window, buffer)
        else:
            self._is_certain &= is_stream_start
            found = self._search(search, buffer)
        if found:
            self._lock = self._last_lock = Lock(
                position + found.match.anchor, found.first + found.match.position, 0
            )
        return found

    def _position_of(self, sent: int, lock: Lock) -> float:
        return lock.received + self.ratio * (sent - lock.sent)

    def _follow(
        self, search: Search, window: tuple[int, int], buffer: FeedbackBuffer
    ) -> Found | None:
        first, received = buffer.read(*window)
        if len(received) < max(search.length // 2, MIN_SAMPLES):
            if buffer.position < window[1]:
                return None
            raise InputError("the feedback has a gap in this capture; avoid overflows")
        margin = (window[1] - window[0] - search.length) / 2
        expected = window[0] + margin - first
        match = search.nearest(received, expected)
        if not match or abs(match.position - self.ratio * match.anchor - expected) > margin:
            self.lose_lock()
            raise InputError("the feedback's delay has changed, and will be found again")
        return Found(received.astype(complex), match, first)

    def _search(self, search: Search, buffer: FeedbackBuffer) -> Found | None:
        length, step = search.length, max(2 * search.length, _SEARCH_STEP)
        for begin in range(buffer.begin, int(buffer.end), step):
            buffer.drop_before(begin - length)
            first, received = buffer.read(begin, begin + step + length)
            if match := search.first(received):
                # The match may have been of a part only, where the signal sets in.
                start = first + int(match.position - self.ratio * match.anchor)
                first, received = buffer.read(start - length, start + 2 * length)
                if match := search.first(received):
                    return Found(received.astype(complex), match, first)
            if buffer.position < min(begin + step + length, buffer.end):
                return None
        raise InputError(UNRELATED)
