"""How much a source on a GPU renders in one call, so that Python does not leave the bus idle."""

import math
from typing import NamedTuple

# Readers that have no pace of their own, so that a buffer in front of them delays nothing.
_UNPACED = ("null_sink", "recording_sink")
_UNPACED_BUFFER_BYTES = 128 << 20
_FEWEST_FILLS = 64  # of a grown buffer in a run, to repay the time that page-locking it takes
_SHORTEST_AHEAD = 1 << 20  # samples: a shorter copy ends before the next call


class Call(NamedTuple):
    samples: int
    ahead: int  # how many of them may be left to arrive during the next call


class CallSizes:
    def __init__(self, usual_buffer: int, sample_bytes: int, foreseen_samples: float) -> None:
        """With no samples foreseen, the buffer does not grow."""
        self.buffer = self._usual_buffer = usual_buffer
        longest = min(_UNPACED_BUFFER_BYTES / sample_bytes, foreseen_samples / _FEWEST_FILLS)
        self._unpaced_buffer = 1 << math.floor(math.log2(max(longest, 1)))
        self.is_steered = False  # by messages, which wait for the end of a call

    def note_reader(self, kind: str) -> None:
        if kind not in _UNPACED:
            self._unpaced_buffer = 0
        self.buffer = max(self._usual_buffer, self._unpaced_buffer)

    def call(self, room: int) -> Call:
        """GNU Radio offers half a buffer at most, and that only while the readers keep up."""
        most = (self._usual_buffer if self.is_steered else self.buffer) // 2
        if room < most or most // 2 < _SHORTEST_AHEAD:
            return Call(min(room, most) if self.buffer > self._usual_buffer else room, 0)
        return Call(most, most // 2)
