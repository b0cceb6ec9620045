"""A sink whose messages are all out before the flowgraph ends."""

import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol, TypeVar

import numpy as np
import pmt
from gnuradio import gr

from ...core.settings import Settings
from .base import METADATA_TAG, WORK_DONE, Block
from .windows import StreamWindow, Tuning, WindowPlan, WindowQueue

S = TypeVar("S", bound=Settings)


class StreamSettings(Settings):
    """As a sink's first base, this keeps an engine's settings until the rate is known."""

    @classmethod
    def from_keywords(cls: type[S], given: Mapping[str, Any]) -> S:
        settings = super().from_keywords(given)
        settings._resolve(_given=dict(given))
        return settings

    def __post_init__(self) -> None:
        pass

    def before_stream(self) -> Settings:
        """Return the engine's settings at a generous rate, to find what is wrong at any."""
        raise NotImplementedError

    def settled(self, engine: type[S], **found: Any) -> S:
        """Return the engine's settings, checked against each other."""
        given = vars(self)["_given"]
        return engine(**{key: given[key] for key in given if key in engine.described()} | found)


class Analysis(Protocol):
    """What a sink does with its stream."""

    def plan(self, tuning: Tuning) -> WindowPlan:
        """Called at the start, and after each gap or retune."""

    def report(self, windows: Iterable[StreamWindow]) -> Iterator[Any]:
        """Take windows until they end, and yield the messages. Called on another thread."""


class ReportingSink(gr.hier_block2):
    """One block collects windows, and another works on them inside one long message handler.

    A plain block learns of the stream's end only in `stop`, when its listeners may have gone.
    """

    def __init__(
        self,
        name: str,
        item: np.dtype[Any],
        port: str,
        analysis: Analysis,
        samp_rate: float | None,
        center_freq: float | None,
        live: bool | None,
    ) -> None:
        """With `live`, windows are skipped so as not to hold the stream back; None, for a radio."""
        super().__init__(name, gr.io_signature(1, 1, item.itemsize), gr.io_signature(0, 0, 0))
        windows = WindowQueue()
        collector = _Collector(name, item, windows, analysis, samp_rate, center_freq, live)
        reporter = _Reporter(name, windows, port, analysis)
        self.message_port_register_hier_out(port)
        self._keep_input_buffer = collector._keep_input_buffer
        self.connect(self, collector)
        self.msg_connect(collector, "windows", reporter, "windows")
        self.msg_connect(reporter, port, self, port)
        finalizer: Any = weakref.finalize(self, _take_apart, self._impl, reporter.gateway, port)
        finalizer.atexit = False


def _take_apart(hier_block: Any, reporter: Any, port: str) -> None:
    """The C++ block holds itself by its message edge, and with that its input buffer."""
    hier_block.primitive_msg_disconnect(reporter, port, hier_block, port)
    hier_block.disconnect_all()


class _Collector(Block):
    def __init__(
        self,
        name: str,
        item: np.dtype[Any],
        windows: WindowQueue,
        analysis: Analysis,
        samp_rate: float | None,
        center_freq: float | None,
        live: bool | None,
    ) -> None:
        super().__init__(name, [item], None)
        self._windows, self._analysis, self._live = windows, analysis, live
        self._line = self._follow(samp_rate, center_freq)
        self._metadata: tuple[str, ...] = ()
        self._enlarge_input()
        self.message_port_register_out(pmt.intern("windows"))

    def _begin(self) -> None:
        has_radio = self._supervisor.topology.shares_stream_with_radio(self.alias())
        self._windows.is_live = has_radio if self._live is None else self._live
        self._windows.reopen()

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        span = self._line.span(len(inputs[0]))
        if span.begins or self.nitems_read(0) == 0:
            assert self._line.samp_rate is not None
            # A filter that declares its delay makes the first tags late.
            reach = span.length if self.nitems_read(0) else len(inputs[0])
            tags = self.get_tags_in_window(0, 0, reach, pmt.intern(METADATA_TAG))
            self._metadata = tuple(str(tag.value) for tag in tags) or self._metadata
            tuning = Tuning(self._line.samp_rate, self._line.center_freq, self._metadata)
            self._windows.begin_segment(span.position, tuning, self._analysis.plan(tuning))
        self._windows.feed(inputs[0][: span.length])
        return WORK_DONE if self._windows.abandoned else span.length

    def _end(self) -> None:
        self._windows.finish()


class _Reporter(Block):
    def __init__(self, name: str, windows: WindowQueue, port: str, analysis: Analysis) -> None:
        super().__init__(name, None, None)
        self._windows, self._port, self._analysis = windows, pmt.intern(port), analysis
        self._listen("windows", self._run)
        self.message_port_register_out(self._port)

    def _begin(self) -> None:
        if self.empty_p(pmt.intern("windows")):  # a run can be stopped before its first message
            self.to_basic_block()._post(pmt.intern("windows"), pmt.PMT_T)

    def _run(self, _: Any) -> None:
        try:
            for message in self._analysis.report(self._windows):
                self.message_port_pub(self._port, message)
        finally:
            self._windows.abandon()

    def _end(self) -> None:
        self._windows.abandon()
