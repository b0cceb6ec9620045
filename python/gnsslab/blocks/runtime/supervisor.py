"""One run of one flowgraph: its faults, its stopping and its end."""

import atexit
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

import pmt
from gnuradio import gr

from ...core.errors import FlowgraphError
from ._exit_status import fail_at_exit
from .contents import Contents, flowgraph_of
from .real_time import low_latency
from .topology import Topology

SYSTEM_PORT = pmt.intern("system")
# Once this has reached its system port, a block with no stream input ends when it is next idle.
DONE = pmt.cons(pmt.intern("done"), pmt.from_long(1))

_lock = threading.RLock()  # blocks start and stop on threads of their own


class Supervisor:
    """Made by `run_flowgraph`, which takes its faults, or else by the first block to start."""

    def __init__(
        self, graph: Any = None, on_fault: Callable[[FlowgraphError], None] | None = None
    ) -> None:
        self.topology = Topology()
        self._graph, self._on_fault = graph, on_fault
        self._running: set[str] = set()
        self._told_to_end: set[str] = set()
        self._is_cancelled = False
        self._stopper: threading.Thread | None = None
        self._process = os.getpid()

    @classmethod
    def enter(cls, block: Any) -> "Supervisor":
        """Return the supervisor of a block that is starting."""
        graph = flowgraph_of(block)
        with _lock:
            if graph is None:
                self = cls()
            else:
                contents = Contents.of(graph)
                self = contents.supervisor = contents.supervisor or cls(graph)
                if not self._running:
                    self._find_blocks(contents)
            self._running.add(block.alias())
            low_latency.acquire()
        return self

    def _find_blocks(self, contents: Contents) -> None:
        # The edge lists are safe to read only now, while whoever starts the graph waits for us.
        edges = self._graph.edge_list(), self._graph.msg_edge_list()
        self.topology, self._told_to_end = Topology(*edges, contents.blocks()), set()
        contents.keep_only(self.topology.names)
        for block in self.topology.blocks.values():
            while not block.empty_p(SYSTEM_PORT):  # an unread DONE from the last run would end it
                block.delete_head_nowait(SYSTEM_PORT)
        atexit.register(self._stop_at_exit)  # which also keeps the flowgraph alive

    def leave(self, block: Any) -> None:
        with _lock:
            self._running.discard(block.alias())
            self.end_spent_blocks()
            is_last = not self._running
            if is_last and self._graph is not None:
                atexit.unregister(self._stop_at_exit)
                if not self._on_fault:
                    Contents.of(self._graph).supervisor = None
        low_latency.release()
        if is_last and self._stopper:
            self._stopper.join(1)  # or it might stop the next run; `unlock` can hold it up
        if sys.version_info < (3, 13) and threading.current_thread().name.startswith("Dummy-"):
            # Or Python would count GNU Radio's thread as alive for good.
            vars(threading)["_active"].pop(threading.get_ident(), None)

    def end_spent_blocks(self) -> None:
        with _lock:
            spent = self.topology.spent_senders(self._running) | self.topology.unread_sources()
            for name in spent - self._told_to_end:
                self._told_to_end.add(name)
                # A subscription is the only way to reach a block by its name.
                sender = gr.hier_block2("end", gr.io_signature(0, 0, 0), gr.io_signature(0, 0, 0))
                sender.message_port_register_out(SYSTEM_PORT)
                sender.message_port_sub(SYSTEM_PORT, pmt.cons(pmt.intern(name), SYSTEM_PORT))
                sender.message_port_pub(SYSTEM_PORT, DONE)

    def cancel(self) -> None:
        self._is_cancelled = True

    def is_cancelled(self) -> bool:
        return self._is_cancelled

    def report(self, fault: FlowgraphError) -> None:
        """End the run because a block has failed. Called on that block's thread."""
        self.cancel()
        if self._on_fault:
            self._on_fault(fault)
            return
        with _lock:
            if not self._stopper:
                print(fault, file=sys.stderr)
                fail_at_exit()
                # A block's own thread would deadlock with a `start` that is still under way.
                self._stopper = threading.Thread(target=self._stop_and_close, name="gnsslab-stop")
                self._stopper.start()

    def _stop_and_close(self) -> None:
        if self._graph is not None:
            gr.top_block.stop(self._graph)
        qt = sys.modules.get("PyQt5.QtCore")
        if qt and isinstance(self._graph, qt.QObject):  # Companion's flowgraph is its own window
            qt.QMetaObject.invokeMethod(self._graph, "close", qt.Qt.QueuedConnection)

    def _stop_at_exit(self) -> None:
        """Python crashes if it ends under a running block."""
        if os.getpid() == self._process:
            self.cancel()
            gr.top_block.stop(self._graph)
            gr.top_block.wait(self._graph)
