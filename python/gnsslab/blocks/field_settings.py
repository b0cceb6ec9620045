"""Checks the fields of a block in Companion with the block's own settings."""

import logging
import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from ..core.errors import InputError, log
from ..core.settings import REQUIRED, Settings
from ..core.values import is_blank
from .runtime.reporting_sink import StreamSettings

_READ_FILES = ("scenario", "burst_format", "coefficients", "previous")
_WITHOUT_PATH = {
    "recording_source": "choose a recording in File",
    "recording_sink": "give the recording a Name",
}


def fault_of(block: str, fields: Mapping[str, Any]) -> str | None:
    if block in _WITHOUT_PATH and fields.get("path") == "":
        return _WITHOUT_PATH[block]
    settings = getattr(import_module("..", __package__), block).__init__.settings

    def silence(_: logging.LogRecord) -> bool:
        return False

    log.addFilter(silence)  # warnings come with the run, and not at every key
    try:
        _check(settings, _given(settings, fields))
    except InputError as error:
        return str(error)
    finally:
        log.removeFilter(silence)
    return None


def _given(settings: type[Settings], fields: Mapping[str, Any]) -> dict[str, Any]:
    """As in the generated code, a field that is left at its default yields to a scenario file."""
    yields = bool(fields.get("scenario"))
    return {
        name: fields[name]
        for name, setting in settings.described().items()
        if not is_blank(fields.get(name)) and name != "path"  # the run's folder may be another
        if not (yields and name != "samp_rate" and np.array_equal(fields[name], setting.default))
    }


def _check(settings: type[Settings], given: dict[str, Any]) -> None:
    """A file may be made later, and a required value may come from the script's command line."""
    described = settings.described()
    absent = {name for name in _READ_FILES if name in given and not os.path.isfile(given[name])}  # noqa: PTH113 (never raises)
    absent |= {name for name, one in described.items() if one.default is REQUIRED} - given.keys()
    if absent:
        for name in given:
            if name not in absent:
                described[name].check(name, given[name])
    elif isinstance(checked := settings.from_keywords(given), StreamSettings):
        checked.before_stream()
