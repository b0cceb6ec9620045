"""Reads the fixes in an NMEA 0183 log."""

import re
from datetime import datetime
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...core.errors import InputError, log
from ...core.timescales import DAY_S, calendar_seconds
from .points import Columns, Points
from .sentences import Block, Sentences
from .stamps import days_passed, utc_to_bdt

SENTENCE = re.compile(r"\$[A-Z]{5},", re.IGNORECASE)

_BLOCK_CHARACTERS = 1 << 20
_SEPARATION_FIELD = {b"GGA": 11, b"GNS": 10}
_COMBINED = int.from_bytes(b"GN", "big")


def read_nmea(file: TextIO, what: str) -> Points:
    found = _Log()
    first_line = 1
    while text := file.read(_BLOCK_CHARACTERS):
        block = (text + file.readline(_BLOCK_CHARACTERS)).encode("ascii", "replace").upper()
        found.add(Block(block, first_line))
        first_line += block.count(b"\n")

    if not len(found.fixes) and not len(found.flat_fixes):
        damaged = f" ({found.damaged:,} are damaged or have a bad checksum)" * bool(found.damaged)
        raise InputError(f"it has no GGA, GNS, RMC or GLL sentence with a fix{damaged}")
    if found.damaged:
        log.warning(
            "%s: %d damaged sentences or bad checksums are skipped, the first on line %d",
            *(what, found.damaged, found.first_damaged),
        )
    if found.lacks_separation:
        log.warning(
            "%s gives no geoid separation, so altitude is taken as above the ellipsoid", what
        )
    line, talker, clock, latitude, longitude, height_m = _in_order(found.fixes or found.flat_fixes)
    minute_s, second = _minute_and_second(clock)
    whole_s = _with_days(line, minute_s, found.dates)
    coordinates = np.array([_degrees(latitude), _degrees(longitude), height_m])
    points = Points(line.astype(int), whole_s, second, coordinates, bool(found.dates))
    points.keep(_one_talker(talker, np.round(whole_s - whole_s[0] + second, 6)))
    return points


class _Log:
    def __init__(self) -> None:
        self.fixes, self.flat_fixes, self.dates = Columns(6), Columns(6), Columns(3)
        self.damaged = self.first_damaged = 0
        self.lacks_separation = False

    def add(self, block: Block) -> None:
        for kind, separation_field in _SEPARATION_FIELD.items():
            fix = block.find(kind, separation_field + 2)
            fix.keep((np.char.strip(fix.text(6), b"0N") != b"") & (fix.text(2) != b""))
            altitude_m, separation_m = fix.number(9), fix.number(separation_field)
            self.lacks_separation |= bool((np.isnan(separation_m) & ~np.isnan(altitude_m)).any())
            _add_fixes(self.fixes, fix, 1, 2, altitude_m + np.nan_to_num(separation_m))

        rmc, gll, zda = block.find(b"RMC", 11), block.find(b"GLL", 6), block.find(b"ZDA", 6)
        rmc.keep(rmc.text(2) == b"A")
        gll.keep(gll.text(6) == b"A")
        if not self.fixes:
            _add_fixes(self.flat_fixes, rmc, 1, 3, np.full(len(rmc.line), np.nan))
            _add_fixes(self.flat_fixes, gll, 5, 1, np.full(len(gll.line), np.nan))
        self._add_dates(rmc, rmc.text(9))
        # Before its first fix, a receiver's ZDA may hold any date.
        fixes = self.fixes or self.flat_fixes
        zda.keep(zda.line > (fixes.arrays()[0][0] if fixes else np.inf))
        self._add_dates(zda, np.char.add(np.char.add(zda.text(2), zda.text(3)), zda.text(4)))

        if block.damaged_lines:
            self.damaged += len(block.damaged_lines)
            self.first_damaged = self.first_damaged or min(block.damaged_lines)

    def _add_dates(self, sentences: Sentences, texts: NDArray[np.bytes_]) -> None:
        dates, which = np.unique(texts, return_inverse=True)
        midnight_s = np.array([_midnight_s(date) for date in dates], float)[which]
        rows = np.array([sentences.line, sentences.number(1), midnight_s])
        self.dates.extend(*rows[:, np.isfinite(rows).all(axis=0)])


def _add_fixes(fixes: Columns, found: Sentences, clock: int, place: int, height_m: Floats) -> None:
    """`clock` and `place` are the fields at which those begin."""
    time = found.number(clock)
    sound = (time >= 0) & (time < 240000)
    angles = []
    for field, (positive, negative) in (place, (b"N", b"S")), (place + 2, (b"E", b"W")):
        angle, side = found.number(field), found.text(field + 1)
        sound &= (angle % 100 <= 60) & ((side == positive) | (side == negative))
        angles.append(np.where(side == negative, -angle, angle))
    found.note_damage(~sound)
    fixes.extend(*np.array([found.line, found.talker, time, *angles, height_m])[:, sound])


def _in_order(columns: Columns) -> list[Floats]:
    arrays = columns.arrays()
    order = np.argsort(arrays[0], kind="stable")
    return [column[order] for column in arrays]


def _midnight_s(date: bytes) -> float:
    try:
        spelling = "%d%m%y" if len(date) < 8 else "%d%m%Y"
        return calendar_seconds(datetime.strptime(date.decode(), spelling))
    except ValueError:
        return np.nan


def _degrees(degrees_and_minutes: Floats) -> Floats:
    degrees, minutes = np.divmod(np.abs(degrees_and_minutes), 100)
    return np.copysign(degrees + minutes / 60, degrees_and_minutes)


def _minute_and_second(clock: Floats) -> tuple[Floats, Floats]:
    hours_minutes, second = np.divmod(clock, 100)
    return hours_minutes // 100 * 3600 + hours_minutes % 100 * 60, second


def _with_days(line: Floats, minute_s: Floats, dates: Columns) -> Floats:
    """Return each fix's minute as BDT, or without dates as seconds since the first midnight."""
    if not dates:
        return minute_s + DAY_S * days_passed(minute_s)
    date_line, clock, midnight_s = _in_order(dates)
    order = np.argsort(np.concatenate([line, date_line]), kind="stable")
    running_s = np.concatenate([minute_s, _minute_and_second(clock)[0]])
    days = np.empty(len(order))
    days[order] = days_passed(running_s[order])
    running_s += DAY_S * days
    fix_s, date_s = np.split(running_s, [len(line)])
    # The date sentence before or after, whichever is nearer: a log may pause for days.
    later = np.searchsorted(date_line, line).clip(max=len(date_line) - 1)
    earlier = (later - 1).clip(min=0)
    nearest = np.where(abs(date_s[later] - fix_s) <= abs(date_s[earlier] - fix_s), later, earlier)
    return utc_to_bdt(fix_s + (midnight_s - DAY_S * days[len(line) :])[nearest])


def _one_talker(talker: Floats, time_s: Floats) -> NDArray[np.bool_]:
    """Choose one of the talkers that report the same epochs, since their fixes differ."""
    names, counts = np.unique(talker, return_counts=True)
    best = talker == names[np.argmax(counts * np.where(names == _COMBINED, 1.5, 1))]
    if best.all():
        return best
    shared = np.isin(time_s, time_s[best]) & ~best
    return best if shared.sum() > (~best).sum() / 2 else ~shared
