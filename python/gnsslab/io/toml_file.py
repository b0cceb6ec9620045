"""Reads a TOML file that a user wrote."""

import re
import sys
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.values import whole_number
from .text import read_lines

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

LIMIT_BYTES = 4 << 20
_SLIPS = {
    "[\u2018\u2019\u201c\u201d]": "use straight quotes",
    r'"[^"]*\\': "put a path with backslashes in single quotes, or use forward slashes",
    r"=\s*[-+]?\d+,\d|=\s*\[.*;": "write decimals with a point, and divide lists with commas",
    r"^[^=#\[]*$": "start a title or a comment with #",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"=\s*[^\s\"'\[{]*[A-DF-Za-df-z/]": "put text in quotes",
}


def read_toml(path: Path, role: str, version: int) -> dict[str, Any]:
    """Return a file's keys in lower case, less `format_version`, which may be up to `version`."""
    lines = read_lines(path, role, LIMIT_BYTES)
    try:
        keys = _lowered(tomllib.loads("\n".join(lines)))
        if whole_number("format_version", keys.pop("format_version", 1), 1, 2**31) > version:
            raise InputError("it is for a newer gr-gnsslab; upgrade to read it")
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{role} '{path}': {error}{_advice(str(error), lines)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{role} '{path}': {error}") from None
    return keys


def _lowered(value: Any) -> Any:
    if isinstance(value, list):
        return [_lowered(item) for item in value]
    if not isinstance(value, dict):
        return value
    keys: dict[str, Any] = {}
    for key, item in value.items():
        if key.lower() in keys:
            raise InputError(f"{key.lower()} is given twice")
        keys[key.lower()] = _lowered(item)
    return keys


def _advice(error: str, lines: list[str]) -> str:
    found = re.search(r"at line (\d+)", error)
    line = (lines[int(found[1]) - 1] if found else lines[-1])[:1000]
    slips = (advice for slip, advice in _SLIPS.items() if line and re.search(slip, line))
    return next((f"; {advice}" for advice in slips), "")
