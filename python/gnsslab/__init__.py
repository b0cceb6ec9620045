"""A GNSS signal test bench for GNU Radio. Only the names in `__all__` are public."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

from .version import VERSION as __version__

# Imported on first use, so that the engines work without GNU Radio. Type checkers read the same
# list.
_HOMES = {
    alias.name: node.module
    for node in ast.parse(Path(__file__).with_suffix(".pyi").read_text()).body
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
