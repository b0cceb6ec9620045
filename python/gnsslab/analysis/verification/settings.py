"""The settings of a verification."""

import os
from pathlib import Path
from typing import Any

from ...core import settings, values
from ...core.errors import InputError
from ...core.settings import FileName, OptionalNumber, Setting, Whole, number, whole


def _report_stem(name: str, given: Any) -> str | None:
    if given is None:
        return None
    stem = str(values.path(name, given)).removesuffix(".md").removesuffix(".png")
    is_folder = os.fspath(given).endswith("/") or stem.endswith("/")
    if not stem or is_folder or not Path(stem).parent.is_dir():
        raise InputError(f"the report '{given}' needs a name in a folder that exists")
    return stem


class Settings(settings.Settings):
    windows: Whole = whole(3, "Epochs to measure at.", 1, 10_000)
    dwell_s: OptionalNumber = number(
        None, "The time measured after each.", "s", 0.03, 10, unset="0.25 to 1"
    )
    output: Setting[FileName | None, str | None] = Setting(
        None,
        "The report's name, less .md and .png.",
        _report_stem,
        unset="NAME.verify; in Python, no report",
        option="-o --output",
        metavar="REPORT",
    )
