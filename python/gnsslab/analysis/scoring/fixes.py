"""A log's fixes against the true track: their errors, and when there were none."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pymap3d

from ...core.arrays import Floats
from ...core.errors import InputError
from ...geometry.geoid import undulation_m
from ...geometry.motion import geodetic
from ...io.trajectory import read_points
from ...io.trajectory.layout import POINT_COLUMNS, Layout
from ...io.trajectory.points import NoFix, Points
from .settings import ScoreSettings
from .time_offset import steady_time_offset
from .truth import Outage, Truth

FARTHEST_M = 10_000
_STAMP_S = 0.005  # NMEA's times are rounded to 10 ms
_COASTING_S = 2
_ENOUGH_FOR_INTERVAL = 10


def _none() -> Floats:
    return np.zeros(0)


@dataclass
class Fixes:
    """Those within the run. Errors are logged less true, and NaN where nothing is logged."""

    time_s: Floats = field(default_factory=_none)
    error_m: Floats = field(default_factory=lambda: np.zeros((3, 0)))  # east, north, up
    speed_error_m_s: Floats = field(default_factory=_none)
    interval_s: float = 1
    time_offset_s: float | None = None
    date_jumps: list[tuple[int, int]] = field(default_factory=list)  # lines, and days
    notes: list[str] = field(default_factory=list)

    @property
    def horizontal_m(self) -> Floats:
        return np.hypot(*self.error_m[:2])

    def spans(self, end_s: float) -> tuple[Floats, Floats]:
        """Return when each time with a fix begins and ends. A fix holds until the next is due."""
        time_s, interval_s = self.time_s, self.interval_s
        is_last = np.diff(time_s, append=np.inf) > 1.5 * interval_s
        ends = np.minimum(time_s[is_last] + interval_s, end_s)
        return time_s[np.roll(is_last, 1)], ends

    def availability(self, truth: Truth) -> float:
        """Return the share with a fix of the time since the first, outages aside."""
        if not len(self.time_s):
            return 0.0

        def length_s(begins: Floats, ends: Floats) -> float:
            hidden = (
                (np.minimum(ends, one.until_s) - np.maximum(begins, one.from_s)).clip(0).sum()
                for one in truth.outages
            )
            return float((ends - begins).clip(0).sum() - sum(hidden))

        whole_s = length_s(self.time_s[:1], np.array([truth.end_s]))
        return min(length_s(*self.spans(truth.end_s)) / whole_s, 1) if whole_s > 1e-9 else 1.0

    def reacquisition_s(self, outage: Outage, before_s: float) -> float | None:
        later = self.time_s[np.searchsorted(self.time_s, outage.until_s - _STAMP_S) :]
        return max(later[0] - outage.until_s, 0) if len(later) and later[0] <= before_s else None


def compare_fixes(path: Path, truth: Truth, settings: ScoreSettings) -> Fixes:
    layout = Layout(settings.columns, settings.time_scale, settings.epoch, truth.logged_run)
    try:
        points = read_points(path, layout, "log", with_speed=True)
    except NoFix:
        return Fixes()
    except InputError as error:
        raise InputError(str(error).replace(POINT_COLUMNS.setting, "columns")) from None
    notes = [] if points.is_dated else ["The log has no dates, so its times count from the start."]
    whole_s, fraction_s = divmod(truth.scenario.start * points.is_dated, 1)
    time_s = (points.whole_s - whole_s + (points.second - float(fraction_s))).round(9)
    is_within = (time_s >= truth.first_s - _STAMP_S) & (time_s <= truth.end_s + _STAMP_S)
    if not is_within.any():
        raise truth.another_time(path, time_s[0], time_s[-1])
    for outside, side in (time_s < truth.first_s, "before"), (time_s > truth.end_s, "after"):
        if count := np.count_nonzero(outside & ~is_within):
            notes.append(
                f"Fixes dated {side} the run are left out: {count}. If the log's clock is not "
                "the one that it names, or UTC, give --time-scale."
            )
    points.keep(is_within)
    fixes = _compare(points, time_s[is_within], truth, settings.interval_s)
    fixes.notes[:0], fixes.date_jumps = notes, points.date_jumps
    nearest_m = fixes.horizontal_m.min()
    if nearest_m > FARTHEST_M and fixes.time_offset_s is None:
        raise InputError(
            f"log '{path}' is from another place: no fix is nearer to the run's track than "
            f"{nearest_m / 1e3:,.0f} km; give the log of this run"
        )
    return fixes


def _compare(points: Points, time_s: Floats, truth: Truth, interval_s: float | None) -> Fixes:
    true = truth.position(time_s)
    place = geodetic(true)
    if points.is_ecef:
        logged, up_m = points.coordinates, geodetic(points.coordinates)[2] - place[2]
    else:
        latitude, longitude, height_m = points.coordinates
        up_m = height_m + points.is_above_sea * undulation_m(latitude, longitude) - place[2]
        logged = np.array(pymap3d.geodetic2ecef(latitude, longitude, place[2])).reshape(3, -1)
    east_m, north_m, _ = pymap3d.ecef2enuv(*(logged - true), *place[:2])
    # The far side of the Earth is straight below, so a great distance is not seen from above.
    level = np.array(pymap3d.geodetic2ecef(*geodetic(logged)[:2], place[2])).reshape(3, -1)
    chord_m, bearing = np.linalg.norm(level - true, axis=0), np.arctan2(east_m, north_m)
    speed_m_s = np.hypot(*pymap3d.ecef2enuv(*truth.velocity(time_s), *place[:2])[:2])
    fixes = Fixes(
        time_s,
        np.array([chord_m * np.sin(bearing), chord_m * np.cos(bearing), up_m]),
        points.speed_m_s - speed_m_s,
        interval_s or _usual_interval_s(time_s),
    )
    if offset := steady_time_offset(time_s, level, truth):
        fixes.time_offset_s = offset.offset_s
        fixes.notes.append(offset.text())
    fixes.notes += _doubt_coasting(time_s, truth.outages)[:1]
    fixes.notes += _doubt_heights(up_m, float(np.median(undulation_m(*place[:2]))))
    return fixes


def _usual_interval_s(time_s: Floats) -> float:
    """A few scattered fixes must not pass for a receiver that logs seldom."""
    steps = np.diff(time_s)
    if len(steps) < _ENOUGH_FOR_INTERVAL:
        return float(steps.min(initial=1))
    return float(np.median(steps[steps < 1.5 * np.quantile(steps, 0.1)]))


def _doubt_coasting(time_s: Floats, outages: list[Outage]) -> list[str]:
    lasts_s = time_s[np.searchsorted(time_s, [one.until_s - _STAMP_S for one in outages]) - 1]
    return [
        f"Fixes go on for {last_s - one.from_s:.1f} s into the outage at {one.from_s:g} s, "
        "where they cannot have been measured."
        for one, last_s in zip(outages, lasts_s, strict=True)
        if one.from_s + _COASTING_S < last_s < one.until_s - _STAMP_S
    ]


def _doubt_heights(up_m: Floats, geoid_m: float) -> list[str]:
    bias_m = 0 if np.isnan(up_m).all() else float(np.nanmedian(up_m))
    if abs(geoid_m) < 3 or abs(abs(bias_m) - abs(geoid_m)) > abs(geoid_m) / 4:
        return []
    kind, word = ("the ellipsoid", "hae") if bias_m * geoid_m > 0 else ("sea level", "msl")
    return [
        f"The heights are off by {bias_m:+.1f} m, and the geoid lies at {geoid_m:+.1f} m here. If "
        f"a table or GPX file has them above {kind}, say so with --columns {word}_m=NAME."
    ]
