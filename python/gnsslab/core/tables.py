"""Reads the constant tables that ship inside the package."""

import csv
from pathlib import Path


def read_table(module_file: str, name: str) -> list[dict[str, str]]:
    """Return the rows of tables/NAME.csv beside a module."""
    with (Path(module_file).parent / "tables" / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))
