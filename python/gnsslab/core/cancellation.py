"""Lets whoever runs long work, such as a search or a fit, end it between two steps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


class Cancelled(BaseException):
    """The result is no longer wanted. Like KeyboardInterrupt, it passes `except Exception`."""


def check_cancelled() -> None:
    """Call this between the steps of long work. It raises only inside `cancel_when`."""
    if _is_cancelled.get()():
        raise Cancelled


@contextmanager
def cancel_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Applies to this thread, and to those that it starts with `contextvars.copy_context().run`."""
    token = _is_cancelled.set(condition)
    try:
        yield
    finally:
        _is_cancelled.reset(token)
