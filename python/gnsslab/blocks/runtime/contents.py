"""Records what a top block or a hierarchical block holds, which GNU Radio does not tell.

Nor does it keep a Python block alive. Only objects that hold a block of this module are touched,
and they get no reference cycle, so a radio is still closed as soon as its flowgraph is dropped.
"""

import inspect
import weakref
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from gnuradio import blocks, gr
from gnuradio.gr import gr_python

if TYPE_CHECKING:
    from .supervisor import Supervisor

_ROOM = 1 << 19


class Contents:
    def __init__(self, container: Any) -> None:
        self._container = weakref.ref(container)
        self._parts: dict[int, Any] = {}  # this module's blocks, and the containers that hold any
        self._connected: dict[int, Any] = {}  # the C++ side of blocks of any module
        self._relays: dict[tuple[int, int], Any] = {}  # by the input that each feeds
        self.supervisor: Supervisor | None = None
        own = vars(container)
        own["_gnsslab_contents"] = self
        own.update(primitive_connect=self._connect, primitive_disconnect=self._disconnect)
        if isinstance(container, gr.top_block):
            own["stop"] = self._stop
        else:
            own["to_basic_block"] = self._to_basic_block

    @classmethod
    def of(cls, container: Any) -> "Contents":
        return vars(container).get("_gnsslab_contents") or cls(container)

    def blocks(self) -> Iterator[Any]:
        """Yield the C++ side of every block that is known, at any depth."""
        yield from self._connected.values()
        # Blocks connected before the first of ours are known only if they are attributes.
        yield from _blocks_among([self._container()], set())
        for part in self._parts.values():
            if isinstance(part, gr.hier_block2):
                yield from Contents.of(part).blocks()
            else:
                yield part.gateway

    def keep_only(self, names: Collection[str]) -> None:
        """Let go of the blocks that have been disconnected."""
        for held in (self._parts, self._connected):
            for key, block in list(held.items()):
                if not isinstance(block, gr.hier_block2) and block.alias() not in names:
                    del held[key]

    def _connect(self, *ends: Any) -> None:
        """Takes a source, its port, a target and its port, or else one block."""
        container: Any = self._container()
        key = _input_of(ends)
        target: Any = self._parts.get(key[0])
        relay = None
        if key[1] in getattr(target, "_ports_needing_end", ()):
            # A hierarchical block hides the block whose end counts, so we add one that we can see.
            is_hidden = gr.cast_to_block_sptr(ends[0]) is None
            relay = blocks.copy(gr.sizeof_gr_complex) if is_hidden else None
        feeder: Any = self._parts.get(ends[0].unique_id())
        if isinstance(feeder, gr.basic_block) and hasattr(target, "_keep_input_buffer"):
            target._keep_input_buffer()  # our own blocks size their outputs, by `latency_s`
        elif key[1] in getattr(target, "_ports_needing_room", ()):
            _make_room(gr.cast_to_block_sptr(ends[0]), ends[1])
        if ends[2:] and hasattr(feeder, "_note_reader"):
            feeder._note_reader(ends[2].name())
        for edge in _through(relay, ends):
            container._impl.primitive_connect(*edge)
            self._note(filter(None, map(gr.cast_to_block_sptr, edge[::2])))
        self._relays.pop(key, None)
        if relay:
            self._relays[key] = relay

    def _disconnect(self, *ends: Any) -> None:
        container: Any = self._container()
        relay = self._relays.get(_input_of(ends))
        for edge in _through(relay, ends):
            container._impl.primitive_disconnect(*edge)

    def _note(self, found: Iterable[Any]) -> None:
        self._connected.update((block.unique_id(), block) for block in found)

    def _to_basic_block(self) -> Any:
        container: Any = self._container()
        join_container(container)
        return container._impl.to_basic_block()

    def _stop(self, *arguments: Any, **named: Any) -> Any:
        graph: Any = self._container()
        if supervisor := self.supervisor:
            supervisor.cancel()
        return type(graph).stop(graph, *arguments, **named)


def _input_of(ends: tuple[Any, ...]) -> tuple[int, int]:
    return (ends[2].unique_id(), ends[3]) if ends[2:] else (-1, 0)


def _make_room(feeder: Any, port: int) -> None:
    """For an input that needs a large buffer though the block's others keep theirs small."""
    if feeder is not None and feeder.min_output_buffer(0) < _ROOM:
        feeder.set_min_output_buffer(port, _ROOM)


def _through(relay: Any, ends: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    return [(*ends[:2], relay, 0), (relay, 0, *ends[2:])] if relay else [ends]


def join_container(part: Any) -> None:
    """Call this from `to_basic_block`, which is all that a block sees of being connected."""
    frame = inspect.currentframe().f_back.f_back  # type: ignore[union-attr]
    while frame and frame.f_globals.get("__name__") == gr.hier_block2.__module__:
        container, method = frame.f_locals.get("self"), frame.f_locals.get("func")
        if method and method.__name__ in ("connect", "msg_connect") and container is not part:
            contents = Contents.of(container)
            contents._parts[part.unique_id()] = part
            points = frame.f_locals.get("points") or map(frame.f_locals.get, ("src", "dst"))
            ends = (point[0] if isinstance(point, tuple) else point for point in points)
            contents._note(_blocks_among(ends, {id(container)}))
            part._gnsslab_container = weakref.ref(container)
        frame = frame.f_back


def flowgraph_of(part: Any) -> Any:
    """Return the top block in which a block was last connected, or None."""
    while part is not None and not isinstance(part, gr.top_block):
        part = vars(part).get("_gnsslab_container", lambda: None)()
    return part


def _blocks_among(values: Iterable[Any], seen: set[int]) -> Iterator[Any]:
    """Yield the C++ side of those that are blocks, and of hierarchical blocks' attributes."""
    for value in list(values):
        if isinstance(value, gr_python.block):
            yield value
        elif isinstance(value, gr.gateway.gateway_block):
            yield value.gateway
        elif isinstance(value, gr.hier_block2) and id(value) not in seen:
            seen.add(id(value))
            yield from _blocks_among(vars(value).values(), seen)
