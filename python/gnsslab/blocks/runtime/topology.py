"""Which block feeds which in a running flowgraph, and which have ended. Blocks go by alias."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from gnuradio import gr

# Blocks that lose samples when they are held back. gr-soapy's are called just source and sink.
_RADIO = re.compile(
    r"^(source|sink)\d*$|usrp|rfnoc|soapy|rtl_|hackrf|bladerf|lime|airspy|sdrplay|pluto|fmcomms"
    r"|^device_s|^audio_|^udp_source",
    re.IGNORECASE,
)
_ONE_FOR_ONE = ("aph_dpd", "pa_model")
# Stock blocks that change the rate, but report a relative rate of 1.
_UNDECLARED_RESAMPLERS = {"keep_one_in_n", "interleave", "deinterleave", "stream_demux"}


class Edge(NamedTuple):
    source: str
    source_port: str
    target: str
    target_port: str


class Topology:
    def __init__(self, streams: str = "", messages: str = "", blocks: Iterable[Any] = ()) -> None:
        """Takes a top block's two edge lists, and those of its blocks that are known."""
        self.streams, self.messages = _parse(streams), _parse(messages)
        self._streaming = _names(self.streams)
        self.names = self._streaming | _names(self.messages)
        self.blocks = {block.alias(): block for block in blocks if block.alias() in self.names}

    def has_ended(self, name: str) -> bool:
        """Tell whether a stream block is known to have ended by itself, and was not stopped."""
        return name in self.blocks and bool(self.blocks[name].detail().done())

    def input_has_ended(self, name: str) -> bool:
        return any(self.has_ended(edge.source) for edge in self.streams if edge.target == name)

    def is_closed(self, name: str, port: int) -> bool:
        """Tell whether an input's writer, or another of its readers, has ended.

        Either way, GNU Radio ends a block that asks for more than is there.
        """
        output = next((edge[:2] for edge in self.streams if edge[2:] == (name, str(port))), None)
        sharing = _names([edge for edge in self.streams if edge[:2] == output])
        return any(map(self.has_ended, sharing))

    def output_has_ended(self, name: str) -> bool:
        """Tell whether a block anywhere downstream, such as a Head, takes no more."""
        return any(map(self.has_ended, _reached({name}, self.streams)))

    def feeds(self, name: str, kind: str) -> bool:
        """Tell whether a block of that kind may be downstream."""
        return not self.names or any(
            self._kind(one).startswith(kind) for one in _reached({name}, self.streams)
        )

    def sink_kinds(self, name: str) -> set[str]:
        """Return the kinds of the blocks in which that block's streams end."""
        ends = _reached({name}, self.streams) - {edge.source for edge in self.streams}
        return set(map(self._kind, ends))

    def shares_stream_with_radio(self, name: str) -> bool:
        """Tell whether holding a block's input back would also hold a radio back."""
        both_ways = self.streams + _reversed(self.streams)
        return any(_RADIO.search(self._kind(one)) for one in _reached({name}, both_ways))

    def is_resampled(self, name: str, port: int) -> bool | None:
        """Tell whether a block on the way to an input changes the rate; None if one might."""
        feeders = {edge.source for edge in self.streams if edge[2:] == (name, str(port))}
        between = _reached(feeders, _reversed(self.streams)) & {e.target for e in self.streams}
        if any(self._kind(one).rstrip("0123456789") in _UNDECLARED_RESAMPLERS for one in between):
            return True
        known = [self.blocks[one] for one in between if one in self.blocks]
        if not math.isclose(math.prod(block.relative_rate() for block in known), 1, rel_tol=1e-3):
            return True
        in_python = [block.name() for block in known if isinstance(block, gr.block_gateway)]
        is_certain = feeders and len(known) == len(between) and {*in_python} <= {*_ONE_FOR_ONE}
        return False if is_certain else None

    def _kind(self, name: str) -> str:
        """A block's alias is its kind and a number, unless the user has given it another."""
        return self.blocks[name].name() if name in self.blocks else name

    def unread_sources(self) -> set[str]:
        """Return the sources whose every stream leads to a block that has ended.

        GNU Radio ends one only when its buffer is full, which is never if it has fallen silent.
        """
        ended = set(filter(self.has_ended, self._streaming))
        sources, targets = ({edge[end] for edge in self.streams} for end in (0, 2))
        closed = {edge[:2] for edge in self.streams if {edge.source, edge.target} & ended}
        open_streams = _reversed([edge for edge in self.streams if edge[:2] not in closed])
        return sources - targets - ended - _reached(targets - sources, open_streams)

    def spent_senders(self, running: set[str]) -> set[str]:
        """Return the message-only blocks that have no stream left to serve.

        They alone keep a finite flowgraph alive. None is spent while a `running` block has samples
        or their results to handle, since a sender's end also ends those that it feeds.
        """
        ending = _reached(set(filter(self.has_ended, self._streaming)), self.streams)
        fed = _reached(self._streaming, self.messages)  # these end when their streams do
        if not ending or running & fed:
            return set()
        while more := {edge.source for edge in self.streams if edge.target in ending} - ending:
            ending = _reached(ending | more, self.streams)
        served = {name: _reached({name}, self.messages) for name in self.names - fed}
        live = self._streaming - ending
        return {name for name, to in served.items() if not live or (to & ending and not to & live)}


def _parse(edge_list: str) -> list[Edge]:
    ends = (line.split("->", 1) for line in edge_list.splitlines())
    return [Edge(*source.rsplit(":", 1), *target.rsplit(":", 1)) for source, target in ends]


def _names(edges: list[Edge]) -> set[str]:
    return {name for edge in edges for name in (edge.source, edge.target)}


def _reversed(edges: list[Edge]) -> list[Edge]:
    return [Edge(*edge[2:], *edge[:2]) for edge in edges]


def _reached(names: set[str], edges: list[Edge]) -> set[str]:
    while more := {edge.target for edge in edges if edge.source in names} - names:
        names = names | more
    return names
