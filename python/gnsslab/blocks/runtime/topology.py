"""Which block feeds which in a running flowgraph, and which have ended. Blocks go by alias."""

from collections.abc import Iterable
from typing import Any, NamedTuple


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

    def output_has_ended(self, name: str) -> bool:
        """Tell whether a block anywhere downstream, such as a Head, takes no more."""
        return any(map(self.has_ended, _reached({name}, self.streams)))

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


def _reached(names: set[str], edges: list[Edge]) -> set[str]:
    while more := {edge.target for edge in edges if edge.source in names} - names:
        names = names | more
    return names
