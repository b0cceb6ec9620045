"""Opens a user's text file, however it was saved or packed."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..core.errors import InputError

# What a spreadsheet leaves for an error or a narrow column: #DIV/0!, #N/A, ####. Not a comment.
DAMAGED_CELL = r"#(?:[A-Z/0]+[!?]|N/A|##+(?=\s*[,;\t]))"

_OTHER_PACKINGS = {
    b"\x1f\x9d": "compressed with Unix compress (.Z)",
    b"PK\x03\x04": "a zip archive",
    b"BZh": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
}
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_lines(path: Path, role: str, limit_bytes: int) -> list[str]:
    """Return the lines of a plain or gzipped file. `role` names the file in errors."""
    what = f"{role} '{path}'"
    with _unpacked(path, what) as file:
        data = file.read(limit_bytes + 1)
    _check(data, what, limit_bytes, is_long=len(data) > limit_bytes)
    text = _decode(data)
    if not text.strip():
        raise _empty(what)
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    # Not splitlines(), which also breaks at characters that may stand in a comment.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")


@contextmanager
def open_text(path: Path, role: str, limit_bytes: int) -> Iterator[TextIO]:
    """Open a file of numbers that is too long to hold as text. It can be read more than once."""
    what = f"{role} '{path}'"
    with _unpacked(path, what) as file:
        head = file.read(4096)
        file.seek(limit_bytes)
        _check(head, what, limit_bytes, is_long=bool(file.read(1)))
        if len(head) < 4096 and not _decode(head).strip():
            raise _empty(what)
        file.seek(0)
        encoding = "utf-16" if head.startswith(_UTF16_MARKS) else "utf-8-sig"
        with io.TextIOWrapper(file, encoding, errors="replace") as text:
            yield text


@contextmanager
def _unpacked(path: Path, what: str) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except FileNotFoundError:
        raise InputError(f"{what} does not exist; check the path") from None
    except EOFError:
        raise InputError(f"{what} is cut off inside its gzip data; fetch it again") from None
    except (gzip.BadGzipFile, zlib.error):
        raise InputError(f"{what} has damaged gzip data; fetch it again") from None
    except OSError as error:
        raise InputError(f"{what} cannot be read: {error.strerror or error}") from None


def _check(head: bytes, what: str, limit_bytes: int, is_long: bool) -> None:
    if is_long:
        raise InputError(
            f"{what} holds more than {limit_bytes >> 20} MiB; check that it is the right file, or "
            "divide it"
        )
    for magic, packing in _OTHER_PACKINGS.items():
        if head.startswith(magic):
            raise InputError(f"{what} is {packing}; unpack it first")


def _empty(what: str) -> InputError:
    return InputError(f"{what} is empty; fetch or export it again")


def _decode(data: bytes) -> str:
    if data.startswith(_UTF16_MARKS):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
