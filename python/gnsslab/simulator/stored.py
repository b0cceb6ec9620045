"""The scenario in a recording's metadata, and its one reader.

Its keys are the settings' public names, and each setting's `store` gives its value. A change to
the name or meaning of one raises the recording's format version, and adds a migration here.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..io.recording import FORMAT_VERSION, SCENARIO_KEY, format_version


def _from_version_1(keys: dict[str, Any]) -> dict[str, Any]:
    """State, as ordinary settings, whatever made the samples then and is no longer the default."""
    return {
        **keys,
        "ionosphere": "klobuchar"
        if keys.get("ionosphere") == "broadcast"
        else keys.get("ionosphere"),
        "geo_inclination_deg": 0,
    }


# By version: from the keys of that version to those of the next.
_MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: _from_version_1}


def stored_settings(fields: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """Return the settings in SigMF's global object, as today's keywords."""
    keys = fields.get(SCENARIO_KEY)
    if not isinstance(keys, dict) or "start" not in keys:
        raise InputError(f"'{path}' holds no scenario: the GNSS source did not make it")
    for version in range(format_version(fields, path), FORMAT_VERSION):
        keys = _MIGRATIONS[version](keys)
    return dict(keys)
