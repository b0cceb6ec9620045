"""A sink whose messages are all out before the flowgraph ends."""

import math
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from ...core.errors import log
from .base import WORK_DONE, Block
from .windows import WindowQueue


class ReportingSink(gr.hier_block2):
    """One block collects windows, and another works on them inside one long message handler.

    A plain block learns of the stream's end only in `stop`, when its listeners may have gone.
    """

    def __init__(
        self,
        name: str,
        item: np.dtype[Any],
        expected: dict[str, float],
        windows: WindowQueue,
        port: str,
        report: Callable[[], Iterator[Any]],
    ) -> None:
        """`report` takes windows from the queue until they end, and yields the PMTs for `port`.

        `expected` gives the values that the stream's first tags should have.
        """
        super().__init__(name, gr.io_signature(1, 1, item.itemsize), gr.io_signature(0, 0, 0))
        collector = _Collector(name, item, expected, windows)
        reporter = _Reporter(name, windows, port, report)
        self.message_port_register_hier_out(port)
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
        self, name: str, item: np.dtype[Any], expected: dict[str, float], windows: WindowQueue
    ) -> None:
        super().__init__(name, [item], None)
        self._expected, self._windows = expected, windows
        self._enlarge_input()
        self.message_port_register_out(pmt.intern("windows"))

    def _begin(self) -> None:
        self._windows.reopen()

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        if self.nitems_read(0) == 0:
            for key, tagged in self._first_tags(*self._expected).items():
                if isinstance(tagged, float) and not math.isclose(
                    tagged, self._expected[key], rel_tol=1e-6
                ):
                    log.warning(
                        "the stream is tagged %s %.10g, but %s is set to %.10g",
                        key,
                        tagged,
                        self._name,
                        self._expected[key],
                    )
        self._windows.feed(inputs[0])
        return WORK_DONE if self._windows.abandoned else len(inputs[0])

    def _end(self) -> None:
        self._windows.finish()


class _Reporter(Block):
    def __init__(
        self, name: str, windows: WindowQueue, port: str, report: Callable[[], Iterator[Any]]
    ) -> None:
        super().__init__(name, None, None)
        self._windows, self._port, self._report = windows, pmt.intern(port), report
        self._listen("windows", self._run)
        self.message_port_register_out(self._port)

    def _begin(self) -> None:
        if self.empty_p(pmt.intern("windows")):  # a run can be stopped before its first message
            self.to_basic_block()._post(pmt.intern("windows"), pmt.PMT_T)

    def _run(self, _: Any) -> None:
        try:
            for message in self._report():
                self.message_port_pub(self._port, message)
        finally:
            self._windows.abandon()

    def _end(self) -> None:
        self._windows.abandon()
