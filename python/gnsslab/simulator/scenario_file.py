"""The `scenario` setting: a TOML file, or a recording's metadata, under the other settings."""

import inspect
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..core.errors import InputError, log
from ..core.values import check_names, is_blank
from ..io.formats import FORMATS
from ..io.recording import FORMAT_VERSION as RECORDING_VERSION
from ..io.text import read_lines
from ..io.toml_file import read_toml
from .route import resolved_trajectory
from .settings import Settings

FORMAT_VERSION = 1
_ENGINE_KEYS = (*inspect.signature(Settings).parameters, "backend", "threads", "devices")
COMMAND_KEYS = ("output", "format", "export")
BLOCK_KEYS = ("output_type", "tx_time_s", "latency_s")


def with_scenario(given: dict[str, Any], own_keys: Collection[str] = ()) -> dict[str, Any]:
    """Return the settings that are not blank, over the scenario's. An empty list clears one.

    Of the keys that only the command or only the block takes, `own_keys` are kept.
    """
    known = {*_ENGINE_KEYS, *own_keys}
    check_names(given, {*known, "scenario"}, "setting")
    cleared = {
        name for name, value in given.items() if isinstance(value, list | tuple) and not value
    }
    given = {name: value for name, value in given.items() if not is_blank(value)}
    name = given.pop("scenario", None)
    if name is None:
        return given
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"scenario is {name!r}; give a file's path")
    path = Path(name).expanduser()
    if path.suffix in (".sigmf-meta", ".sigmf-data"):
        keys = _recorded(path.with_suffix(".sigmf-meta"))
    else:
        keys = read_toml(path, "scenario", FORMAT_VERSION)
    try:
        check_names(keys, (*_ENGINE_KEYS, *COMMAND_KEYS, *BLOCK_KEYS), "key")
        keys = _anchored({key: keys[key] for key in keys if not is_blank(keys[key])}, path.parent)
    except InputError as error:
        raise InputError(f"scenario '{path}': {error}") from None
    if (
        "position" in given
        and "trajectory" not in given
        and isinstance(keys.get("trajectory"), str)
    ):
        log.warning("the scenario's trajectory file still places the antenna, not the position")
    return {key: value for key, value in keys.items() if key in known - cleared} | given


def _anchored(keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    def anchor(key: str, name: Any) -> Path:
        if not isinstance(name, str):
            raise InputError(f"{key} is {name!r}; give a path, in quotes")
        path = folder / os.path.expanduser(name)  # noqa: PTH111
        from_windows = folder / os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111
        return from_windows if not os.path.exists(path) else path  # noqa: PTH110 (never raises)

    if "nav" in keys:
        names = keys["nav"] if isinstance(keys["nav"], list) else [keys["nav"]]
        keys["nav"] = [anchor("nav", name) for name in names]
    if "output" in keys:
        keys["output"] = str(anchor("output", keys["output"]))
    if "trajectory" in keys:
        route = resolved_trajectory(keys["trajectory"], folder)
        is_file = isinstance(route, str)
        keys["trajectory"] = str(anchor("trajectory", keys["trajectory"])) if is_file else route
    return keys


def _recorded(path: Path) -> dict[str, Any]:
    text = "\n".join(read_lines(path, "metadata", 64 << 20))
    try:
        fields = json.loads(text)["global"]
        if fields["gnsslab:format_version"] > RECORDING_VERSION:
            raise InputError(f"'{path}' is from a newer gr-gnsslab; upgrade to read it")
        stored = [
            name for name, one in FORMATS.items() if one.sigmf_name == fields["core:datatype"]
        ]
        keys = {**fields["gnsslab:scenario"]}
        if keys["bandwidth"] == keys["samp_rate"]:
            del keys["bandwidth"]  # so that it follows a new rate
        return {**keys, "format": stored[0] if stored else None}
    except (KeyError, TypeError, RecursionError, json.JSONDecodeError):
        raise InputError(f"'{path}' holds no scenario: the B1 source did not make it") from None
