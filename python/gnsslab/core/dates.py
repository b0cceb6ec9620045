"""Dates and times, however they are spelt. One that could be read two ways is refused."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from dateutil import parser

from .errors import InputError

EPOCH = datetime(2006, 1, 1)
_SCALES = {"GPS": "GPST", "GPST": "GPST", "BDT": "BDT"}
_ISO_DAY = r"\d{4}-?\d\d-?\d\d"
_BEFORE_SECONDS = rf"{_ISO_DAY}[Tt ]\d{{4}}(?=\d\d)|[^:]*\d:\d\d?(?=:)"
_SECONDS = re.compile(rf"({_BEFORE_SECONDS}):?((?:[0-5]?\d|60)(?:[.,]\d+)?)(?![\d:.,])(.*)")
_ZONE = r"\s*(?P<scale>Z|UTC|GMT|GPST?|BDT)?\s*(?:(?P<east>[-+]\d\d?):?(?P<east_min>[0-5]\d)?)?"
_MINUTES = [
    re.compile(form + _ZONE + r"\s*(?P<after>UTC|GPST?|BDT)?")
    for form in (
        rf"(?P<date>{_ISO_DAY})[T ](?P<hour>\d\d)(?P<minute>\d\d)?",
        r"(?P<date>.*?)(?:^|[T\s,_]+)(?P<hour>\d\d?):(?P<minute>\d\d?)\s*(?:(?P<half>[AP])\.?M\.?)?",
        r"(?P<date>\d+[-/.]\d+[-/.]\d+|[^:]*?)",
    )
]
_NUMERIC_DATE = re.compile(r"(\d\d?)([-/.]?)\s?(\d\d?)\2\s?(\d\d?|(?<=\D)\d{4})")


class AmbiguousDate(InputError):
    pass


class Minute(NamedTuple):
    date: str  # as it was spelt, if at all
    day_s: int  # since that day's midnight, on the time scale
    scale: str  # UTC, GPST or BDT, if the text says


def split_seconds(text: str) -> tuple[str, str]:
    """Return a time less its seconds, and those. A long log has few minutes to work out."""
    if match := _SECONDS.match(text):
        return f"{match[1]} {match[3]}", match[2].replace(",", ".")
    return text, "0"


def parse_minute(text: str) -> Minute:
    match = next(filter(None, (form.fullmatch(text.strip().upper()) for form in _MINUTES)), None)
    part = {"hour": "", "minute": "", "half": ""} | (match.groupdict("") if match else {})
    hour, minute = int(part["hour"] or 0), int(part["minute"] or 0)
    if not match or hour > (12 if part["half"] else 24) or minute > 59:
        raise InputError(f"'{text[:40]}' is not a time; write it like 2025-01-31T12:00:00.5Z")
    scales = {_SCALES.get(part[key], "UTC") for key in ("scale", "after") if part[key]}
    if part["east"]:
        scales.add("UTC")
        east_min = 60 * abs(int(part["east"])) + int(part["east_min"] or 0)
        minute -= -east_min if part["east"][0] == "-" else east_min
    if len(scales) > 1:
        raise InputError(f"'{text[:40]}' has both a time zone and a time scale; give one")
    hour = hour % 12 + 12 * (part["half"] == "P") if part["half"] else hour
    return Minute(part["date"], 3600 * hour + 60 * minute, "".join(scales))


def parse_dates(texts: Collection[str], order: str = "") -> dict[str, int]:
    """Return midnights in seconds since 2006. Any date may settle `order`: dmy, mdy or ymd."""
    numeric = {text: match for text in texts if (match := _NUMERIC_DATE.fullmatch(text))}
    has_dots = any(match[2] == "." for match in numeric.values())
    readings = []
    for each in [order] if order else ["dmy"] if has_dots else ["dmy", "mdy", "ymd"]:
        with suppress(ValueError):
            readings.append({text: _in_order(match, each) for text, match in numeric.items()})
    if not readings:
        raise InputError(f"'{min(numeric)}' is no date, or unlike the rest; write 2025-01-31")
    if any(reading != readings[0] for reading in readings):
        problem = f"the date {min(numeric)} may have its day or its month first, or its year"
        raise AmbiguousDate(f"{problem}; write it like 2025-01-31")
    dates = {text: readings[0].get(text) or _spelt_out(text) for text in texts}
    return {text: (date - EPOCH) // timedelta(seconds=1) for text, date in dates.items()}


def _in_order(match: re.Match[str], order: str) -> datetime:
    year, month, day = (match.group(1, 3, 4)[order.index(part)] for part in "ymd")
    if len(year) == 1 or len(match[0]) < 6:
        raise ValueError
    return datetime.strptime(f"{year} {month} {day}", "%y %m %d" if len(year) < 4 else "%Y %m %d")


def _spelt_out(text: str) -> datetime:
    with suppress(ValueError, OverflowError):
        # A part that is missing comes from the default, and then the two differ.
        date, again = (parser.parse(text, default=datetime(2004 + n, n, n)) for n in (1, 3))
        is_plain = not text.isdigit() or text == f"{date:%Y%m%d}"
        if date == again and is_plain and date.tzinfo is None and not (date.hour or date.minute):
            return date
    raise InputError(f"'{text[:40]}' is not a date; write it like 2025-01-31")
