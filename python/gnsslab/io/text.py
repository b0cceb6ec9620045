"""Opens a user's text file, however it was saved or packed."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from charset_normalizer import from_bytes

from ..core.errors import InputError

# What a spreadsheet leaves for an error or a narrow column: #DIV/0!, #N/A, ####. Not a comment.
DAMAGED_CELL = r"#(?:[A-Z/0]+[!?]|N/A|##+(?=\s*[,;\t]))"

_HEAD_BYTES = 1 << 20
# Numbers are no language: left to judge how they read, the library takes UTF-8 for Cyrillic.
_FIRST_THAT_FITS: dict[str, Any] = {"steps": 1, "chunk_size": 1, "threshold": 1e9}
_FIRST_THAT_FITS["cp_isolation"] = ["utf_8", "utf_16", "cp1252", "latin_1"]
_OTHER_PACKINGS = {
    b"\x1f\x9d": "compressed with Unix compress (.Z); unpack it first",
    b"PK\x03\x04": "a zip archive or a workbook; unpack it first, or save the sheet as CSV",
    b"BZh": "compressed with bzip2; unpack it first",
    b"\xfd7zXZ": "compressed with xz; unpack it first",
}


class EmptyFile(InputError):
    pass


def read_lines(path: Path, role: str, limit_bytes: int) -> list[str]:
    """Return the lines of a plain or gzipped file. `role` names the file in errors."""
    with open_text(path, role, limit_bytes, newline="") as file:
        text = file.read().replace("\N{NO-BREAK SPACE}", " ")
    # Not splitlines(), which also breaks at characters that may stand in a comment.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")


@contextmanager
def open_text(
    path: Path, role: str, limit_bytes: int, newline: str | None = None
) -> Iterator[TextIO]:
    """Open a file that may be too long to hold as text. It can be read more than once."""
    what = f"{role} '{path}'"
    with _unpacked(path, what) as file:
        head = file.read(_HEAD_BYTES) + file.readline(_HEAD_BYTES)
        if file.seek(limit_bytes) == limit_bytes and file.read(1):
            problem = f"holds more than {limit_bytes >> 20} MiB"
            raise InputError(f"{what} {problem}; check that it is the right file, or divide it")
        for magic, problem in _OTHER_PACKINGS.items():
            if head.startswith(magic):
                raise InputError(f"{what} is {problem}")
        found = from_bytes(head + b" " * (len(head) % 2), **_FIRST_THAT_FITS).best()
        if found is None or not head.strip(b" \t\r\n\0\xef\xbb\xbf\xfe\xff"):
            raise EmptyFile(f"{what} is empty; fetch or export it again")
        file.seek(0)
        encoding = found.encoding.replace("utf_8", "utf_8_sig")
        with io.TextIOWrapper(file, encoding, "replace", newline) as text:
            yield text


@contextmanager
def _unpacked(path: Path, what: str) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            if path.suffix.lower() == ".kmz":
                archive = zipfile.ZipFile(file)
                yield archive.open(min(archive.namelist(), key=lambda n: not n.endswith(".kml")))
            else:
                yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except FileNotFoundError:
        raise InputError(f"{what} does not exist; check the path") from None
    except EOFError:
        raise InputError(f"{what} is cut off inside its gzip data; fetch it again") from None
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{what} has damaged gzip or zip data; fetch it again") from None
    except OSError as error:
        raise InputError(f"{what} cannot be read: {error.strerror or error}") from None
