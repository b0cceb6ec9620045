"""The tables of a scenario that change, spoil or add signals. docs/scenarios.md describes each."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..core import values
from ..core.errors import InputError
from ..core.values import Names, Number
from ..signals.catalogue import SIGNALS, Link, parse_satellites, parse_signals

T = TypeVar("T")
Tables = Mapping[str, Any] | Sequence[Mapping[str, Any]]

CENTURY_S = 3.2e9
CN0_RANGE_DBHZ = (-20, 150)
MOST_TABLES = 10_000
_SHORTEST_RAMP_S = 0.1


def parse_tables(name: str, tables: Any, make: Callable[..., T]) -> tuple[T, ...]:
    """Return `make` of each table in a list, or of a lone table."""
    tables = [tables] if isinstance(tables, Mapping) else values.items(tables)
    if len(tables) > MOST_TABLES:
        raise InputError(f"{name} has {len(tables):,} entries; keep to {MOST_TABLES:,}")
    made = []
    for number, table in enumerate(tables, 1):
        if not isinstance(table, Mapping):
            raise InputError(f"{name} must be a list of dictionaries, or [[{name}]] tables in TOML")
        try:
            made.append(from_table(make, table))
        except InputError as error:
            is_stray = number == len(tables) and "there is no setting" in str(error)
            advice = "; in TOML, keys of the whole scenario go above its tables" * is_stray
            raise InputError(f"entry {number} of {name}: {error}{advice}") from None
    return tuple(made)


def from_table(make: Callable[..., T], table: Mapping[str, Any]) -> T:
    for key in ("satellites", "signals"):
        # A computed list that came out empty must not select everything.
        if isinstance(table.get(key), list | tuple) and not table[key]:
            raise InputError(f"{key} is an empty list; name some, or leave it out for all")
    return values.from_keywords(make, dict(table))


class Rule:
    """Applies to some satellites and signals; to all, where none is named."""

    def __init__(self, satellites: Names, signals: Names) -> None:
        self.satellites = list(parse_satellites("satellites", satellites))
        self.signals = [signal.name for signal in parse_signals(signals, SIGNALS.values())]

    def selects(self, links: Sequence[Link]) -> NDArray[np.bool_]:
        return np.array(
            [
                (not self.satellites or link.satellite in self.satellites)
                and (not self.signals or link.signal.name in self.signals)
                for link in links
            ],
            bool,
        )


class TimedRule(Rule):
    """Holds for a time. An outage needs no more."""

    def __init__(
        self,
        satellites: Names = None,
        signals: Names = None,
        from_s: Number = 0,
        until_s: Number | None = None,
    ) -> None:
        super().__init__(satellites, signals)
        self.from_s = values.number("from_s", from_s, 0, CENTURY_S)
        self.until_s = values.optional_number("until_s", until_s, self.from_s, CENTURY_S)


class Echo(TimedRule):
    def __init__(
        self,
        *,
        delay_m: Number,
        gain_db: Number = -6,
        phase_rad: Number = 0,
        doppler_hz: Number = 0,
        satellites: Names = None,
        signals: Names = None,
        from_s: Number = 0,
        until_s: Number | None = None,
    ) -> None:
        super().__init__(satellites, signals, from_s, until_s)
        self.delay_m = values.number("delay_m", delay_m, 0, 1e6)
        self.gain_db = values.number("gain_db", gain_db, -100, 20)
        self.phase_rad = values.number("phase_rad", phase_rad, -1e6, 1e6)
        self.doppler_hz = values.number("doppler_hz", doppler_hz, -1e5, 1e5)


class RangeError(TimedRule):
    def __init__(
        self,
        *,
        step_m: Number = 0,
        rate_m_s: Number = 0,
        code_only: bool = False,
        satellites: Names = None,
        signals: Names = None,
        from_s: Number = 0,
        until_s: Number | None = None,
    ) -> None:
        super().__init__(satellites, signals, from_s, until_s)
        self.step_m = values.number("step_m", step_m, -1e7, 1e7)
        self.rate_m_s = values.number("rate_m_s", rate_m_s, -1e4, 1e4)
        self.code_only = values.flag("code_only", code_only)


class Level(Rule):
    def __init__(
        self,
        *,
        cn0_dbhz: Number,
        time_s: Number = 0,
        ramp_s: Number = 0,
        satellites: Names = None,
        signals: Names = None,
    ) -> None:
        super().__init__(satellites, signals)
        self.cn0_dbhz = values.number("cn0_dbhz", cn0_dbhz, *CN0_RANGE_DBHZ)
        self.time_s = values.number("time_s", time_s, 0, CENTURY_S)
        self.ramp_s = parse_ramp(ramp_s)


def parse_ramp(ramp_s: Number) -> float:
    seconds = values.number("ramp_s", ramp_s, 0, CENTURY_S)
    if 0 < seconds < _SHORTEST_RAMP_S:
        raise InputError(f"ramp_s is {seconds:g}; give {_SHORTEST_RAMP_S} or more, or 0 for a step")
    return seconds


class Mask:
    """A wall, clockwise from one azimuth to another."""

    def __init__(
        self, *, elevation_deg: Number = 90, from_deg: Number = 0, to_deg: Number = 360
    ) -> None:
        self.elevation_deg = values.number("elevation_deg", elevation_deg, -90, 90)
        self.from_deg = values.number("from_deg", from_deg, -360, 360)
        self.to_deg = values.number("to_deg", to_deg, -360, 360)
        if self.from_deg == self.to_deg:
            raise InputError("from_deg equals to_deg; leave both out for the whole horizon")

    def hides(self, azimuth_deg: Any, elevation_deg: Any) -> Any:
        width = (self.to_deg - self.from_deg) % 360 or 360
        return ((azimuth_deg - self.from_deg) % 360 < width) & (elevation_deg < self.elevation_deg)


class ManualChannel:
    """A satellite with no orbit."""

    def __init__(
        self,
        *,
        satellite: str,
        signals: Names = None,
        delay_s: Number = 0,
        doppler_hz: Number = 0,
        doppler_rate_hz_s: Number = 0,
        cn0_dbhz: Number | None = None,
    ) -> None:
        names = parse_satellites("satellite", satellite)
        if len(names) != 1:
            raise InputError(f"satellite is {satellite!r}; give one, such as C19")
        self.satellite = names[0]
        self.signals = [signal.name for signal in parse_signals(signals, SIGNALS.values())]
        self.delay_s = values.number("delay_s", delay_s, 0, 1)
        self.doppler_hz = values.number("doppler_hz", doppler_hz, -2e5, 2e5)
        self.doppler_rate_hz_s = values.number("doppler_rate_hz_s", doppler_rate_hz_s, -1e5, 1e5)
        self.cn0_dbhz = values.optional_number("cn0_dbhz", cn0_dbhz, *CN0_RANGE_DBHZ)


def parse_gain_by_elevation(pairs: Any) -> list[list[float]]:
    name, curve = "gain_by_elevation", []
    for pair in values.items(pairs):
        if len(values.items(pair)) != 2:
            raise InputError(f"{name} must be pairs of degrees and dB, like [[0, -10], [60, 0]]")
        degrees, gain = values.items(pair)
        curve.append(
            [
                values.number(f"an elevation in {name}", degrees, -90, 90),
                values.number(f"a gain in {name}", gain, -100, 20),
            ]
        )
    curve.sort()
    if any(math.isclose(a[0], b[0]) for a, b in pairwise(curve)):
        raise InputError(f"{name} gives one elevation twice; use masks for a sharp edge")
    return curve
