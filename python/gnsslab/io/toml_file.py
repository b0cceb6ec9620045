"""Reads a TOML file that a user wrote."""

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


def read_toml(path: Path, role: str, version: int) -> dict[str, Any]:
    """Return a file's keys in lower case, less `format_version`, which may be up to `version`."""
    lines = read_lines(path, role, LIMIT_BYTES)
    try:
        keys = _lowered(tomllib.loads("\n".join(lines)))
        if whole_number("format_version", keys.pop("format_version", 1), 1, 2**31) > version:
            raise InputError("it is for a newer gr-gnsslab; upgrade to read it")
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{role} '{path}' is not valid TOML: {error}") from None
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
