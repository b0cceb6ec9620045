"""What multiplies each code period: message symbols and secondary codes."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from ..core.timescales import SYSTEM_OFFSET_S
from ..geometry.ephemeris import is_geo
from ..signals import codes
from ..signals.catalogue import B1C, B1I, L1CA, PRNS, Signal
from . import bcnav1, d1d2, lnav
from .content import Broadcast

_BLOCK_PERIODS = {"B1I": 6000, "B1C": 1800, "B1A": 1800, "L1CA": 6000}


class Overlays:
    def __init__(self, broadcasts: Mapping[str, Broadcast]) -> None:
        self._broadcasts = broadcasts
        self._block = lru_cache(maxsize=3 * len(PRNS) * len(_BLOCK_PERIODS))(self._make_block)

    def bits(self, signal: Signal, prn: int, first: int, count: int) -> codes.Bits:
        """Return [component, period] for `count` code periods, counted from the start of BDT."""
        size = _BLOCK_PERIODS[signal.name]
        first += SYSTEM_OFFSET_S[signal.system] * signal.chip_rate_hz // signal.code_length
        indices = range(first // size, (first + count - 1) // size + 1)
        blocks = np.hstack([self._block(signal, prn, index) for index in indices])
        return blocks[:, first % size :][:, :count]

    def _make_block(self, signal: Signal, prn: int, index: int) -> codes.Bits:
        broadcast = self._broadcasts[signal.system]
        if signal is L1CA:
            return np.repeat(lnav.subframe(broadcast, prn, index), 20)[None]
        if signal is B1I and is_geo(prn):
            frames = [d1d2.d2_frame(broadcast, prn, 2 * index + n) for n in (0, 1)]
            return np.repeat(np.concatenate(frames), 2)[None]
        if signal is B1I:
            subframe = d1d2.d1_subframe(broadcast, prn, index)
            return (subframe[:, None] ^ codes.NEUMANN_HOFMAN).reshape(1, -1)
        if signal is B1C:
            return np.array([bcnav1.frame(broadcast, prn, index), codes.b1c_secondary(prn)])
        return codes.stand_in(f"B1A symbols {prn} {index}", 3600).reshape(2, -1)
