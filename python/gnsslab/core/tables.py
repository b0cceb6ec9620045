"""Reads the constant tables that ship inside the package."""

import csv
from functools import cache
from pathlib import Path


def read_table(module_file: str, name: str) -> list[dict[str, str]]:
    """Return the rows of tables/NAME.csv beside a module."""
    with (Path(module_file).parent / "tables" / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@cache
def rows_by_prn(module_file: str, name: str) -> dict[int, dict[str, str]]:
    return {int(row["prn"]): row for row in read_table(module_file, name)}
