"""Holds a source to the wall clock, unless its sink has a clock of its own."""

import re
import time
from collections.abc import Callable

from .topology import Topology

_UNCLOCKED = re.compile(r"(file|file_meta|null|vector|recording|acquisition)_sink|rdss_receiver")
_UNKNOWN_SINK_LEAD_S = 0.25
_FASTEST_CLOCK = 0.02  # how far a sink's clock may run ahead of the computer's
_STEADY_S = 0.2


def sink_lead_s(topology: Topology, source: str) -> float | None:
    """Return how far ahead of the clock that source's sinks may need it, or None for no limit."""
    # A radio's FIFO can be so deep that it behaves as a file does, so radios go by name.
    if topology.shares_stream_with_radio(source) or topology.feeds(source, "throttle"):
        return None
    sinks = topology.sink_kinds(source)
    return 0.0 if all(map(_UNCLOCKED.match, sinks)) else _UNKNOWN_SINK_LEAD_S


def unread_samples(topology: Topology, source: str, written: int) -> int:
    """Return how many of those samples wait for the slowest block that the source feeds."""
    read = [
        topology.blocks[edge.target].detail().nitems_read(int(edge.target_port))
        for edge in topology.streams
        if edge.source == source and edge.target in topology.blocks
    ]
    return written - int(min(read, default=written))


class Pace:
    """A sink that always leaves samples waiting takes them by its own clock, and is followed."""

    def __init__(self, start_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._asked = self._drained = clock()
        self._offset_s = start_s - self._asked

    def due_s(self, stream_s: float, is_drained: bool) -> float:
        """Return the time that the stream, now at `stream_s`, may reach."""
        now = self._clock()
        if is_drained:
            self._drained = now
        keeps_up = stream_s > self._asked + self._offset_s - _STEADY_S
        if keeps_up and now - self._drained > _STEADY_S:
            self._offset_s += _FASTEST_CLOCK * (now - self._asked)
        self._asked = now
        return now + self._offset_s
