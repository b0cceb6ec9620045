"""What each kind of log is read into, and the checks that all kinds share."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pymap3d
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...core.errors import InputError, log
from ...core.timescales import DAY_S, WEEK_S
from ...geometry.geoid import undulation_m
from ..table import bad_line
from .layout import POINT_COLUMNS, LoggedRun

MOST_POINTS = 20_000_000
_EARLY_POINTS = 10
_LONGEST_PAUSE_S = 60


class NoFix(InputError):
    """The log can be read, and holds no position."""


@dataclass
class Points:
    """A time is `whole_s + second`: in one float it would lose digits. NaN is "not given"."""

    line: Floats
    coordinates: Floats  # [3, n]: ECEF, or latitude and longitude in degrees and height
    is_above_sea: NDArray[np.bool_]  # the height is, rather than above the ellipsoid
    speed_m_s: Floats  # over the ground
    whole_s: Floats  # BDT if `is_dated`
    second: Floats
    is_dated: bool
    is_ecef: bool = False
    corrections: set[str] = field(default_factory=set)  # as `Motion` has them
    date_jumps: list[tuple[int, int]] = field(default_factory=list)  # undone: lines, and days

    @property
    def time_s(self) -> Floats:
        return (self.whole_s - self.whole_s[0] + (self.second - self.second[0])).round(9)

    @property
    def start(self) -> Fraction | None:
        start = int(self.whole_s[0]) + Fraction(round(self.second[0] * 1e9), 10**9)
        return start if self.is_dated else None

    def ecef(self, default_height_m: float = 0) -> Floats:
        """Return [3, n] metres. A missing height is interpolated, if there are any."""
        if self.is_ecef:
            return self.coordinates
        latitude, longitude, height_m = self.coordinates
        height_m = height_m + self.is_above_sea * undulation_m(latitude, longitude)
        if not (known := ~np.isnan(height_m)).any():
            height_m = np.full_like(height_m, default_height_m)
        elif not known.all():
            height_m = np.interp(self.time_s, self.time_s[known], height_m[known])
        return np.array(pymap3d.geodetic2ecef(latitude, longitude, height_m)).reshape(3, -1)

    def keep(self, chosen: NDArray[np.bool_] | slice) -> None:
        for one in fields(self)[:6]:
            setattr(self, one.name, getattr(self, one.name)[..., chosen])

    def refuse(self, wrong: NDArray[np.bool_], problem: str) -> None:
        if wrong.any():
            raise bad_line(self.line[np.argmax(wrong)], problem)

    def skip(self, wrong: NDArray[np.bool_], what: str, why: str) -> None:
        if wrong.any():
            first = self.line[np.argmax(wrong)]
            log.warning(
                "%s: points %s are skipped: %d, from line %d", what, why, wrong.sum(), first
            )
            self.keep(~wrong)


def check_points(points: Points, what: str, run: LoggedRun | None) -> None:
    """Leave points on or above the Earth, whose times rise."""
    keep_misplaced = run is not None
    points.refuse(~(abs(points.whole_s + points.second) < 1e18), "the point has no time; add one")
    a, b, c = points.coordinates
    if points.is_ecef:
        radius_m = np.linalg.norm(points.coordinates, axis=0)
        height_m = radius_m - 6_378_137 + 21_385 * (c / radius_m) ** 2  # within 30 m
        wrong = ~((height_m > (-1e6 if keep_misplaced else -1030)) & (height_m < 1e8))
        points.refuse(wrong, "x, y and z are no place on or above the Earth; give ECEF in metres")
    else:
        hint = POINT_COLUMNS.hint("lat_ddmm=2,lon_ddmm=3", "lat_e7=2,lon_e7=3,height_mm=4")
        points.refuse(~(abs(a) <= 90), f"give a latitude from -90 to 90 degrees, or {hint}")
        points.refuse(~(abs(b) <= 360), "give a longitude from -180 to 360 degrees")
        wrong = ((c < -1000) & (not keep_misplaced)) | (abs(c) > 1e8)
        points.refuse(wrong, "give a height from -1000 m to 100,000 km")
    count = len(points.line)
    points.skip((a == 0) & (b == 0) & (np.hypot(a, b).max() > 1), what, "at 0, 0")
    points.skip(_stray_first_fixes(points, keep_misplaced), what, "that the rest do not follow")
    if len(points.line) < count:
        points.corrections.add("stray fixes are skipped")

    if run and points.is_dated:
        _undo_date_jumps(points, run.start_s)
    step_s = np.diff(points.time_s, prepend=-1)
    points.refuse(step_s < 0, "time runs backwards; sort the points, or divide the file")
    points.refuse(points.time_s > 366 * DAY_S, "the log has passed 366 days; divide it")
    has_moved = (abs(np.diff(points.coordinates, prepend=0)) > 0).any(axis=0)
    if has_moved[1:].any() and not points.time_s[-1]:
        raise InputError("all its points have the same time; give each its own")
    points.skip((step_s < 1e-7) & has_moved, what, "that repeat the time before them")
    points.keep(np.diff(points.time_s, prepend=-1) >= 1e-7)
    if not 0 <= (points.start or 0) < 8192 * WEEK_S:
        log.warning("%s is dated outside 2006 to 2162, so only its intervals count", what)
        points.is_dated = False


def _undo_date_jumps(points: Points, start_s: int) -> None:
    """A receiver that mistakes the week changes its date while its time of day runs on."""
    step_s = np.diff(points.time_s, prepend=0)
    days = np.round(step_s / DAY_S)
    days *= abs(step_s - days * DAY_S) < _LONGEST_PAUSE_S
    points.date_jumps = [(int(points.line[n]), int(days[n])) for n in np.flatnonzero(days)]
    passed = np.cumsum(days)
    nearest = np.argmin(abs(points.whole_s + points.second - start_s))
    points.whole_s = points.whole_s - DAY_S * (passed - passed[nearest])


def _stray_first_fixes(points: Points, keep_misplaced: bool) -> NDArray[np.bool_]:
    """A receiver's first fixes may have a stale time or place."""
    is_stray = np.zeros(len(points.line), bool)
    if most := min(_EARLY_POINTS, (len(points.line) - 1) // 2):
        (head := replace(points)).keep(slice(6 * _EARLY_POINTS))
        step_s = np.diff(head.time_s)
        speed = np.linalg.norm(np.diff(head.ecef()), axis=0) / np.where(step_s, step_s, np.inf)
        is_break = (step_s < 0) | (step_s > 3600 * max(np.median(step_s), 1))
        is_break |= (speed > 200 + 10 * np.median(speed)) & (not keep_misplaced)
        is_stray[: max(np.flatnonzero(is_break[:most]) + 1, default=0)] = True
    return is_stray


def joined(chunks: Iterable[Any]) -> Floats:
    """Join chunks of [columns, points], up to the limit on points."""
    kept, count = [], 0
    for chunk in chunks:
        kept.append(np.array(chunk, float))
        if (count := count + kept[-1].shape[1]) > MOST_POINTS:
            raise InputError(f"it has more than {MOST_POINTS:,} points; divide it or thin it out")
    if not count:
        raise NoFix("it has no points with a fix")
    return np.hstack(kept)
