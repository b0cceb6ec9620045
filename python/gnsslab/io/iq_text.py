"""Reads samples from two-column I,Q text, as instruments, scripts and spreadsheets save it."""

import csv
import math
import re
from array import array
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError
from .text import DAMAGED_CELL, read_lines

_MAX_BYTES = 256 << 20
_PART_NAMES = (r"i|re|real|in[-_ ]?phase", r"q|im|imag|imaginary|quadrature")
_COMMENT = re.compile(rf"(?!{DAMAGED_CELL})#|%|//", re.IGNORECASE)
_DAMAGED_NUMBER = re.compile(r"^(#|n/?a$|$)|\d[.,\N{FULLWIDTH FULL STOP}]\d", re.IGNORECASE)


def read_iq_text(path: Path) -> NDArray[np.complex128]:
    """Return a sample for each row. With more than two columns, a header must name I and Q."""
    lines = read_lines(path, "the capture", _MAX_BYTES)
    separator = _separator(lines)
    columns: tuple[int, int] | None = None
    width = 2
    parts = array("d")
    marks: dict[str, int] = {}  # the first line with each decimal mark

    for line_number, line in enumerate(lines, 1):
        text = line.strip()
        is_comment = _COMMENT.match(text)
        cells = _cells(text.lstrip("#%/ ") if is_comment else line, separator)
        if not parts and (named := _named_columns(cells)):
            columns, width = named, len(cells)
        elif cells and not is_comment and (parts or _begins_data(cells, columns, separator)):
            place = f"line {line_number} of '{path}'"
            if len(cells) > width or len(cells) <= max(columns or (0, 1)):
                raise InputError(
                    f"{place} is {text[:60]!r}, which is not one sample; give two columns, I and "
                    "Q, or a header that names them, and with decimal commas use semicolons"
                )
            for column in columns or (0, 1):
                parts.append(_finite(cells[column], place))
                marks.setdefault(
                    "," if "," in cells[column] else _point(cells[column]), line_number
                )

    if not parts:
        raise InputError(f"'{path}' holds no samples; give two columns of numbers, I and Q")
    if "," in marks and "." in marks:
        raise InputError(
            f"'{path}' has a comma in a number on line {marks[',']} and a point on line "
            f"{marks['.']}; save it with one decimal mark and no thousands separators"
        )
    return np.frombuffer(parts, np.complex128)


def _separator(lines: list[str]) -> str:
    """Return what divides most rows, judged away from the titles at the top."""

    def of(line: str) -> str:
        found = next((mark for mark in ";\t|" if mark in line), None)
        return found or (" " if re.search(r"[^,\s]\s+[^,\s]", line) else ",")

    rows = [line.strip() for line in lines[-2000:] if re.search(r"\d", line)]
    return Counter(map(of, rows or [""])).most_common(1)[0][0]


def _cells(line: str, separator: str) -> list[str]:
    """Return a row's cells, without the empty ones that a spreadsheet leaves at the end."""
    if separator == " ":
        cells = line.replace('"', " ").split()
    elif '"' in line and len(line) < csv.field_size_limit():
        cells = next(
            csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True)
        )
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _named_columns(cells: list[str]) -> tuple[int, int] | None:
    def find(names: str) -> list[int]:
        pattern = rf"({names})([ _(\[].*)?"
        return [n for n, cell in enumerate(cells) if re.fullmatch(pattern, cell, re.IGNORECASE)]

    real, imaginary = map(find, _PART_NAMES)
    return (real[0], imaginary[0]) if len(real) == len(imaginary) == 1 else None


def _begins_data(cells: list[str], columns: tuple[int, int] | None, separator: str) -> bool:
    """Tell a first row of samples, even a damaged one, from a title or a row of units."""
    is_number = [_value(cell) is not None for cell in cells]
    if columns:
        return any(is_number)
    if separator == " " or len(cells) == 1:
        return len(cells) > 1 and all(is_number)
    return is_number[0] or (any(is_number) and bool(_DAMAGED_NUMBER.search(cells[0])))


def _value(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def _point(cell: str) -> str:
    return "." if "." in cell else ""


def _finite(cell: str, place: str) -> float:
    value = _value(cell)
    if value is None or not math.isfinite(value):
        raise InputError(f"{place} has {cell[:40]!r} where a finite number belongs; mend that row")
    return value
