"""The times in a table of points: dates and clock times, or a count from some epoch."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.dates import AmbiguousDate, parse_dates, parse_minute, split_seconds
from ...core.errors import InputError
from ...core.timescales import DAY_S, LEAP_MIDNIGHTS_S, WEEK_S, parse_calendar, to_bdt
from ..columns import Column
from ..table import Table, bad_line
from .layout import EPOCHS, IN_WEEK, POINT_COLUMNS, SCALES, Layout

Times = tuple[Floats, Floats, bool]  # as `Points` has them: whole_s, second and is_dated

CALENDAR = "2006-01-01"  # the epoch of times that have their own dates


def days_passed(day_s: Floats) -> Floats:
    """Count the midnights before each time of day. One a little out of order passes none."""
    step_s = np.diff(day_s, prepend=day_s[:1])
    return np.cumsum((step_s < -DAY_S / 2) * 1.0 - (step_s > DAY_S - 60))


def dated(
    whole_s: Floats, second: Floats, epoch: str, scale: str, layout: Layout, period_s: int = 0
) -> Times:
    """Return BDT for times since an epoch on a scale. The user may give or overrule either.

    `period_s` is the day or the week within which times with no epoch count.
    """
    if layout.epoch and epoch is CALENDAR:
        raise InputError("it has dates, so it takes no epoch; to move it in time, give a start")
    if layout.run and period_s and not (layout.epoch or epoch):
        periods = np.round((layout.run.start_s - whole_s[0] - second[0]) / period_s)
        whole_s, epoch = whole_s + periods * period_s, CALENDAR
        scale = scale or "GPST" * (period_s == WEEK_S)
    if not (epoch := layout.epoch or epoch):
        return whole_s, second, False
    epoch_s, epoch_scale = parse_calendar("the epoch", EPOCHS.get(epoch, epoch))
    _, zone_s, stated = parse_minute(f"00:00 {layout.time_scale or ''}")
    calendar_s = whole_s + epoch_s // 1 + zone_s * (not scale)
    leaps = layout.run.leap_midnights_s if layout.run else LEAP_MIDNIGHTS_S
    return (
        to_bdt(calendar_s, stated or scale or epoch_scale, leaps),
        second + float(epoch_s % 1),
        True,
    )


class TimeColumns:
    """A table's clock, date and count. A count is finer than a clock, which then only dates it."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self._table, self._layout = table, layout
        self._minutes: dict[str, int] = {}  # each is worked out once, at the end
        times, dates = (sorted(table.columns.get(r, []), key=_rank) for r in ("time", "date"))
        first = {column: table.cells[column.place][0] for column in times + dates}
        clocks = [c for c in first if re.search(r":|\dT\d", first[c]) or c.says("hh")]
        clocks += [c for c in times if re.search(r"\d-\d\d-\d", first[c])]  # midnight
        self._clock = next(iter(clocks), None)
        self._date = next((c for c in dates if c not in clocks), None)
        self._count = next((c for c in times if c not in clocks and first[c].strip()), None)
        is_in_parts = "hour" in table.columns and not (self._count and self._count.is_stated)
        if not self._clock and (is_in_parts or not self._count):
            raise InputError(f"it names no time in one column; {POINT_COLUMNS.hint('time_s=NAME')}")
        if self._clock and not self._date and re.fullmatch(r"\s*0?0:\d\d\s*", first[self._clock]):
            raise InputError(
                f"'{self._clock.name}' may be hours or minutes; write it like 00:01:30"
            )
        is_in_week = self._count and self._count.says(f"{IN_WEEK}|week|{SCALES}")
        self._week = table.one("week") if is_in_week else None

    def read(self) -> tuple[Floats, Floats]:
        """Return the chunk's weeks and counts, or keys to its minutes and their seconds."""
        table, minutes = self._table, self._minutes
        fraction = table.numbers(column) if (column := table.one("fraction")) else np.zeros(1)
        if column and (fraction >= 1).any():
            hint = POINT_COLUMNS.hint(f"time_{column.words[0]}={column.name}")
            raise InputError(f"'{column.name}' is no fraction of a second; {hint}")
        if self._clock and not (self._count and minutes):
            split = [split_seconds(text) for text in self._clock_texts(self._clock)]
            keys = np.array([minutes.setdefault(minute, len(minutes)) for minute, _ in split])
            self._clock_times = keys, np.array([float(second) for _, second in split]) + fraction
        if not self._count:
            return self._clock_times
        count = table.numbers(self._count) + fraction
        if self._count.says("gms|itow") and not self._count.factor:  # ArduPilot's and u-blox's
            count /= 1000
        return table.numbers(self._week) if self._week else 0 * count, count

    def _clock_texts(self, clock: Column) -> Sequence[str]:
        texts = self._table.cells[clock.place]
        if clock.says("hh") and ":" not in texts[0]:
            digits = (re.sub(r"^\d+", lambda whole: whole[0].zfill(6), t.strip()) for t in texts)
            texts = [f"{text[:2]}:{text[2:4]}:{text[4:]}" for text in digits]
        if self._date and re.match(r"\s*\d\d?:", texts[0]):
            dates = self._table.cells[self._date.place]
            return [f"{d.strip().zfill(6)} {text}" for d, text in zip(dates, texts, strict=True)]
        return texts

    def resolved(self, lines: Floats, first: Floats, second: Floats, way_m: float) -> Times:
        """Take what `read` gave for the whole table, and the length of its path."""
        if not self._count:
            return self._calendar(lines, first.astype(int), second)
        whole_s, second, is_dated = self._counted(self._count, first, second, way_m)
        if is_dated or not self._clock:
            return whole_s, second, is_dated
        minute_s, clock_s, is_dated = self._calendar(lines, *self._clock_times)
        return whole_s - whole_s[0] + minute_s[0], second - second[0] + clock_s[0], is_dated

    def _calendar(self, lines: Floats, keys: Any, second: Floats) -> Times:
        named, minutes = [c for c in (self._date, self._clock) if c], []
        order = "".join(word[0] for word in named[0].words if word in ("yy", "mm", "dd"))
        try:
            for text in self._minutes:
                minutes.append(parse_minute(text))
            dates = {minute.date for minute in minutes}
            midnights = parse_dates(dates, order.replace("yy", "y")[:3]) if any(dates) else {}
        except InputError as error:
            hint = POINT_COLUMNS.hint(f"{named[0].words[0]}_ddmmyy={named[0].name}")
            problem = f"{error}, or {hint}" if isinstance(error, AmbiguousDate) else error
            raise bad_line(lines[np.argmax(keys == len(minutes))], problem) from None
        scale = minutes[0].scale or _scale(named)
        is_local = named[-1].says("local") or "zone" in self._table.columns
        if midnights and is_local and not scale and not self._layout.time_scale:
            raise InputError("its times are local; give their zone, like --time-scale +08:00")
        whole_s = np.array([s + midnights.get(day, 0.0) for day, s, _ in minutes])[keys]
        whole_s = whole_s if midnights else whole_s + DAY_S * days_passed(whole_s)
        return dated(whole_s, second, CALENDAR if midnights else "", scale, self._layout, DAY_S)

    def _counted(self, column: Column, week: Floats, count: Floats, way_m: float) -> Times:
        scale, epoch, period_s = _scale([column, self._week or column]), "", 0
        is_unix = column.says("unix|epoch|stamp|utc") or (column.factor or 1) < 1
        if not (column.factor or self._week or column.says("gms|itow")):
            per_s = next((n for n in (1e3, 1e6, 1e9) if 1e9 < count[0] / n < 4e9), 1)
            count, is_unix = count / per_s, is_unix or per_s > 1
            _refuse_doubtful_unit(column, count, way_m, bool(self._date))
        if self._week or (column.says("epoch") and scale == "GPST"):
            epoch = f"{CALENDAR} BDT" if "BDT" in (scale, self._layout.time_scale) else "gps"
        elif is_unix and count[0] > 1e9 and scale in ("", "UTC"):
            epoch = "unix"
        elif column.says(f"{IN_WEEK}|week"):
            week = np.cumsum(np.diff(count, prepend=count[0]) < -WEEK_S / 2)
            period_s = WEEK_S
        if count[0] < 1e7:
            return dated(WEEK_S * week, count, epoch, scale, self._layout, period_s)
        # A float holds no more of such a count than its microseconds.
        return dated(count // 1, (count % 1).round(6), epoch, scale, self._layout)


def _rank(column: Column) -> tuple[bool, ...]:
    return column.says("local"), not column.says(IN_WEEK), not column.says(f"{SCALES}|unix|epoch")


def _scale(columns: list[Column]) -> str:
    scales = {"utc|gmt|unix": "UTC", "bdt": "BDT", "gps|gpst": "GPST"}
    return next((scales[key] for key in scales if any(c.says(key) for c in columns)), "")


def _refuse_doubtful_unit(column: Column, count: Floats, way_m: float, has_date: bool) -> None:
    """A count without a unit is seconds, unless its values fit another unit as well."""
    steps = np.diff(count)
    step = np.median(steps[steps != 0]) if steps.any() else 1
    is_clock = ((count % 100 < 60) & (count % 10_000 < 6000) & (count < 240_000)).all()
    is_new_minute = (np.diff(count // 100) > 0) & ((count[0] >= 10_000) | (steps == step + 40))
    is_creeping = way_m < 0.5 * np.ptp(count) and (way_m > 0 or column.says("stamp"))
    is_creeping &= not (count % 1).any()
    if is_clock and (is_new_minute.any() or (has_date and count.max() >= 100)):
        unit = "hhmmss"
    elif 0 < step < (0.009 if 36_526 < count[0] < 73_050 else 0.0009):  # days from 2000 to 2099
        unit = "days"
    elif count[0] > 4e9 or (is_creeping and step >= (5000 if count[0] > 1e9 else 4)):
        unit = "us" if step >= 5000 else "ms"
    else:
        return
    hint = POINT_COLUMNS.hint(f"time_{unit}={column.name}", f"time_s={column.name}")
    raise InputError(f"'{column.name}' may be in {unit} or another unit, not seconds; {hint}")
