"""Reads trajectories: NMEA, GPX, or a table of times and positions."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pymap3d
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...core.errors import InputError, log
from ...core.timescales import DAY_S, WEEK_S
from ...geometry.logged_motion import LoggedMotion, gaps
from ...geometry.motion import Motion, Place, Standing, geodetic
from ..text import open_text
from .gpx import read_gpx
from .nmea import SENTENCE, read_nmea
from .points import Points, bad_line
from .rounding import evened_times, resolution
from .table import read_table

MOST_BYTES = 2 << 30
_HEAD_CHARACTERS = 1 << 18
_MOST_DAYS = 366
_HEIGHTS_M = (-1000, 1e8)
_FASTEST_M_S = 20_000


def read_trajectory(path: Path, default_height_m: float) -> Motion:
    """Return the motion in a file of any kind, which its content tells. Time 0 is its first fix."""
    what = f"trajectory '{path}'"
    with open_text(path, "trajectory", MOST_BYTES) as file, np.errstate(all="ignore"):
        head = file.read(_HEAD_CHARACTERS)
        file.seek(0)
        try:
            if re.search(r"<(\?xml|(\w+:)?gpx)\b", head[:10_000], re.IGNORECASE):
                points = read_gpx(file, what)
            elif SENTENCE.search(head):
                points = read_nmea(file, what)
            else:
                points = read_table(file, head, what)
            return _motion(points, what, default_height_m)
        except InputError as error:
            raise InputError(f"{what}: {error}") from None


def _motion(points: Points, what: str, default_height_m: float) -> Motion:
    if not len(points.line):
        raise InputError("none of its rows has a position")
    time_s = _rising_times(points, what)
    steps = resolution(points)
    ecef = _ecef(points, time_s, what, default_height_m)
    velocity = np.diff(ecef) / np.diff(time_s)
    _refuse(
        points.line[1:],
        np.linalg.norm(velocity, axis=0) > _FASTEST_M_S,
        f"this point needs over {_FASTEST_M_S // 1000} km/s; delete it, or check that times are "
        "in seconds, not a spreadsheet's days",
    )
    if len(time_s) == 1:
        log.warning("%s has a single point, so the antenna stands there", what)
        standing = Standing(Place(*geodetic(ecef)[:, 0].tolist()))
        standing.start = _start(points, what)
        return standing
    if len(after := gaps(time_s)):
        longest = after[np.argmax(np.diff(time_s)[after])]
        log.warning(
            "%s: %d gaps are crossed in a straight line, the longest of %g s before line %d",
            *(what, len(after), time_s[longest + 1] - time_s[longest], points.line[longest + 1]),
        )
    if len(jumps := _jumps(time_s, velocity, max(steps.position_m, steps.height_m or 0))):
        log.warning("%s: the position jumps near line %d", what, points.line[jumps[0] + 1])
    return LoggedMotion(evened_times(time_s, ecef), ecef, steps, _start(points, what))


def _jumps(time_s: Floats, velocity: Floats, step_m: float) -> NDArray[np.intp]:
    """Find jolts of over 10 g that neither rounding nor the motion around them explains."""
    span_s = (time_s[2:] - time_s[:-2]) / 2
    push = np.linalg.norm(np.diff(velocity), axis=0) / span_s
    around = np.pad(push, 4)
    usual = np.maximum(around[:-8], around[8:])
    return np.flatnonzero((push > 100 + 10 * usual + 4 * step_m / span_s**2) & (len(push) > 8))


def _refuse(lines: NDArray[np.int64], wrong: NDArray[np.bool_], problem: str) -> None:
    if wrong.any():
        raise bad_line(lines[np.argmax(wrong)], problem)


def _rising_times(points: Points, what: str) -> Floats:
    """Return seconds since the first point, after dropping points that repeat a time."""
    time_s = (points.whole_s - points.whole_s[0] + (points.second - points.second[0])).round(9)
    _refuse(points.line, ~np.isfinite(time_s), "the point has no time; add one or delete the row")
    step_s = np.diff(time_s, prepend=-1)
    _refuse(points.line, step_s < 0, "time runs backwards; sort the points, or divide the file")
    _refuse(
        points.line,
        time_s > _MOST_DAYS * DAY_S,
        f"the point is over {_MOST_DAYS} days after the first; check its time, or divide the file",
    )
    if (repeats := step_s < 1e-7).any():
        if (moved := repeats[1:] & (np.abs(np.diff(points.coordinates)) > 0).any(axis=0)).any():
            if repeats[1:].all():
                raise InputError("all its points have the same time; give each its own")
            log.warning(
                "%s: %d points that repeat the time before them are skipped, the first on line %d",
                *(what, moved.sum(), points.line[1:][moved][0]),
            )
        points.keep(~repeats)
    return time_s[~repeats]


def _ecef(points: Points, time_s: Floats, what: str, default_height_m: float) -> Floats:
    low_m, high_m = _HEIGHTS_M
    if points.is_ecef:
        ecef = points.coordinates
        radius_m = np.linalg.norm(ecef, axis=0)
        height_m = radius_m - 6_378_137 + 21_385 * (ecef[2] / radius_m) ** 2  # within 30 m
        _refuse(
            points.line,
            ~((height_m > low_m - 30) & (height_m < high_m)),
            "x, y and z are not a place on or above the Earth; give ECEF in metres",
        )
        return ecef

    latitude, longitude, height_m = points.coordinates
    _refuse(points.line, ~(np.abs(latitude) <= 90), "give a latitude from -90 to 90 degrees")
    _refuse(points.line, ~(np.abs(longitude) <= 360), "give a longitude from -180 to 360 degrees")
    _refuse(
        points.line,
        (height_m < low_m) | (height_m > high_m),
        f"give a height from {low_m} m to {high_m / 1000:,.0f} km",
    )
    if not (known := ~np.isnan(height_m)).any():
        log.warning("%s has no heights, so that of position, %g m, is used", what, default_height_m)
        height_m = np.full_like(time_s, default_height_m)
    elif not known.all():
        height_m = np.interp(time_s, time_s[known], height_m[known])
    return np.array(pymap3d.geodetic2ecef(latitude, longitude, height_m)).reshape(3, -1)


def _start(points: Points, what: str) -> Fraction | None:
    if not points.is_dated:
        return None
    start = int(points.whole_s[0]) + Fraction(round(points.second[0] * 1e9), 10**9)
    if 0 <= start < 8192 * WEEK_S:
        return start
    log.warning("%s is dated outside 2006 to 2162, so only the intervals of its times count", what)
    return None
