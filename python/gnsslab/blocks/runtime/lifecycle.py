"""Runs flowgraphs so that faults and signals end them, where GNU Radio alone would hang."""

import atexit
import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from gnuradio import gr

_POLL_S = 0.1
_GRACE_S = 0.7  # for blocks to stop, before a search or a fit that nobody wants is left behind

_supervisors: list[SimpleQueue[Any]] = []
# Set while a flowgraph is being stopped early, so that blocks drop the work that they have queued.
aborting = threading.Event()
# The blocks that have files open. They are waited for, however long they take.
writing: set[int] = set()
# Statuses with which to leave at once, each if its condition still holds when Python exits.
_forced_exits: list[tuple[int, Callable[[], bool]]] = []


def run_flowgraph(top_block: Any) -> None:
    """Run a flowgraph to its end, with its files closed on every way out.

    A fault in any block, Ctrl-C or SIGTERM stops it and raises SystemExit, so a script ends with
    one line and a non-zero status.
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

    waiter, deaths = threading.Thread(target=wait, daemon=True), _ThreadDeaths()
    _supervisors.append(events)
    try:
        top_block.start()
        waiter.start()
        event = _first_event(events, deaths)
        if event is not None:
            aborting.set()
            for number in handlers:
                signal.signal(number, signal.SIG_DFL)  # a second signal does not wait
        top_block.stop()
        waiter.join(_GRACE_S)
        while writing and waiter.is_alive():
            waiter.join(_POLL_S)
    finally:
        aborting.clear()
        _supervisors.remove(events)
        for number, handler in handlers.items():
            signal.signal(number, handler)

    # A file that could not be closed matters more than the signal that closed it.
    every_event = [event, *(events.get() for _ in range(events.qsize()))]
    fault = next((line for line in every_event if isinstance(line, str)), None)
    if fault or event:
        status = 1 if fault else 128 + event
        _forced_exits.append((status, waiter.is_alive))  # Python crashes if it ends under a block
        if not fault:
            print(f"gnsslab: stopped by {signal.Signals(event).name}", file=sys.stderr)
        raise SystemExit(fault or status)


def _first_event(events: SimpleQueue[Any], deaths: "_ThreadDeaths") -> Any:
    while True:
        with suppress(Empty):
            return events.get(timeout=_POLL_S) or deaths.latest()
        if line := deaths.latest():
            return line


class _ThreadDeaths:
    """When another module's block throws, GNU Radio logs it and ends that thread alone."""

    def __init__(self) -> None:
        self._threads: set[Path] = set()
        self._known = self._entries()

    def _entries(self) -> set[tuple[Any, str]]:
        return set(_gnuradio_log().get_map().get("thread_body_wrapper", ()))

    def latest(self) -> str | None:
        # The log is copied without a lock, so it is read as seldom as can be.
        before, self._threads = self._threads, set(Path("/proc/self/task").iterdir())
        if before == self._threads or not (entries := self._entries() - self._known):
            return None
        text = re.sub(r"^ERROR thread\[.*?<block (.*?)>\]", r"\1", min(entries)[1].strip())
        hint = "; is the disk full?" if "write failed" in text else ""
        return f"gnsslab: the block {text.splitlines()[0]}{hint}"


@cache
def _gnuradio_log() -> Any:
    log = gr.dictionary_logger_backend()
    gr.logging().add_default_sink(log)
    return log


def report_fault(line: str) -> None:
    """End the run because a block has failed. Called on that block's thread."""
    if _supervisors:
        for events in _supervisors:
            events.put(line)
        return
    print(line, file=sys.stderr)
    _forced_exits.append((1, lambda: True))
    # Companion's scripts catch SIGTERM to stop the graph and close their window.
    if callable(signal.getsignal(signal.SIGTERM)):
        os.kill(os.getpid(), signal.SIGTERM)


@atexit.register
def _force_exit() -> None:
    for status, applies in _forced_exits:
        if applies():
            with suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(status)
