"""The errors and warnings that users meet."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("gnsslab")


class InputError(ValueError):
    """A setting, a file or the disk prevents the work. The message gives cause and remedy."""


class FlowgraphError(RuntimeError):
    """A block failed, and its flowgraph was stopped. The block's own error is `__cause__`."""


def describe(error: BaseException) -> str:
    """Return one line for an error, naming its type only where it was not foreseen."""
    text = " ".join(str(error).splitlines())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


@contextmanager
def writing_to(name: object) -> Iterator[None]:
    """Turn a failure to write into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"'{name}' cannot be written: {error.strerror}") from None
