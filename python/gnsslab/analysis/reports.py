"""The name of a report, which is a page and its picture."""

import os
from pathlib import Path
from typing import Any

from ..core import values
from ..core.errors import InputError
from ..core.files import refuse_standard_stream


def report_stem(name: str, given: Any) -> str | None:
    if given is None:
        return None
    refuse_standard_stream(values.path(name, given))
    stem = str(values.path(name, given)).removesuffix(".md").removesuffix(".png")
    is_folder = os.fspath(given).endswith("/") or stem.endswith("/")
    if not stem or is_folder or not Path(stem).parent.is_dir():
        raise InputError(f"the report '{given}' needs a name in a folder that exists")
    return stem
