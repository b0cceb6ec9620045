"""Writing files safely."""

import os
import select
import stat
import threading
from collections.abc import Iterable
from contextlib import suppress
from io import FileIO
from pathlib import Path

from . import values
from .cancellation import check_cancelled
from .errors import InputError

SIGMF_SUFFIXES = (".sigmf-data", ".sigmf-meta")
STANDARD_STREAM = "-"
POLL_S = 0.05


def is_special_file(path: Path) -> bool:
    """Tell a pipe, device or folder. It looks once, since another writer may be making the file."""
    try:
        return not stat.S_ISREG(path.stat().st_mode)
    except OSError:
        return False


def replace_text(path: Path, text: str) -> None:
    replace_bytes(path, text.encode())


def replace_bytes(path: Path, data: bytes) -> None:
    """Write a file in one step, so that a failure leaves its last version. Raises OSError."""
    if is_special_file(path):  # a device or a pipe, which a rename would destroy
        path.write_bytes(data)
        return
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".gnsslab-{os.getpid()}-{threading.get_ident()}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    """Raise InputError if an output is an input, by any name. A recording is both its files."""
    sources = [values.path("an input", name) for name in inputs if name]
    sources += [
        path.with_suffix(suffix)
        for path in sources
        for suffix in SIGMF_SUFFIXES
        if path.suffix in SIGMF_SUFFIXES
    ]
    for output in filter(os.path.isfile, outputs):
        if any(os.path.exists(source) and output.samefile(source) for source in sources):  # noqa: PTH110
            raise InputError(
                f"the output would replace this run's input '{output}'; choose another name"
            )


def refuse_standard_stream(name: str | os.PathLike[str]) -> None:
    """Some commands take - for a pipe, so the others must not make a file of that name."""
    if os.fspath(name) == STANDARD_STREAM:
        raise InputError("- stands for a pipe, and this needs a file; give a name")


def check_writable(path: Path) -> None:
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"'{path}' cannot be written; choose another name or folder")


def check_output(path: Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Call this before the work, for any output that is no recording: a plot, a report, a table."""
    refuse_standard_stream(path)
    refuse_overwrite([path], inputs)
    if path.suffix in SIGMF_SUFFIXES:
        raise InputError(f"'{path}' is the name of a recording's file; choose another ending")
    check_writable(path)


def append_whole(file: FileIO, data: memoryview, unit_bytes: int) -> None:
    """Write all of `data`; on failure, leave only whole units of it."""
    start = file.tell() if file.seekable() else 0
    try:
        while data:
            if (count := file.write(data)) is None:  # a full pipe
                check_cancelled()
                select.select([], [file], [], POLL_S)
            data = data[count or 0 :]
    except BaseException:
        with suppress(OSError):
            file.truncate(start + (file.tell() - start) // unit_bytes * unit_bytes)
        raise
