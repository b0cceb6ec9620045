"""Background threads that an engine may keep, even across a fork."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakSet

R = TypeVar("R")

_lock = threading.RLock()
_with_threads: WeakSet["Workers"] = WeakSet()


class Workers:
    """A thread pool whose threads come when they are needed. Its tasks must not submit tasks."""

    def __init__(self, count: int, name: str) -> None:
        self._count, self._name = count, name
        self._pool: ThreadPoolExecutor | None = None

    def submit(self, task: Callable[..., R], *arguments: Any) -> Future[R]:
        with _lock:
            if self._pool is None:
                self._pool = ThreadPoolExecutor(self._count, self._name)
                _with_threads.add(self)
            with suppress(RuntimeError):  # pools close when the main thread ends, before others do
                return self._pool.submit(task, *arguments)
        done: Future[R] = Future()
        done.set_result(task(*arguments))
        return done

    def release(self) -> None:
        """Finish the tasks, and end the threads."""
        with _lock:
            pool, self._pool = self._pool, None
        if pool:
            pool.shutdown()


def _before_fork() -> None:
    """A child has none of its parent's threads, so it must inherit no unfinished task."""
    _lock.acquire()
    for workers in list(_with_threads):
        workers.release()


os.register_at_fork(
    before=_before_fork, after_in_parent=_lock.release, after_in_child=_lock.release
)
