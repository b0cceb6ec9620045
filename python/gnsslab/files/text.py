"""Opens a user's text file, however it was saved or packed."""

import codecs
import gzip
import zlib
from pathlib import Path

from ..errors import InputError

_OTHER_PACKINGS = {
    b"\x1f\x9d": "compressed with Unix compress (.Z)",
    b"PK\x03\x04": "a zip archive",
    b"BZh": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
}


def read_lines(path: Path, role: str, limit_bytes: int) -> list[str]:
    """Return the lines of a plain or gzipped file. `role` names the file in errors."""
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(limit_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"{role} '{path}' does not exist; check the path") from None
    except EOFError:
        raise InputError(
            f"{role} '{path}' is cut off inside its gzip data; fetch it again"
        ) from None
    except (gzip.BadGzipFile, zlib.error):
        raise InputError(f"{role} '{path}' has damaged gzip data; fetch it again") from None
    except OSError as error:
        raise InputError(f"{role} '{path}' cannot be read: {error.strerror}") from None

    if len(data) > limit_bytes:
        raise InputError(
            f"{role} '{path}' holds more than {limit_bytes >> 20} MiB; check that it is the right "
            "file, or divide it"
        )
    for magic, packing in _OTHER_PACKINGS.items():
        if data.startswith(magic):
            raise InputError(f"{role} '{path}' is {packing}; unpack it first")
    text = _decode(data)
    if not text.strip():
        raise InputError(f"{role} '{path}' is empty; fetch or export it again")
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    # Not splitlines(), which also breaks at characters that may stand in a comment.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
