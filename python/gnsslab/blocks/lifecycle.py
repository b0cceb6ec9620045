"""Runs flowgraphs so that faults and signals end them, where GNU Radio alone would hang."""

import atexit
import os
import signal
import sys
import threading
from queue import SimpleQueue
from typing import Any

_supervisors: list[SimpleQueue[Any]] = []
# Set while a flowgraph is being stopped early, so that blocks drop the work that they have queued.
aborting = threading.Event()


def run_flowgraph(top_block: Any) -> None:
    """Run a flowgraph to its end, with its files closed on every way out.

    A fault in one of this module's blocks, Ctrl-C or SIGTERM stops it and raises SystemExit, so a
    script ends with one line and a non-zero status.
    """
    # Holds a fault's text, a signal's number, or None at the end. Safe to use in a signal handler.
    events: SimpleQueue[Any] = SimpleQueue()
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            handlers[number] = signal.signal(number, lambda caught, _: events.put(caught))

    def wait() -> None:
        top_block.wait()
        events.put(None)

    _supervisors.append(events)
    try:
        top_block.start()
        waiter = threading.Thread(target=wait)
        waiter.start()
        event = events.get()
        if event is not None:
            aborting.set()
            for number in handlers:
                signal.signal(number, signal.SIG_DFL)  # a second signal does not wait
        top_block.stop()
        waiter.join()
    finally:
        aborting.clear()
        _supervisors.remove(events)
        for number, handler in handlers.items():
            signal.signal(number, handler)

    if isinstance(event, str):
        raise SystemExit(event)
    if event is not None:
        print(f"gnsslab: stopped by {signal.Signals(event).name}", file=sys.stderr)
        raise SystemExit(128 + event)


def report_fault(line: str) -> None:
    """End the run because a block has failed. Called on that block's thread."""
    if _supervisors:
        for events in _supervisors:
            events.put(line)
        return
    print(line, file=sys.stderr)
    atexit.register(_exit_with_failure)
    # Companion's scripts catch SIGTERM to stop the graph and close their window.
    if callable(signal.getsignal(signal.SIGTERM)):
        os.kill(os.getpid(), signal.SIGTERM)


def _exit_with_failure() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(1)
