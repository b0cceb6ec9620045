"""What multiplies each code period: message symbols and secondary codes."""

from functools import lru_cache

import numpy as np

from ..signals import codes
from ..signals.catalogue import B1C, B1I, PRNS, SIGNALS, Signal
from ..sky.ephemeris import is_geo
from . import bcnav1, d1d2
from .content import Broadcast

_BLOCK_PERIODS = {"B1I": 6000, "B1C": 1800, "B1A": 1800}


class Overlays:
    def __init__(self, broadcast: Broadcast) -> None:
        self._broadcast = broadcast
        self._block = lru_cache(maxsize=3 * len(PRNS) * len(SIGNALS))(self._make_block)

    def bits(self, signal: Signal, prn: int, first: int, count: int) -> codes.Bits:
        """Return [component, period] for `count` code periods, counted from the start of BDT."""
        size = _BLOCK_PERIODS[signal.name]
        indices = range(first // size, (first + count - 1) // size + 1)
        blocks = np.hstack([self._block(signal, prn, index) for index in indices])
        return blocks[:, first % size :][:, :count]

    def _make_block(self, signal: Signal, prn: int, index: int) -> codes.Bits:
        if signal is B1I and is_geo(prn):
            frames = [d1d2.d2_frame(self._broadcast, prn, 2 * index + n) for n in (0, 1)]
            return np.repeat(np.concatenate(frames), 2)[None]
        if signal is B1I:
            subframe = d1d2.d1_subframe(self._broadcast, prn, index)
            return (subframe[:, None] ^ codes.NEUMANN_HOFMAN).reshape(1, -1)
        if signal is B1C:
            return np.array([bcnav1.frame(self._broadcast, prn, index), codes.b1c_secondary(prn)])
        return codes.stand_in(f"B1A symbols {prn} {index}", 3600).reshape(2, -1)
