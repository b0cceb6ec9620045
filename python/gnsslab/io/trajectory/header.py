"""Finds which columns of a table hold a trajectory."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...core.errors import InputError
from ..decimals import DecimalMark
from .points import bad_line

_MOST_TITLE_LINES = 100
_DELIMITERS = ";\t|, "
_ROLES = {
    "time": r"t|time|(time|date) ?(stamp|time)|seconds?|secs?|elapsed( time)?|tow|sow|unix( time)?"
    r"|epoch|(utc|gpst?|bdt)( time)?",
    "date": r"date|day",
    "latitude": r"lat|latitude",
    "longitude": r"lon|long|lng|longitude",
    "height": r"h|hgt|hae|(ellipsoid(al)? )?height|alt|altitude|ele|elev|elevation",
    "geoid": r"geoid( ?(height|sep|separation))?|undulation",
    **{axis: rf"(ecef |pos )?{axis}( ecef)?" for axis in "xyz"},
}
_LENGTHS = {"m": 1, "meters": 1, "metres": 1, "km": 1000, "ft": 0.3048, "feet": 0.3048}
_ANGLES = {"deg": 1, "degrees": 1, "rad": math.degrees(1), "radians": math.degrees(1)}
_TIMES = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600}
_SCALES = {"utc": 1, "gps": 1, "gpst": 1, "bdt": 1, "unix": 1}
_UNITS: dict[str, dict[str, Any]] = {
    "time": _TIMES | _SCALES,
    "date": _SCALES,
    "latitude": _ANGLES,
    "longitude": _ANGLES,
}
_EXAMPLE = "time_s,latitude_deg,longitude_deg,height_m or time_s,x_m,y_m,z_m"


class Column(NamedTuple):
    place: int
    name: str
    factor: float = 1  # to seconds, degrees or metres


class Header(NamedTuple):
    lines_before: int  # the first row of points
    delimiter: str
    width: int
    columns: dict[str, list[Column]]  # by role


def split(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def find_header(lines: list[str]) -> Header:
    """Return the first row that names a position or, failing that, is one."""
    rows = list(_rows(lines[:_MOST_TITLE_LINES]))
    for index, delimiter, cells in rows:
        columns: dict[str, list[Column]] = {}
        for place, cell in enumerate(cells):
            if named := _named(place, cell):
                columns.setdefault(named[0], []).append(named[1])
        if {"latitude", "longitude"} <= columns.keys() or set("xyz") <= columns.keys():
            _check(index + 1, columns)
            return Header(index + 1, delimiter, len(cells), columns)

    for index, delimiter, cells in rows:
        numbers = [_number(cell, delimiter) for cell in cells]
        if len(cells) >= 4 and (":" in cells[0] or not math.isnan(numbers[0])):
            is_ecef = math.hypot(*numbers[1:4]) > 6e6 and math.hypot(*numbers[1:3]) > 500
            if is_ecef or (len(cells) == 4 and not math.isnan(sum(numbers[1:]))):
                _refuse_words_above(rows, index, delimiter, len(cells))
                roles = ["time", *("xyz" if is_ecef else ("latitude", "longitude", "height"))]
                columns = {role: [Column(n, role)] for n, role in enumerate(roles)}
                return Header(index, delimiter, len(cells), columns)
    raise InputError(
        f"it is not NMEA or GPX, nor a table with a header such as {_EXAMPLE}; with decimal "
        "commas, divide the columns with semicolons"
    )


def _rows(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells: list[str] = next(
                split([line[:10_000].replace("\0", "").lstrip("#% ")], delimiter), []
            )
            while cells and not cells[-1].strip():
                cells.pop()
            if len(cells) > 1:
                yield index, delimiter, cells


def _named(place: int, cell: str) -> tuple[str, Column] | None:
    words = re.sub(r"[\W_]+", " ", cell.lower().replace("\N{MICRO SIGN}", "u")).strip()
    for role, names in _ROLES.items():
        units = _UNITS.get(role, _LENGTHS)
        if match := re.fullmatch(rf"(?:{names})(?: (?P<unit>{'|'.join(units)}))?", words):
            return role, Column(place, cell.strip(), units.get(match["unit"], 1))
    return None


def _check(line: int, columns: dict[str, list[Column]]) -> None:
    if "time" not in columns and "date" not in columns:
        raise bad_line(line, f"the header names no time; write it like {_EXAMPLE}")
    for role, found in columns.items():
        if len(found) > 1 and (role != "time" or len({c.name.lower() for c in found}) == 1):
            names = " and ".join(f"'{column.name}'" for column in found)
            raise bad_line(line, f"{names} both give the {role}; delete or rename one")


def _number(cell: str, delimiter: str) -> float:
    mark = DecimalMark(delimiter)
    try:
        return float(mark.with_point("", cell))
    except InputError:
        return 1.0  # a number either way: the rest of the file will tell which
    except ValueError:
        return math.nan


def _refuse_words_above(
    rows: list[tuple[int, str, list[str]]], index: int, delimiter: str, width: int
) -> None:
    """A row as wide as the points is a header or a damaged point, and may not be passed over."""
    for above, its_delimiter, cells in rows:
        if above < index and (its_delimiter, len(cells)) == (delimiter, width) and delimiter != " ":
            text = delimiter.join(cells)[:60]
            raise bad_line(above + 1, f"'{text}' is no point, nor a header such as {_EXAMPLE}")
