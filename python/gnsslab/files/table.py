"""Reads a table with a header row, as people and spreadsheets save one."""

import csv
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ..errors import InputError
from ..values import check_names
from .text import read_lines

_MAX_BYTES = 1 << 30
_MOST_TITLE_LINES = 100


def read_rows(
    path: Path, role: str, required: str, columns: Collection[str], decimal: Collection[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number and the cells that are not empty.

    The header is the first line that names `required`. `decimal` columns may have decimal commas.
    """
    lines = read_lines(path, role, _MAX_BYTES)
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))  # a cell may hold a long payload
    header_index, delimiter, names = _find_header(lines, required, f"{role} '{path}'")
    line_number = header_index + 1
    try:
        check_names(filter(None, names), columns, "column")
        if twice := [name for name in columns if names.count(name) > 1]:
            raise InputError(f"the column '{twice[0]}' is there twice; delete one")
        rows = csv.reader(
            lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True
        )
        for cells in rows:
            line_number = header_index + 1 + rows.line_num
            cells = [cell.strip() for cell in cells]
            is_comment = bool(cells) and cells[0].startswith("#") and not any(cells[1:])
            if not any(cells) or is_comment or [_name(cell) for cell in cells] == names:
                continue
            if any(
                cell and not name
                for name, cell in zip(names + [""] * len(cells), cells, strict=False)
            ):
                raise InputError("a value stands under no column; quote it if it holds a comma")
            row = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
            for name in row.keys() & decimal:
                row[name] = _with_point(name, row[name], delimiter)
            yield line_number, row
    except (InputError, csv.Error) as error:
        raise InputError(f"line {line_number} of {role} '{path}': {error}") from None


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip(" \t#").lower())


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


def _with_point(name: str, cell: str, delimiter: str) -> str:
    # Semicolons divide the cells where commas are the decimal mark.
    if delimiter != ";" and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell):
        raise InputError(
            f"{name} is {cell}, whose comma may mark decimals or thousands; use a point"
        )
    return cell.replace(",", ".") if "." not in cell and cell.count(",") == 1 else cell
