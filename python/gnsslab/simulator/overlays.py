"""What multiplies each code period: message symbols and secondary codes."""

import numpy as np

from ..compute.render.plan import chip_bytes
from ..core.arrays import Bits
from ..signals.signal import Link
from .messages import Messages


class Overlays:
    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self._frames: dict[Link, dict[int, Bits]] = {}  # those last used, since plans overlap

    def symbols(self, link: Link, first: int, count: int) -> Bits:
        """Return `count` code periods, counted from the start of BDT, as kernels read them."""
        signal, size, held = link.signal, link.signal.frame_periods, self._frames.get(link, {})
        broadcast, first = self._messages.broadcast(link), first + signal.periods_before_bdt
        self._frames[link] = frames = {
            n: held[n] if n in held else chip_bytes(signal.overlay_bits(broadcast, link.prn, n))
            for n in range(first // size, (first + count - 1) // size + 1)
        }
        return np.concatenate([*frames.values()])[first % size :][:count]
