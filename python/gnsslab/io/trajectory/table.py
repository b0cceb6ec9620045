"""Reads a trajectory from a table of times and positions."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import TextIO

import numpy as np

from ...core.arrays import Floats
from ...core.errors import InputError, log
from ...core.timescales import calendar_seconds
from ..decimals import DecimalMark
from ..text import DAMAGED_CELL
from .header import Column, Header, find_header, split
from .points import CHUNK_POINTS, Columns, Points, bad_line
from .stamps import Stamps, utc_to_bdt

_UNIX_EPOCH_S = calendar_seconds(datetime(1970, 1, 1))
_COMMENT = re.compile(rf"\s*((?!{DAMAGED_CELL})#|%|//)", re.IGNORECASE)
_Cells = Sequence[Sequence[str]]  # by column


def read_table(file: TextIO, head: str, what: str) -> Points:
    header = find_header(head.split("\n"))
    reader: _Reader | None = None
    for lines, cells in _chunks(file, header):
        reader = reader or _Reader(header, [column[0] for column in cells], what)
        reader.add(lines, cells)
    if not reader:
        raise InputError("it has a header but no points")
    return reader.points()


def _chunks(file: TextIO, header: Header) -> Iterator[tuple[list[int], _Cells]]:
    """Yield the line numbers and cells of the rows that hold points."""
    names = [(found[0].place, found[0].name) for found in header.columns.values()]
    probe, name = max(names)
    width, before = header.width, header.lines_before
    rows = split(islice(file, before, None), header.delimiter)
    lines: list[int] = []
    kept: list[list[str]] = []
    try:
        for row in rows:
            is_plain = len(row) == width and row[0][:1].isdigit() and row[probe] != name
            if not is_plain:
                row += [""] * (width - len(row))
                if (
                    not "".join(row).strip()
                    or _COMMENT.match(";".join(row))
                    or row[probe].strip() == name
                ):
                    continue
                if not (lines or any(re.search(r"\d", cell) for cell in row)):
                    continue  # units, under the header
                if "".join(row[width:]).strip():
                    raise csv.Error(
                        f"it has more than {width} values; with decimal commas, divide the "
                        "columns with semicolons"
                    )
            lines.append(before + rows.line_num)
            kept.append(row)
            if len(kept) == CHUNK_POINTS:
                yield lines[-CHUNK_POINTS:], list(zip(*kept, strict=False))
                lines, kept = lines[-1:], []
    except csv.Error as error:
        raise bad_line(before + rows.line_num, error) from None
    if kept:
        yield lines[-len(kept) :], list(zip(*kept, strict=False))


def _counted(name: str, second: Floats) -> tuple[Floats, Floats, bool]:
    """Split a count of seconds. It is Unix time only if so named, or in ms or less."""
    is_unix = bool(re.search(r"unix|epoch|stamp|[\W_][mun]s\b", name.lower()))
    while 1e11 < second[0] < 1e20:
        second, is_unix = second / 1000, True
    if not second[0] > 1e7:
        return 0 * second, second, False
    whole: Floats = np.floor(second)
    fraction = (second - whole).round(6)  # all that a float holds of such a time
    if is_unix and second[0] > 1e9:
        return utc_to_bdt(whole + _UNIX_EPOCH_S), fraction, True
    return whole, fraction, False


class _Reader:
    def __init__(self, header: Header, first_row: list[str], what: str) -> None:
        self._what = what
        self._mark = DecimalMark(header.delimiter)
        self._columns = Columns(6)
        self._roles = {role: found[0] for role, found in header.columns.items()}
        self._is_ecef = set("xyz") <= self._roles.keys() and (
            "latitude" not in self._roles or self._is_far(first_row)
        )
        times = header.columns.get("time", []) + header.columns.get("date", [])
        clocks = [column for column in times if ":" in first_row[column.place]]
        clocks += [c for c in times if re.match(r"\s*\d{8}T\d{4}", first_row[c.place])]
        counts = [column for column in header.columns.get("time", []) if column not in clocks]
        date = self._roles.get("date")
        self._stamp_columns = ([date] if date and date not in clocks else []) + clocks[:1]
        if counts and not clocks:
            self._stamp_columns = []
        # Seconds are finer than a spreadsheet's dates, which then only date the first point.
        self._count = counts[0] if counts else None
        names = " ".join(column.name for column in self._stamp_columns).upper()
        scale = re.search("GPS|BDT", names)
        self._stamps = Stamps(scale[0] if scale else "UTC")
        self._start: tuple[float, float] | None = None

    def _is_far(self, row: list[str]) -> bool:
        """Tell ECEF from local axes, where a file has latitude and longitude as well."""
        try:
            axes = [self._roles[axis] for axis in "xyz"]
            return math.hypot(*(self._numbers(c, [row[c.place]], [0])[0] for c in axes)) > 6e6
        except InputError:
            return False

    def add(self, lines: list[int], cells: _Cells) -> None:
        roles = list("xyz") if self._is_ecef else ["latitude", "longitude", "height", "geoid"]
        used = [self._roles[role] for role in roles if role in self._roles]
        if not self._columns:
            self._mark.learn(cell for c in [*used, self._count] if c for cell in cells[c.place])
        numbers = {c: self._numbers(c, cells[c.place], lines) for c in used}
        first, second, *height = numbers.values()
        third = sum(height) if self._is_ecef or "height" in self._roles else np.nan * first

        if self._count:
            seconds = self._numbers(self._count, cells[self._count.place], lines)
            times = [np.zeros(len(lines)), seconds]
            if self._stamp_columns and not self._columns:
                keys, (start_s,) = self._stamps.read(self._stamp_texts(cells)[:1], lines)
                whole_s, is_dated = self._stamps.whole_s(np.array(keys), np.array(lines))
                self._start = (whole_s[0], start_s - seconds[0]) if is_dated else None
        else:
            times = [np.array(part) for part in self._stamps.read(self._stamp_texts(cells), lines)]
        self._columns.extend(lines, *times, first, second, np.asarray(third))

    def _stamp_texts(self, cells: _Cells) -> Sequence[str]:
        parts = [cells[column.place] for column in self._stamp_columns]
        return parts[0] if len(parts) == 1 else list(map(" ".join, zip(*parts, strict=True)))

    def _numbers(self, column: Column, cells: Sequence[str], lines: list[int]) -> Floats:
        """Return a column's values, with NaN for empty cells."""
        text = "\n".join(cells)
        marks = [mark for mark in ".," if mark in text]
        if all(map(self._mark.is_decimal, marks)) and "_" not in text:
            try:
                plain = text.replace(",", ".").split("\n") if "," in marks else cells
                return column.factor * np.fromiter(map(float, plain), float).reshape(len(cells))
            except ValueError:
                pass
        values = []
        for cell, line in zip(cells, lines, strict=True):
            try:
                values.append(
                    float(self._mark.with_point(column.name, cell).replace("_", "?") or "nan")
                )
            except InputError as error:
                raise bad_line(line, error) from None
            except ValueError:
                raise bad_line(line, f"{column.name} is '{cell[:40]}'; give a number") from None
        return column.factor * np.array(values)

    def points(self) -> Points:
        line, whole_s, second, *coordinates = self._columns.arrays()
        is_dated = self._start is not None
        if not self._count:
            whole_s, is_dated = self._stamps.whole_s(whole_s, line)
        elif self._start:
            whole_s, second = whole_s + self._start[0], second + self._start[1]
        else:
            whole_s, second, is_dated = _counted(self._count.name, second)

        place = np.array(coordinates)
        points = Points(line.astype(int), whole_s, second, place, is_dated, self._is_ecef)
        if (lost := np.isnan(place[:2]).all(axis=0)).any():
            log.warning(
                "%s: %d rows without a position are skipped, the first on line %d",
                *(self._what, lost.sum(), line[lost][0]),
            )
            points.keep(~lost)
        return points
