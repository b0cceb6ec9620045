"""Reads points from a table of times and positions."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import compress

import numpy as np

from ...core.arrays import Floats
from ...core.errors import InputError, log
from ..columns import Column, words
from ..table import Table, bad_line
from .layout import ELLIPSOID, POINT_COLUMNS, SEA_LEVEL, Layout
from .points import Points, joined
from .times import TimeColumns

_SIDES = {"latitude": ("n", "s", "north", "south"), "longitude": ("e", "w", "east", "west")}
_HEADING = re.compile("(?i)heading|course|bearing|wind")
_ABOVE_SEA = f"{SEA_LEVEL}|ele|elev|elevation"
_PART = r"(?:[^\w.]+([0-5]?\d(?:\.\d*)?|60\.0*))?"  # minutes or seconds
_ANGLE = re.compile(rf"([nsew]?)\s*(-?)(\d+\.?\d*){_PART}{_PART}[^\w.-]*([nsew]?)")
_NO_FIX = {"none", "no fix", "no_fix", "invalid", "v"}


class PointTable:
    """Chooses its columns from the first chunk."""

    def __init__(self, table: Table, layout: Layout, what: str, with_speed: bool) -> None:
        self._table, self._layout, self._what, self._with_speed = table, layout, what, with_speed
        self._corrections: set[str] = set()
        self._times: TimeColumns | None = None
        self._lost: list[int] = []

    def points(self) -> Points:
        line, first, second, speed_m_s, is_above_sea, *place = joined(self._chunks())
        assert self._times
        if self._lost:
            lost = len(self._lost), self._lost[0]
            log.warning("%s: points without a fix are skipped: %d, from line %d", self._what, *lost)
        way = np.linalg.norm(np.diff(place[: 2 + self._is_ecef]), axis=0).sum()
        times = self._times.resolved(line, first, second, way if self._is_ecef else 111e3 * way)
        points = Points(line, np.array(place), is_above_sea > 0, speed_m_s, *times, self._is_ecef)
        points.corrections = self._corrections
        return points

    def _chunks(self) -> Iterator[list[Floats]]:
        table = self._table
        for n, _ in enumerate(table.chunks()):
            if n == 0:
                self._choose_columns()
            place = self._place()
            has_fix = ~np.isnan(place[1:3]).all(axis=0)
            for column in table.columns.get("fix", []):
                has_fix &= [c.strip().lower() not in _NO_FIX for c in table.cells[column.place]]
            if not has_fix.all():
                self._lost += compress(table.lines, ~has_fix)
                table.lines = tuple(compress(table.lines, has_fix))
                table.cells = [list(compress(cells, has_fix)) for cells in table.cells]
            if table.lines:
                self._times = self._times or TimeColumns(table, self._layout)
                times, lines = self._times.read(), np.array(table.lines)
                yield [lines, *times, self._speed(), *place[:, has_fix]]

    def _choose_columns(self) -> None:
        table = self._table
        if not POINT_COLUMNS.is_header(table.columns):
            _name_four_columns(table)
        self._angles = {role: column for role in _SIDES if (column := table.one(role))}
        self._axes = [axis for axis in map(table.one, "xyz") if axis]
        self._is_ecef = len(self._angles) < 2 or (  # beside angles, x, y and z may be local
            len(self._axes) == 3
            and not self._angles["latitude"].is_stated
            and np.nanmax(np.abs([*map(table.numbers, self._axes)])) > 3e6
        )
        heights = [] if self._is_ecef else table.columns.get("height", [])
        best = [c for c in heights if c.says(ELLIPSOID)]
        best = best or [c for c in heights if c.says(SEA_LEVEL)]
        self._height = height = table.one("height", best) if heights else None
        self._geoid = table.one("geoid") if height and not height.says(ELLIPSOID) else None
        if len(heights) > 1 or table.has_units_row:
            self._corrections.add("the header's units and kinds of height are heeded")
        if height and not height.factor and self._angles["latitude"].says("e7"):
            hint = POINT_COLUMNS.hint(f"height_mm={height.name}")
            raise InputError(f"'{height.name}' may be in millimetres; {hint}")
        if height and height.says("alt|altitude") and not (best or self._geoid or height.is_stated):
            taken = f"'{height.name}' is taken as above the ellipsoid"
            hint = f"if it is above sea level, {POINT_COLUMNS.hint(f'msl_m={height.name}')}"
            log.warning("%s: %s; %s", self._what, taken, hint)

    def _place(self) -> Floats:
        """Return whether each height is above sea level, and the three coordinates."""
        table, height, unknown = self._table, self._height, np.full(len(self._table.lines), np.nan)
        if self._is_ecef:
            return np.array([unknown, *map(table.numbers, self._axes)])
        height_m, separation_m = (table.numbers(c) if c else unknown for c in (height, self._geoid))
        says_sea = height and height.says(_ABOVE_SEA) and not height.says(ELLIPSOID)
        is_above_sea = np.isnan(separation_m) & bool(says_sea or self._geoid)
        height_m = height_m + np.nan_to_num(separation_m)
        return np.array([is_above_sea, *map(self._degrees, _SIDES), height_m])

    def _degrees(self, role: str) -> Floats:
        table, column, sides = self._table, self._angles[role], _SIDES[role]
        degrees = table.numbers(column, partial(_angle, sides[:2]))
        degrees = from_degrees_and_minutes(degrees) if column.says("ddmm|dddmm") else degrees
        named = table.columns.get("hemisphere", [])
        for part in (c for c in named if c.says("sign|min|minutes") and not column.is_stated):
            raise InputError(f"'{part.name}' is part of an angle; give each angle in one column")
        expected = [c.place for c in named]
        if self._angles["longitude"].place == self._angles["latitude"].place + 2:  # as in NMEA
            expected.append(column.place + 1)
        for place, (name, cells) in enumerate(zip(table.names, table.cells, strict=False)):
            if next(filter(None, cells), "").strip().lower() not in sides:
                continue
            letters = np.array([cell.strip().lower()[:1] for cell in cells])
            if place in expected:
                for n in np.flatnonzero(~np.isin(letters, sides) & (degrees > 0))[:1]:
                    raise bad_line(table.lines[n], f"the {role} has no hemisphere; add it")
                if (is_negative := (letters == sides[1]) & (degrees > 0)).any():
                    self._corrections.add("the hemisphere is heeded")
                return np.where(is_negative, -degrees, degrees)
            if sides[1] in letters and not (column.is_stated or _HEADING.search(name)):
                hint = POINT_COLUMNS.hint(f"hemisphere_{role}={name}", f"{role}={column.name}")
                raise InputError(f"'{name}' may give the {role}'s hemisphere; {hint}")
        return degrees

    def _speed(self) -> Floats:
        for roles in (["speed"], ["ve", "vn"]) if self._with_speed else ():
            parts = [c for role in roles for c in self._table.columns.get(role, [])[:1] if c.factor]
            if len(parts) == len(roles):
                return np.linalg.norm([*map(self._table.numbers, parts)], axis=0)
        return np.full(len(self._table.lines), np.nan)


def _angle(sides: tuple[str, ...], cell: str) -> float:
    """Read a number, or the likes of 33.45S, S33 27.0 and -33°27'0.1"."""
    try:
        return float(cell)
    except ValueError:
        match = _ANGLE.fullmatch(cell.lower().replace(",", ".").strip())
        if not match or (side := match[1] + match[6]) not in ("", *sides):
            raise
    degrees = sum(float(part) / 60**n for n, part in enumerate(match.groups("0")[2:5]))
    return -degrees if match[2] or side == sides[1] else degrees


def from_degrees_and_minutes(ddmm: Floats) -> Floats:
    degrees, minutes = np.divmod(np.abs(ddmm), 100)
    return np.copysign(degrees + np.where(minutes > 60, np.inf, minutes) / 60, ddmm)


def _name_four_columns(table: Table) -> None:
    """With no header, a table is time and ECEF, or time, latitude, longitude and height."""
    (line, title), hint = table.title, POINT_COLUMNS.hint()
    if re.search(r"[,;\t|]", title) or POINT_COLUMNS.find(words(title), {}):
        raise bad_line(line, f"'{title}' is no point, nor a header that names a position; {hint}")
    if len(table.names) != 4 or table.columns:
        problem = f"no header names its {len(table.names)} columns"
        raise InputError(f"{problem}; with decimal commas use semicolons, or else {hint}")
    is_ecef = any((abs(table.numbers(Column(n, table.names[n]))) > 500).any() for n in (1, 2))
    table.columns = POINT_COLUMNS.find(["time_s", *("xyz" if is_ecef else ("lat", "lon", "h"))], {})
