"""GPU work that is captured once, and then launched again with a single call."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import cupy

T = TypeVar("T")


class CapturedGraph(Generic[T]):
    """Every launch uses the same addresses, so it fills the same `result`."""

    def __init__(self, stream: Any, enqueue: Callable[[], T]) -> None:
        """`enqueue` puts its work on that stream, which nothing else may use, and never waits."""
        # No other array ever gets the memory that the work frees.
        self._pool = cupy.cuda.MemoryPool()
        with stream, cupy.cuda.using_allocator(self._pool.malloc):
            rehearsed = enqueue()  # plans and uploads cannot be captured
            stream.synchronize()
            del rehearsed
            stream.begin_capture()
            try:
                self.result = enqueue()
            finally:
                self._graph = stream.end_capture()
        self._done = cupy.cuda.Event(disable_timing=True)

    def launch(self, stream: Any) -> None:
        self._graph.launch(stream)
        self._done.record(stream)

    def wait(self) -> T:
        self._done.synchronize()
        return self.result
