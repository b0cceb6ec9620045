"""The files that a recording was made from. Metadata names them so that it can be shared."""

import hashlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import InputError

SCENARIO_KEY, RDSS_KEY = "gnsslab:scenario", "gnsslab:rdss"
INPUTS_KEY = "gnsslab:inputs"  # each file's SHA-256, by its path
_SETTINGS_KEYS = (SCENARIO_KEY, RDSS_KEY)
COMPUTED_KEYS = (*_SETTINGS_KEYS, INPUTS_KEY)


def files_in(settings: Any) -> list[str]:
    """Return the files that stored settings name. In memory those are absolute paths."""
    found: list[str] = []
    _map_text(settings, lambda text: found.append(text) if text.startswith("/") else None)
    return found


def checksum(path: str | Path) -> str | None:
    """Return None for what cannot be read again, such as a pipe."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113 (never raises)
        return None
    digest = hashlib.sha256()
    with Path(path).open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def with_checksums(fields: Mapping[str, Any], inputs: list[str]) -> dict[str, Any]:
    """Return SigMF's global object with every input listed. A checksum that it has is kept."""
    known = fields.get(INPUTS_KEY, {})
    names = [*files_in([fields.get(key) for key in _SETTINGS_KEYS]), *inputs]
    sums = known | {name: checksum(name) for name in names if name not in known}
    return {**fields, INPUTS_KEY: sums} if sums else dict(fields)


def to_relative(fields: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Return the global object as it is stored in that folder."""
    folder, home = folder.resolve(), Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111

    def shareable(path: Path) -> str:
        if path.is_relative_to(home) and not folder.is_relative_to(home):
            return f"~/{path.relative_to(home)}"  # the way there would spell the user's name
        relative = os.path.relpath(path, folder)
        return relative if relative.startswith("../") else f"./{relative}"

    return _renamed(fields, lambda name: shareable(Path(name)))


def to_absolute(fields: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Undo `to_relative`. An input that has moved is also looked for in the folder itself."""

    def located(name: str) -> str:
        places = (folder / os.path.expanduser(name), folder / Path(name).name)  # noqa: PTH111
        return os.path.realpath(next(filter(os.path.exists, places), places[0]))

    return _renamed(fields, located)


def check_unchanged(fields: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """Raise InputError if a file that those settings name is not the one that was recorded."""
    sums = fields.get(INPUTS_KEY, {})
    for key, value in settings.items():
        for name in files_in(value):
            if sums.get(name) and checksum(name) not in (None, sums[name]):
                raise InputError(
                    f"'{name}' has changed since the recording was made; put the original back, "
                    f"or give {key} yourself to use it as it is"
                )


def _renamed(fields: Mapping[str, Any], rename: Callable[[str], str]) -> dict[str, Any]:
    sums = fields.get(INPUTS_KEY)
    if not isinstance(sums, dict):
        return {key: value for key, value in fields.items() if key != INPUTS_KEY}
    names = {name: rename(name) for name in sums}
    settings = {key: fields[key] for key in _SETTINGS_KEYS if key in fields}
    return {
        **fields,
        **_map_text(settings, lambda text: names.get(text, text)),
        INPUTS_KEY: {names[name]: digest for name, digest in sums.items()},
    }


def _map_text(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _map_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
