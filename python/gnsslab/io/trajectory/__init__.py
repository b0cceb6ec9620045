"""Reads a log of positions, of any kind, into dated points, and those into smooth motion."""

import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ...core.errors import InputError, log
from ...geometry.logged_motion import LoggedMotion
from ...geometry.motion import Motion, Place, Standing, geodetic
from ...geometry.rounding import resolution
from ..table import Table, read_table
from ..text import open_text
from .layout import POINT_COLUMNS, Layout
from .logs import ANDROID_HEADER, RTKLIB_HEADER, android_table, rtklib_table
from .markup import markup_table
from .points import Points, check_points
from .table import PointTable

Source = Path | Mapping[str, Sequence[Any]]  # a file, or a table's columns by name

MOST_BYTES = 2 << 30
AS_IT_SAYS = Layout()


def read_points(source: Source, layout: Layout, role: str, with_speed: bool = False) -> Points:
    """Return the fixes as they were logged. `role` names the log in errors and warnings."""
    what = _named(source, role)
    opened: Any = open_text(source, role, MOST_BYTES) if isinstance(source, Path) else nullcontext()
    with opened as file, np.errstate(all="ignore"):
        try:
            if isinstance(source, Mapping):
                rows = enumerate(zip(*(map(str, v) for v in source.values()), strict=True), 1)
                table = Table(list(source), rows, POINT_COLUMNS, layout.columns or {})
                points = PointTable(table, layout, what, with_speed).points()
            else:
                points = _file_points(file, layout, what, with_speed)
            check_points(points, what, layout.run)
        except InputError as error:
            raise type(error)(f"{what}: {error}") from None
    return points


def read_trajectory(source: Source, default_height_m: float, layout: Layout = AS_IT_SAYS) -> Motion:
    """Return smooth motion through a log's points. Time 0 is its first fix."""
    points, what = read_points(source, layout, "trajectory"), _named(source, "trajectory")
    time_s, ecef = points.time_s, points.ecef(default_height_m)
    if not (has_height := ~np.isnan(points.coordinates[2])).any():
        used = f"that of position, {default_height_m:g} m, is used"
        log.warning("%s has no heights that we know by name, so %s", what, used)
    if (points.is_above_sea & has_height).any():
        points.corrections.add("heights above sea level are raised by the geoid")
    for n in np.flatnonzero(np.linalg.norm(np.diff(ecef), axis=0) > 20_000 * np.diff(time_s))[:1]:
        problem = "this point needs over 20 km/s; delete it, or check the unit of time"
        raise InputError(f"{what}: line {points.line[n + 1]:.0f}: {problem}")
    if len(time_s) == 1:
        log.warning("%s has a single point, so the antenna stands there", what)
        standing = Standing(Place(*geodetic(ecef)[:, 0].tolist()))
        standing.start, standing.corrections = points.start, tuple(sorted(points.corrections))
        return standing
    steps = resolution(points.coordinates, points.is_ecef)
    motion = LoggedMotion(time_s, ecef, steps, points.start, points.corrections)
    for remark, index in motion.remarks:
        log.warning("%s: %s", what, remark.format(line=int(points.line[index])))
    return motion


def _named(source: Source, role: str) -> str:
    return f"{role} '{source}'" if isinstance(source, Path) else f"the {role}"


def _file_points(file: TextIO, layout: Layout, what: str, with_speed: bool) -> Points:
    head, stated = file.read(1 << 18), layout.columns or {}
    file.seek(0)
    if ANDROID_HEADER.search(head):
        table = read_table(android_table(file), POINT_COLUMNS, stated)
    elif header := RTKLIB_HEADER.search(head):
        table = read_table(rtklib_table(file, head, header), POINT_COLUMNS, stated)
    elif re.search(r"(?i)<(\?xml|(\w+:)?(gpx|kml))\b", head[:10_000]):
        table = markup_table(file, head, stated, what)
    elif re.search(r"(?i)\$[A-Z]{5},", head) and not stated:
        from .nmea import nmea_points  # only this format needs its library

        return nmea_points(file, layout, what, with_speed)
    else:
        table = read_table(file, POINT_COLUMNS, stated)
    return PointTable(table, layout, what, with_speed).points()
