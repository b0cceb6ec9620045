"""What multiplies each code period: message symbols and secondary codes."""

from functools import lru_cache

import numpy as np

from ..core.arrays import Bits
from ..signals.signal import Link, Signal
from .messages import Messages


class Overlays:
    def __init__(self, messages: Messages, link_count: int) -> None:
        self._messages = messages
        self._frame = lru_cache(maxsize=3 * link_count)(Signal.overlay_bits)

    def bits(self, link: Link, first: int, count: int) -> Bits:
        """Return [component, period] for `count` code periods, counted from the start of BDT."""
        signal, size = link.signal, link.signal.frame_periods
        broadcast, first = self._messages.broadcast(link), first + signal.periods_before_bdt
        frames = range(first // size, (first + count - 1) // size + 1)
        bits = np.hstack([self._frame(signal, broadcast, link.prn, frame) for frame in frames])
        return bits[:, first % size :][:, :count]
