"""Lets Companion check a block's fields before the run.

An assertion in a block's definition cannot say what is wrong. A field's `dtype` can: Companion
evaluates it after every edit, and shows a text that is no type as that field's error. So each
definition ends with a hidden field, `check`, whose type is the `verdict`.
"""

from collections.abc import Mapping
from typing import Any


def verdict(block: str, fields: Mapping[str, Any]) -> str:
    """Return what is wrong with the fields, or else Companion's type "raw"."""
    try:
        from .field_settings import fault_of

        return fault_of(block, fields) or "raw"
    except ImportError:  # Companion's Python may lack libraries that the run's Python has
        return "raw"
