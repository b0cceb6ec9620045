"""What every block shares: its flowgraph keeps it alive, and a fault in it ends the run."""

import time
import weakref
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from ...core.cancellation import Cancelled, cancel_when
from ...core.errors import FlowgraphError, describe, log
from .buffers import Port
from .contents import join_container
from .messages import to_pmt
from .real_time import Margin
from .supervisor import Supervisor
from .time_line import TimeLine

WORK_DONE = -1
METADATA_TAG = "gnsslab_metadata"
TRUTH_TAG = "gnsslab_truth"
LIVE_INPUT_TAG = "gnsslab_live_input"
ANNOTATION_TAG = "gnsslab_annotation"
# GNU Radio's names for the stream types.
STREAM_ITEMS = {"complex": np.complex64, "sc16": (np.int16, 2)}
# GNU Radio reaches these only after a failed look-up, which is slow for what every call uses.
_OFTEN_CALLED = ("alias", "consume", "get_tags_in_range", "nitems_read", "nitems_written")


class Block(gr.basic_block):
    """Subclasses implement `_begin`, `_process` and `_end`, and may raise in any of them.

    `_process` is called once every input has a new sample. It sees all the input there is, and
    returns how many samples it took from each input and gave to each output.
    """

    def __init__(
        self, name: str, in_sig: Sequence[Any] | None, out_sig: Sequence[Any] | None
    ) -> None:
        gr.basic_block.__init__(self, name=name, in_sig=in_sig, out_sig=out_sig)
        for method in _OFTEN_CALLED:
            setattr(self, method, getattr(self.gateway, method))
        self._input_ports, self._output_ports = (
            [Port(item) for item in sig or ()] for sig in (in_sig, out_sig)
        )
        self._name = name
        self._failed = False
        self._warned: set[str] = set()
        self._input_buffer = 0
        self._time_lines: list[TimeLine] = []
        self._large_outputs = 0
        self._margin: Margin | None = None
        self._supervisor = Supervisor()

    def _begin(self) -> None:
        pass

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        raise NotImplementedError

    def _end(self) -> None:
        pass

    def to_basic_block(self) -> Any:
        join_container(self)
        return super().to_basic_block()

    def start(self) -> bool:
        self._failed, self._supervisor = False, Supervisor.enter(self)
        if self._input_buffer:
            self.set_output_multiple(1)
        for line in self._time_lines:
            line.restart()
        self._guarded(self._forget_old_subscribers)
        self._guarded(self._begin)
        return True

    def _forget_old_subscribers(self) -> None:
        """GNU Radio keeps those of an earlier flowgraph, and throws if they no longer exist."""
        names = self._supervisor.topology.names
        for port in map(pmt.intern, pmt.to_python(self.message_ports_out())):
            subscribers = self.message_subscribers(port)
            for subscriber in [pmt.nth(n, subscribers) for n in range(pmt.length(subscribers))]:
                if names and str(pmt.car(subscriber)) not in names:
                    self.message_port_unsub(port, subscriber)

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [self.gateway.history()] * ninputs

    def handle_general_work(
        self, room: int, counts: list[int], inputs: list[Any], outputs: list[Any]
    ) -> int:
        """The scheduler calls this."""
        return self.general_work(
            list(map(Port.view, self._input_ports, inputs, counts)),
            list(map(Port.view, self._output_ports, outputs, repeat(room))),
        )

    def general_work(self, input_items: list[Any], output_items: list[Any]) -> int:
        began = time.perf_counter()
        count = None if self._failed else self._guarded(self._process, input_items, output_items)
        if count is None:
            return WORK_DONE
        if count > 0:
            self._note_work(count, began)
            if input_items:
                self.gateway.consume_each(count)
            for line in self._time_lines:
                line.advance(count)
        elif not input_items and self._supervisor.topology.output_has_ended(self.alias()):
            return WORK_DONE  # GNU Radio tells a source only once its buffer is full
        return count

    def stop(self) -> bool:
        self._guarded(self._end)
        if self._input_buffer:
            self._enlarge_input(self._input_buffer)
        for port in range(self._large_outputs):
            self.set_max_output_buffer(port, -1)  # or GNU Radio 3.10.5 shrinks it on restart
        supervisor, self._supervisor = self._supervisor, Supervisor()
        self._guarded(supervisor.leave, self)
        return True

    def _guarded(self, step: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with cancel_when(self._supervisor.is_cancelled):
                return step(*arguments)
        except Cancelled:
            pass
        except BaseException as error:
            if not self._failed:
                self._failed = True
                fault = FlowgraphError(f"gnsslab {self._name}: {describe(error)}")
                fault.__cause__ = error
                self._supervisor.report(fault)
        return None

    def _watch_margin(self, samp_rate: float) -> None:
        """From now on, report the speed on `status`."""
        self._margin = Margin(samp_rate)

    def _note_work(self, samples: int, began: float) -> None:
        if self._margin and (factor := self._margin.add(samples, began)):
            self._status("margin", real_time_factor=factor)
            if self._margin.has_run_out:
                self._warn_once(
                    f"{self._name} runs at {factor:.2f} times real time: a file is unharmed, but a "
                    "radio would underrun; lower the rate or the load, or use a GPU",
                    "margin",
                )

    def _status(self, event: str, **details: Any) -> None:
        self._publish("status", {"event": event, **details})

    def _enlarge_output(self, buffer: int, ports: int = 1) -> None:
        """A call into Python costs 0.1 ms, so calls must be long, behind a paced sink too."""
        for port in range(ports):
            self.set_min_output_buffer(port, buffer)
        self.set_min_noutput_items(buffer // 8)
        self._large_outputs = ports

    def _enlarge_input(self, buffer: int = 1 << 19) -> None:
        """For a sink. The block upstream owns the buffer, but makes room for two output multiples.

        The multiple holds only between runs, as it would drop the stream's tail. A history
        would serve too, but a lock drops that many samples.
        """
        self._input_buffer = buffer
        self.set_output_multiple(buffer // 2)

    def _keep_input_buffer(self) -> None:
        if self._input_buffer:
            self._input_buffer = 0
            self.set_output_multiple(1)

    def _follow(
        self,
        samp_rate: float | None = None,
        center_freq: float | None = None,
        *,
        port: int = 0,
        needs_rate: bool = True,
    ) -> TimeLine:
        """Return an input's time line. Call this in the constructor, and its `span` in `_process`.

        The rate and frequency are those given, or else the tagged ones. With `needs_rate`, a
        stream that does not say its rate ends the run.
        """
        block = weakref.proxy(self)
        line = TimeLine(
            self._name,
            lambda first, end: block.get_tags_in_range(port, first, end),
            lambda: block._supervisor.topology.is_resampled(block.alias(), port),
            samp_rate,
            center_freq,
            needs_rate,
        )
        self._time_lines.append(line)
        return line

    def _listen(self, port: str, handler: Callable[[Any], None]) -> None:
        """Register a message input whose handler may raise."""

        def guarded(message: Any) -> None:
            began = time.perf_counter()
            self._guarded(handler, message)
            self._note_work(0, began)

        # GNU Radio finds a handler on the block, by its name.
        guarded.__name__ = f"_on_{port}_message"
        setattr(self, guarded.__name__, guarded)
        self.message_port_register_in(pmt.intern(port))
        self.set_msg_handler(pmt.intern(port), guarded)

    def _tag_next(self, tags: dict[str, Any], after: int = 0, port: int = 0) -> None:
        """Tag the next sample out, or one further on. A value of None is left out."""
        for key, value in tags.items():
            if value is not None:
                offset = self.nitems_written(port) + after
                self.add_item_tag(port, offset, pmt.intern(key), to_pmt(value))

    def _publish(self, port: str, message: dict[str, Any]) -> None:
        self.message_port_pub(pmt.intern(port), to_pmt(message))

    def _warn_once(self, text: str, kind: str | None = None) -> None:
        if (kind or text) not in self._warned:
            self._warned.add(kind or text)
            log.warning("%s", text)

    def _reply(self, port: str, reply_port: str, message: dict[str, Any]) -> None:
        """Answer the blocks that feed a message input, if they have an input for that."""
        topology, target = self._supervisor.topology, (self.alias(), port)
        for edge in topology.messages:
            sender = topology.blocks.get(edge.source) if edge[2:] == target else None
            if sender and sender.has_msg_port(pmt.intern(reply_port)):
                sender._post(pmt.intern(reply_port), to_pmt(message))

    def _has_listeners(self, port: str) -> bool:
        return not pmt.is_null(self.message_subscribers(pmt.intern(port)))
