"""BeiDou time (BDT) as exact seconds since 2006-01-01, and its relation to UTC and GPS time."""

import math
import re
from datetime import datetime, timedelta, timezone
from fractions import Fraction
from typing import NamedTuple

from dateutil.parser import isoparse

from .dates import Dates
from .errors import InputError

WEEK_S = 604_800
HOUR_S = 3600
DAY_S = 86_400
GPST_MINUS_BDT_S = 14

_EPOCH = datetime(2006, 1, 1)
# The UTC midnights that followed a leap second. BDT - UTC is the number passed.
_LEAP_DATES = (
    datetime(2009, 1, 1),
    datetime(2012, 7, 1),
    datetime(2015, 7, 1),
    datetime(2017, 1, 1),
)


def calendar_seconds(moment: datetime) -> int:
    """Return the whole seconds since 2006 on the clock that shows `moment`."""
    return (moment - _EPOCH) // timedelta(seconds=1)


def calendar_time(seconds: int) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


LEAP_MIDNIGHTS_S = tuple(calendar_seconds(date) for date in _LEAP_DATES)


def leap_seconds(bdt_s: Fraction | int) -> int:
    """Return BDT - UTC."""
    return sum(bdt_s >= midnight + count for count, midnight in enumerate(LEAP_MIDNIGHTS_S, 1))


def parse_time(name: str, value: str | datetime) -> Fraction:
    """Return BDT for a date and time, which is UTC unless BDT or GPST follows it."""
    text, scale = str(value).strip().upper(), "UTC"
    if suffix := re.search(r"\s*(UTC|BDT|GPST?)$", text):
        text, scale = text[: suffix.start()], suffix[1]
    fraction = Fraction(0)
    if decimals := re.search(r"(?:(?<=:\d\d:\d\d)|(?<=T\d{6}))[.,](\d+)", text):
        text, fraction = text.replace(decimals[0], "", 1), Fraction(f"0.{decimals[1]}")
    if re.search(r"\d\d:\d\d:60", text):
        raise InputError(f"{name} '{value}' is inside a leap second; give that instant in BDT")
    try:
        moment = isoparse(_in_iso_form(name, text))
        if moment.tzinfo is not None:
            if scale != "UTC":
                raise InputError(f"{name} '{value}' has both a time zone and {scale}; give one")
            moment = moment.astimezone(timezone.utc).replace(tzinfo=None)
    except InputError:
        raise
    except (ValueError, OverflowError):
        raise InputError(
            f"{name} '{value}' is not an ISO 8601 time; write it like 2023-03-12T02:10:00, "
            "which is UTC unless ' BDT' or ' GPST' follows"
        ) from None

    seconds = calendar_seconds(moment)
    if scale == "UTC":
        seconds += sum(seconds >= midnight for midnight in LEAP_MIDNIGHTS_S)
    elif scale != "BDT":
        seconds -= GPST_MINUS_BDT_S
    if not 0 <= seconds < 8192 * WEEK_S:
        raise InputError(f"{name} '{value}' is outside BeiDou's weeks; give one from 2006 to 2162")
    return seconds + fraction


def _in_iso_form(name: str, text: str) -> str:
    parts = re.fullmatch(r"(.*?)(?:[T\s,_]+(\d\d?)(:[\d:]+)\s*(?:([AP])\.?M\.?)?\s*(.*))?", text)
    if not parts or re.fullmatch(r"\d{4}-?\d\d-?\d\d[T ][\dZ+-]+", text):
        return text
    date, hour, minutes, half, zone = parts.groups("")
    try:
        day = Dates([date]).midnight(date).date()
    except InputError as error:
        raise InputError(f"{name}: {error}, as ISO 8601 does") from None
    hours = int(hour) % 12 + 12 * (half == "P") if half and int(hour) <= 12 else int(hour or 0)
    return f"{day}T{hours:02d}{minutes}{zone}"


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


def format_utc(bdt_s: Fraction | int) -> str:
    return f"{_calendar_text(bdt_s - leap_seconds(math.floor(bdt_s)))}Z"
