"""Reads a table with a header row, as people and spreadsheets save one."""

import csv
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from itertools import zip_longest
from pathlib import Path

from ..core.errors import InputError, log
from .decimals import DecimalMark
from .text import DAMAGED_CELL, read_lines

_MAX_BYTES = 1 << 30
_MOST_TITLE_LINES = 100
_COMMENT = re.compile(rf"(?!{DAMAGED_CELL})#", re.IGNORECASE)


def read_rows(
    path: Path, role: str, required: str, columns: Collection[str], decimal: Collection[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number, and its cell under each of the header's `columns`.

    The header is the first line that names `required`. `decimal` columns may have decimal commas.
    """
    what = f"{role} '{path}'"
    lines = read_lines(path, role, _MAX_BYTES)
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))  # a cell may hold a long payload
    header_index, delimiter, names = _find_header(lines, required, what)
    line_number = header_index + 1
    table, mark = [], DecimalMark(delimiter)
    try:
        _check_columns(names, columns, what)
        rows = csv.reader(
            (f"{line}\n" for line in lines[header_index + 1 :]),
            delimiter=delimiter,
            skipinitialspace=True,
            strict=True,
        )
        for cells in rows:
            line_number = header_index + 1 + rows.line_num
            cells = [cell.strip() for cell in cells]
            is_comment = bool(cells and _COMMENT.match(cells[0])) and not any(cells[1:])
            if not any(cells) or is_comment or [_name(cell) for cell in cells] == names:
                continue
            pairs = list(zip_longest(names, cells, fillvalue=""))
            if any(cell and not name for name, cell in pairs):
                raise InputError("a value stands under no column; quote it if it holds a comma")
            table.append((line_number, {name: cell for name, cell in pairs if name in columns}))
            mark.learn(cell for name, cell in pairs if name in decimal)
        for line_number, row in table:
            numbers = {name: mark.with_point(name, row[name]) for name in row if name in decimal}
            yield line_number, row | numbers
    except (InputError, csv.Error) as error:
        raise InputError(f"line {line_number} of {what}: {error}") from None


def _check_columns(names: list[str], columns: Collection[str], what: str) -> None:
    """Refuse a column that looks like a slip for a known one, and pass over any other."""
    if twice := [name for name in columns if names.count(name) > 1]:
        raise InputError(f"the column '{twice[0]}' is there twice; delete one")
    others = [name for name in names if name and name not in columns]
    for name in others:
        stem = re.sub(r"[\W_]", "", name)[:4]
        alike = [known for known in columns if stem and known.replace("_", "").startswith(stem)]
        if nearest := get_close_matches(name, list(columns), 1, 0.7) or alike:
            raise InputError(f"there is no column '{name}'; the nearest is '{nearest[0]}'")
    if others:
        log.warning("%s: these columns are not known, and are ignored: %s", what, ", ".join(others))


def _name(cell: str) -> str:
    return re.sub(r"[\s()\[\]-]+", "_", cell.strip(" \t#)]").lower())


def _find_header(lines: list[str], required: str, what: str) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for delimiter in ",;\t|":
            cells = next(
                csv.reader(
                    [line[:10_000].replace("\0", "")], delimiter=delimiter, skipinitialspace=True
                ),
                [],
            )
            names = [_name(cell) for cell in cells]
            if required in names:
                return index, delimiter, names
    raise InputError(f"{what} has no header row with a '{required}' column; add one")
