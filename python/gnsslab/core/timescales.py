"""BeiDou time (BDT) as exact seconds since 2006-01-01, and its relation to UTC and GPS time."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any, NamedTuple

from .dates import EPOCH, parse_dates, parse_minute, split_seconds
from .errors import InputError

WEEK_S = 604_800
HOUR_S = 3600
DAY_S = 86_400
GPST_MINUS_BDT_S = 14

# The UTC midnights that followed a leap second. BDT - UTC is the number passed.
_LEAP_DATES = (
    datetime(2009, 1, 1),
    datetime(2012, 7, 1),
    datetime(2015, 7, 1),
    datetime(2017, 1, 1),
)


def calendar_seconds(moment: datetime) -> int:
    """Return the whole seconds since 2006 on the clock that shows `moment`."""
    return (moment - EPOCH) // timedelta(seconds=1)


def calendar_time(seconds: int) -> datetime:
    return EPOCH + timedelta(seconds=seconds)


LEAP_MIDNIGHTS_S = tuple(calendar_seconds(date) for date in _LEAP_DATES)


def leap_seconds(bdt_s: Fraction | int, midnights_s: Sequence[int] = LEAP_MIDNIGHTS_S) -> int:
    """Return BDT - UTC. A scenario may have leap seconds beyond the real ones."""
    return sum(bdt_s >= midnight + count for count, midnight in enumerate(midnights_s, 1))


def to_bdt(calendar_s: Any, scale: str, midnights_s: Sequence[int] = LEAP_MIDNIGHTS_S) -> Any:
    """Convert seconds since 2006, or an array of them, from GPST, BDT or else UTC."""
    if scale in ("GPST", "BDT"):
        return calendar_s - GPST_MINUS_BDT_S * (scale == "GPST")
    return calendar_s + sum(calendar_s >= midnight for midnight in midnights_s)


def parse_calendar(name: str, value: object) -> tuple[Fraction, str]:
    """Return the seconds since 2006 on a time's own scale, and that scale if it names one."""
    minute, second = split_seconds(str(value).strip())
    if Fraction(second) >= 60:
        raise InputError(f"{name} '{value}' is inside a leap second; give that instant in BDT")
    try:
        date, day_s, scale = parse_minute(minute)
        return parse_dates([date])[date] + day_s + Fraction(second), scale
    except InputError as error:
        raise InputError(
            f"{name}: {error}, as ISO 8601 does. A time is UTC unless ' BDT' or ' GPST' follows"
        ) from None


def parse_time(name: str, value: str | datetime) -> Fraction:
    """Return BDT for a date and time, which is UTC unless BDT or GPST follows it."""
    bdt_s = to_bdt(*parse_calendar(name, value))
    if not 0 <= bdt_s < 8192 * WEEK_S:
        raise InputError(f"{name} '{value}' is outside BeiDou's weeks; give one from 2006 to 2162")
    return bdt_s


def _calendar_text(seconds: Fraction | int) -> str:
    whole, picoseconds = divmod(round(seconds * 10**12), 10**12)
    decimals = f".{picoseconds:012d}".rstrip("0") if picoseconds else ""
    return calendar_time(whole).isoformat() + decimals


class TimeScale(NamedTuple):
    """A system's time, which has no leap seconds and is counted in weeks."""

    name: str
    offset_s: int  # added to BDT, it gives the seconds since this scale's week 0

    @property
    def ahead_s(self) -> int:
        """How far its calendar is ahead of BDT's."""
        return self.offset_s % WEEK_S

    def week_and_second(self, bdt_s: int) -> tuple[int, int]:
        return divmod(bdt_s + self.offset_s, WEEK_S)

    def format(self, bdt_s: Fraction | int) -> str:
        return f"{_calendar_text(bdt_s + self.ahead_s)} {self.name}"


BDT = TimeScale("BDT", 0)
GPST = TimeScale("GPST", 1356 * WEEK_S + GPST_MINUS_BDT_S)


def format_bdt(bdt_s: Fraction | int) -> str:
    return BDT.format(bdt_s)


def format_utc(bdt_s: Fraction | int, midnights_s: Sequence[int] = LEAP_MIDNIGHTS_S) -> str:
    return f"{_calendar_text(bdt_s - leap_seconds(math.floor(bdt_s), midnights_s))}Z"
