"""Lets whoever runs long work, such as a search or a fit, end it between two steps."""

from collections.abc import Callable
from contextvars import ContextVar

_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


class Cancelled(BaseException):
    """The result is no longer wanted. Like KeyboardInterrupt, it passes `except Exception`."""


def check_cancelled() -> None:
    """Call this between the steps of long work. It raises only inside `cancel_when`."""
    if _is_cancelled.get()():
        raise Cancelled


class cancel_when:
    """Applies to this thread, and to those that it starts with `contextvars.copy_context().run`.

    Every call of a block enters one, and a class costs less than a generator.
    """

    def __init__(self, condition: Callable[[], bool]) -> None:
        self._condition = condition

    def __enter__(self) -> None:
        self._token = _is_cancelled.set(self._condition)

    def __exit__(self, *_: object) -> None:
        _is_cancelled.reset(self._token)
