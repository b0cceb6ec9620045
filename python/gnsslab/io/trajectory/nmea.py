"""Reads the fixes in an NMEA 0183 log."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, count, islice, takewhile
from math import nan

import numpy as np
import pynmea2
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...core.dates import parse_dates
from ...core.errors import InputError, log
from ...core.timescales import DAY_S
from .layout import Layout
from .points import Points, joined
from .table import from_degrees_and_minutes
from .times import CALENDAR, dated, days_passed

_SENTENCE = re.compile(r"(\$[A-OQ-Z][A-Z](GGA|GNS|RMC|GLL|ZDA),[^$*\n]*(\*..)?)")
_FEWEST_FIELDS = {"GGA": 13, "GNS": 12, "RMC": 11, "GLL": 6, "ZDA": 6}
_MODE_FIELDS = {"GGA": 5, "GNS": 5, "RMC": 11, "GLL": 6}
_NORTH, _EAST = {"N": 1, "S": -1}, {"E": 1, "W": -1}
_COMBINED = int("GN", 36)


def nmea_points(lines: Iterable[str], layout: Layout, what: str, with_speed: bool) -> Points:
    values = chain.from_iterable(_rows(lines, what, with_speed, bool(layout.run)))
    blocks = (np.fromiter(islice(values, 40_960), float).reshape(-1, 10).T for _ in count())
    line, talker, rank, clock, *more = joined(takewhile(np.size, blocks))
    *angles, altitude_m, separation_m, midnight_s, speed = more
    hours_minutes, second = np.divmod(clock, 100)
    minute_s = hours_minutes // 100 * 3600 + hours_minutes % 100 * 60
    days, epochs = days_passed(minute_s), np.cumsum(np.diff(clock, prepend=-1) != 0)
    whole_s, latest = minute_s + DAY_S * days, _latest(midnight_s, epochs)
    if is_dated := np.isfinite(midnight_s).any():
        whole_s += midnight_s[latest] - DAY_S * days[latest]
    times = dated(whole_s, second, CALENDAR if is_dated else "", "", layout, DAY_S)
    latest = _latest(speed, epochs)
    speed = np.where(epochs[latest] == epochs, speed[latest] * 1852 / 3600, nan)
    place = [*map(from_degrees_and_minutes, angles), altitude_m + np.nan_to_num(separation_m)]
    points = Points(line, np.array(place), np.isnan(separation_m), speed, *times)
    points.keep(is_best := rank == rank.max())
    points.keep(_one_talker(talker[is_best], points.time_s.round(6)))
    return points


def _rows(
    lines: Iterable[str], what: str, with_speed: bool, measured_only: bool
) -> Iterator[tuple[float, ...]]:
    best, known_date, damaged = 0.0, "none", []
    for number, line in enumerate(lines, 1):
        if known_date in line and best == 2 and not with_speed and line.count("$") == 1:
            continue  # an RMC with nothing new, of which a day's log has a million
        for text, kind, checksum in _SENTENCE.findall(line.upper()):
            try:
                fields = pynmea2.parse(text).data
                if not 0 <= len(fields) - _FEWEST_FIELDS[kind] <= (9 if checksum else 2):
                    raise ValueError
                row = (
                    None if measured_only and _is_estimate(kind, fields) else _values(kind, fields)
                )
            except (ValueError, KeyError):
                damaged.append(number)
                continue
            if row and (best := max(best, row[0])):  # before a fix, ZDA may hold any date
                known_date = f",{fields[8] or 'none'}," if kind == "RMC" else known_date
                yield number, int(text[1:3], 36), *row
    if damaged:
        problem = f"{len(damaged)} damaged sentences or bad checksums are skipped"
        log.warning("%s: %s, the first on line %d", what, problem, damaged[0])


def _is_estimate(kind: str, f: list[str]) -> bool:
    """Tell a position from dead reckoning, or one that was typed in, or that is not valid."""
    mode = "".join(f[_MODE_FIELDS[kind] :][:1]) if kind in _MODE_FIELDS else ""
    return bool(mode) and not mode.strip("67EMN")


def _values(kind: str, f: list[str]) -> tuple[float, ...] | None:
    """Return rank (2 with a height, 0 without a place), fix, heights, midnight and knots."""
    if kind in ("GGA", "GNS") and f[5].strip("0N") and f[1]:
        separation = f[10 if kind == "GGA" else 9]
        return 2, *_fix(*f[:5]), float(f[8] or nan), float(separation or nan), nan, nan
    if kind == "RMC" and f[1] == "A":
        return 1, *_fix(f[0], *f[2:6]), nan, 0, _midnight_s(f[8]), float(f[6] or nan)
    if kind == "GLL" and f[5] == "A":
        return 1, *_fix(f[4], *f[:4]), nan, 0, nan, nan
    if kind == "ZDA" and f[0]:
        return 0, *_fix(f[0], "0", "N", "0", "E"), nan, 0, _midnight_s("/".join(f[1:4])), nan
    return None


def _fix(time: str, latitude: str, north: str, longitude: str, east: str) -> tuple[float, ...]:
    clock, a, b = float(time), float(latitude), float(longitude)
    if not (0 <= clock < 240_000 and a % 100 <= 60 and b % 100 <= 60):
        raise ValueError
    return clock, a * _NORTH[north], b * _EAST[east]


@lru_cache
def _midnight_s(date: str) -> float:
    try:
        return parse_dates([date], "dmy")[date]
    except InputError:
        return nan


def _latest(values: Floats, epochs: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return for each sentence the last with a value up to its epoch's end, or else the first."""
    rows = np.flatnonzero(np.isfinite(values) | np.isnan(values).all())
    return rows[(np.searchsorted(epochs[rows], epochs, "right") - 1).clip(0)]


def _one_talker(talker: Floats, time_s: Floats) -> NDArray[np.bool_]:
    """Choose one of the talkers that report the same epochs, since their fixes differ."""
    names, counts = np.unique(talker, return_counts=True)
    best = talker == names[np.argmax(counts * np.where(names == _COMBINED, 1.5, 1))]
    shared = np.isin(time_s, time_s[best]) & ~best
    return best if shared.sum() > (~best).sum() / 2 else ~shared
