"""Saves pictures."""

from pathlib import Path
from typing import Any

from ..core.errors import InputError, writing_to


def check_plot_path(path: Path) -> None:
    """Refuse a picture's name before the work, not after it."""
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"the plot '{path}' must end in .png, .pdf or .svg")
    if not path.parent.is_dir():
        raise InputError(f"the folder '{path.parent}' does not exist; create it, or plot elsewhere")


def save_plot(figure: Any, path: Path) -> None:
    with writing_to(path):
        figure.savefig(path, dpi=110)
