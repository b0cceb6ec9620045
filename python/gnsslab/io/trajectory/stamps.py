"""Dates and times of day, as loggers and spreadsheets spell them."""

import re
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats
from ...core.dates import Dates
from ...core.errors import InputError
from ...core.timescales import DAY_S, GPST_MINUS_BDT_S, LEAP_MIDNIGHTS_S, calendar_seconds
from .points import bad_line

# What precedes the seconds (a date, hours and minutes), the seconds, and what follows.
_STAMP = re.compile(r"([^:]*:\d\d:?|\d{8}T\d{4})((?:\d\d(?:[.,]\d+)?)?)(?![\d:])(.*)")
_MINUTE = re.compile(r"(.*?)(?:^|[T\s,_]+)(\d\d?):?(\d\d):?")
_SUFFIX = re.compile(r"(?:([AP])\.?M\.?)?\s*(Z|UTC|GMT|GPST?|BDT)?\s*(?:([-+])(\d\d?):?(\d\d)?)?")


def utc_to_bdt(calendar_s: Floats) -> Floats:
    return calendar_s + np.searchsorted(LEAP_MIDNIGHTS_S, calendar_s, "right")


def days_passed(day_s: Floats) -> Floats:
    """Count the midnights before each time of day. One a little out of order passes none."""
    step_s = np.diff(day_s, prepend=day_s[:1])
    return np.cumsum((step_s < -DAY_S / 2) * 1.0 - (step_s > DAY_S - 60))


class Stamps:
    """Reads a file's times in chunks. Each minute's text is worked out once, at the end."""

    def __init__(self, scale: str = "UTC") -> None:
        self._scale = scale
        self._minutes: dict[tuple[str, str], int] = {}

    def read(self, cells: Sequence[str], lines: Sequence[int]) -> tuple[list[int], list[float]]:
        """Return a key to each cell's minute, and its seconds."""
        keys: list[int] = []
        seconds, minutes = [], self._minutes
        for match in map(_STAMP.fullmatch, map(str.strip, cells)):
            if not match or match[2] >= "61":
                raise bad_line(lines[len(keys)], _not_a_time(cells[len(keys)]))
            before, second, after = match.groups()
            keys.append(minutes.setdefault((before, after), len(minutes)))
            seconds.append(float(second.replace(",", ".") or 0))
        return keys, seconds

    def whole_s(self, keys: Floats, lines: Floats) -> tuple[Floats, bool]:
        """Return each key's minute in seconds, and whether those are BDT."""
        texts = [(before.upper(), after.upper().strip()) for before, after in self._minutes]
        matches = [(_MINUTE.fullmatch(before), _SUFFIX.fullmatch(after)) for before, after in texts]
        dates = Dates([minute[1] for minute, _ in matches if minute])
        whole_s = np.empty(len(texts))
        for key, (minute, suffix) in enumerate(matches):
            try:
                if not minute or not suffix:
                    raise InputError(_not_a_time(" ".join(texts[key])))
                whole_s[key] = self._minute_s(dates, minute, suffix)
            except InputError as error:
                raise bad_line(lines[np.argmax(keys == key)], error) from None
        whole_s = whole_s[keys.astype(int)]
        return (whole_s, True) if dates.exist else (whole_s + DAY_S * days_passed(whole_s), False)

    def _minute_s(self, dates: Dates, minute: re.Match[str], suffix: re.Match[str]) -> float:
        half, scale, sign, zone_hours, zone_minutes = suffix.groups()
        hours, minutes = int(minute[2]), int(minute[3])
        if hours > (12 if half else 23) or minutes > 59:
            raise InputError(_not_a_time(minute[0]))
        if half:
            hours = hours % 12 + 12 * (half == "P")
        whole_s = 3600 * hours + 60 * minutes
        if sign:
            whole_s -= int(f"{sign}1") * (3600 * int(zone_hours) + 60 * int(zone_minutes or 0))
        if not dates.exist:
            return whole_s
        whole_s += calendar_seconds(dates.midnight(minute[1]))
        scale = scale or self._scale
        if scale == "BDT" or scale.startswith("GPS"):
            return whole_s - GPST_MINUS_BDT_S * (scale != "BDT")
        return float(utc_to_bdt(np.array(whole_s)))


def _not_a_time(text: str) -> str:
    return f"'{text[:40]}' is not a time; give seconds, or write it like 2025-01-31T12:00:00.5Z"
