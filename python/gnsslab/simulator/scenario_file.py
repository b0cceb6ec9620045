"""The `scenario` setting: a TOML file, or a recording's metadata, under the other settings."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ..core import values
from ..core.errors import InputError, log
from ..core.files import SIGMF_SUFFIXES, STANDARD_STREAM
from ..core.values import check_names, is_blank
from ..io.formats import FORMATS
from ..io.live_input import LOST_KEY, MOST_ENTRIES
from ..io.provenance import check_unchanged
from ..io.recording import format_version
from ..io.sigmf import read_metadata
from ..io.toml_file import read_toml
from .outputs import BAND_KEYS
from .route import LayoutSettings, is_live, resolved_trajectory
from .stored import stored_settings

FORMAT_VERSION = 1
_ATTITUDE_KEYS = {"attitude_deg", "attitude_file"}  # either takes the place of both


def with_scenario(
    given: Mapping[str, Any], in_files: Collection[str], wanted: Collection[str]
) -> dict[str, Any]:
    """Return the settings that are not blank, over the scenario's. An empty list clears one.

    A file may have any key of `in_files`, and of those the `wanted` ones are kept.
    """
    cleared = {
        name for name, value in given.items() if isinstance(value, list | tuple) and not value
    }
    given = {name: value for name, value in given.items() if not is_blank(value)}
    name = given.get("scenario")
    if name is None:
        return given
    path = values.path("scenario", name)
    if path.suffix in SIGMF_SUFFIXES:
        keys = _recorded(path.with_suffix(".sigmf-meta"), {*given, *cleared})
    else:
        keys = read_toml(path, "scenario", FORMAT_VERSION)
    try:
        check_names(keys, in_files, "key")
        keys = _anchored({key: keys[key] for key in keys if not is_blank(keys[key])}, path.parent)
    except InputError as error:
        raise InputError(f"scenario '{path}': {error}") from None
    if (
        "position" in given
        and "trajectory" not in given
        and isinstance(keys.get("trajectory"), str)
    ):
        log.warning("the scenario's trajectory file still places the antenna, not the position")
    if "trajectory" in given and "trajectory" in keys:  # these describe the one that it replaces
        cleared |= LayoutSettings.described().keys()
        if not is_live(resolved_trajectory(given["trajectory"])):
            cleared.add("states")
    if given.keys() & _ATTITUDE_KEYS:
        cleared |= _ATTITUDE_KEYS
    if "outputs" in {*given, *cleared}:
        cleared.add("only_outputs")
    return {key: value for key, value in keys.items() if key in {*wanted} - cleared} | given


def warn_of_corrections(scenario: Path | None, corrections: Collection[str]) -> None:
    """Say so if a recording was made from a reading of its trajectory that has been corrected."""
    if corrections and scenario and scenario.suffix in SIGMF_SUFFIXES:
        path = scenario.with_suffix(".sigmf-meta")
        if format_version(read_metadata(path).fields, path) == 1:
            log.warning(
                "the samples of '%s' are not made again exactly, since its trajectory is now read "
                "differently: %s",
                path,
                "; ".join(corrections),
            )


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
    if "attitude_file" in keys:
        keys["attitude_file"] = anchor("attitude_file", keys["attitude_file"])
    if keys.get("output", STANDARD_STREAM) != STANDARD_STREAM:
        keys["output"] = str(anchor("output", keys["output"]))
    if "trajectory" in keys:
        route = resolved_trajectory(keys["trajectory"], folder)
        is_file = isinstance(route, str)
        keys["trajectory"] = str(anchor("trajectory", keys["trajectory"])) if is_file else route
    return keys


def _recorded(path: Path, overridden: Collection[str]) -> dict[str, Any]:
    fields = read_metadata(path).fields
    keys = stored_settings(fields, path)
    if fields.get(LOST_KEY) and not MOST_ENTRIES.keys() & {*overridden}:
        raise InputError(
            f"'{path}' lacks the live commands or states of its run, which had too many "
            "or lost some; give commands=[] to make its scenario without them"
        )
    check_unchanged(fields, {key: keys[key] for key in keys if key not in overridden})
    outputs = [one for one in values.items(keys.get("outputs")) if isinstance(one, dict)]
    for band in (keys, *outputs):
        if band.get("bandwidth") == keys.get("samp_rate"):
            band["bandwidth"] = None  # so that it follows a new rate
    if outputs and "outputs" not in overridden:
        keys |= dict.fromkeys(BAND_KEYS)  # they only repeat those of the recorded output
    formats = {one.sigmf_name: name for name, one in FORMATS.items()}
    return keys | {"format": formats.get(str(fields.get("core:datatype")))}
