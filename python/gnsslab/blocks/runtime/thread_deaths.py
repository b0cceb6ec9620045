"""When another module's block throws, GNU Radio logs it and ends that thread alone."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from gnuradio import gr

from ...core.errors import FlowgraphError

_TASKS = Path("/proc/self/task")
_ENTRY = re.compile(r"ERROR thread\[.*?<block (.*?) ?\((\d+)\)>\]: (.*)")
_NAME_LENGTH = 15  # Linux cuts a thread's name to this


class ThreadDeaths:
    """Picks one flowgraph's out of the log, which the whole process shares. Make it first."""

    def __init__(self) -> None:
        self._threads, self._read = set(_TASKS.iterdir()), _entries()
        self._own_threads: dict[Path, str] = {}
        self._own_ids: set[int] = set()
        self._deaths: list[tuple[str, str, str]] = []

    def watch(self, graph: Any, known_blocks: Iterable[Any]) -> None:
        """Call this as soon as the flowgraph has started."""
        before, self._threads = self._threads, set(_TASKS.iterdir())
        for thread in self._threads - before:
            with suppress(OSError):
                self._own_threads[thread] = (thread / "comm").read_text(errors="replace")[:-1]
        self._own_ids = {block.unique_id() for block in known_blocks}
        # A thread may have died too soon to be seen.
        edges = graph.edge_list() + graph.msg_edge_list()
        self._deaths = self._news()
        self._own_ids |= {int(number) for name, number, _ in self._deaths if name in edges}

    def fault(self, has_ended: bool = False) -> FlowgraphError | None:
        # The log is copied without a lock, so it is read as seldom as can be. A thread is listed
        # for a moment after it has been joined, so the list cannot show the flowgraph's end.
        before, self._threads = self._threads, set() if has_ended else set(_TASKS.iterdir())
        if before != self._threads:
            self._deaths += self._news()
        for name, number, text in self._deaths:
            if not self._is_own(name, number):
                continue
            hint = "; is the disk full?" * ("write failed" in text)
            fault = FlowgraphError(f"gnsslab: the block {name}({number}): {text}{hint}")
            fault.__cause__ = RuntimeError(text)
            return fault
        return None

    def _is_own(self, name: str, number: str) -> bool:
        ended = [own for thread, own in self._own_threads.items() if thread not in self._threads]
        return int(number) in self._own_ids or f"{name}{number}"[:_NAME_LENGTH] in ended

    def _news(self) -> list[Any]:
        before, self._read = self._read, _entries()
        found = (_ENTRY.search(text) for _, text in sorted(self._read - before))
        return [match.groups() for match in found if match]


def _entries() -> set[tuple[Any, str]]:
    if not hasattr(gr, "dictionary_logger_backend"):  # before GNU Radio 3.10.5
        return set()
    return set(_gnuradio_log().get_map().get("thread_body_wrapper", ()))


@cache
def _gnuradio_log() -> Any:
    log = gr.dictionary_logger_backend()
    gr.logging().add_default_sink(log)
    return log
