"""Runs flowgraphs so that faults and signals end them, where GNU Radio alone would hang."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from ...core.errors import FlowgraphError
from .contents import Contents
from .supervisor import Supervisor
from .thread_deaths import ThreadDeaths

_POLL_S = 0.1

# A fault, a signal's number, or None at the end. This queue is safe to use in a signal handler.
Events = SimpleQueue[FlowgraphError | int | None]


def run_flowgraph(top_block: Any) -> None:
    """Run a flowgraph to its end, with its files closed on every way out.

    A fault in any block stops it and raises FlowgraphError. Ctrl-C or SIGTERM stops it and raises
    SystemExit with status 130 or 143.
    """
    events = Events()

    def wait() -> None:
        top_block.wait()
        events.put(None)

    waiter = threading.Thread(target=wait, name="gnsslab-wait", daemon=True)
    contents, supervisor = Contents.of(top_block), Supervisor(top_block, events.put)
    if contents.supervisor:
        raise RuntimeError("the flowgraph is running already; stop it and wait for it first")
    contents.supervisor, deaths = supervisor, ThreadDeaths()
    event: FlowgraphError | int | None
    try:
        with _catching_signals(events):
            top_block.start()
            deaths.watch(top_block, contents.blocks())
            waiter.start()
            while not (event := deaths.fault()):
                with suppress(Empty):
                    event = events.get(timeout=_POLL_S) or deaths.fault(has_ended=True)
                    break
                supervisor.end_spent_blocks()
    finally:
        contents.supervisor = None
        supervisor.cancel()
        if waiter.ident:
            top_block.stop()
            waiter.join()

    # A file that could not be closed matters more than the signal that closed it.
    every_event = [event, *(events.get() for _ in range(events.qsize()))]
    for one in every_event:
        if isinstance(one, FlowgraphError):
            raise one
    if isinstance(event, int):
        print(f"gnsslab: stopped by {signal.Signals(event).name}", file=sys.stderr)
        raise SystemExit(128 + event)


@contextmanager
def _catching_signals(events: Events) -> Iterator[None]:
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is not None:  # one set from C could not be put back
                handlers[number] = signal.signal(number, lambda caught, _: events.put(caught))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
