"""The tables of a scenario that change, spoil or add signals. docs/scenarios.md describes each."""

import copy
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..core import values
from ..core.arrays import Flags
from ..core.errors import InputError
from ..core.settings import REQUIRED, Flag, Number, OptionalNumber, Setting, Settings, flag, number
from ..core.values import Names
from ..signals.names import SatelliteList
from ..signals.signal import CN0_RANGE_DBHZ, Link, Signal
from ..systems import parse_satellites, parse_signals

T = TypeVar("T", bound="Entry")
A = TypeVar("A", bound="AtOutputs")
Tables = Setting[Mapping[str, Any] | Sequence[Mapping[str, Any]] | None, tuple[T, ...]]
Signals = Setting[Names, tuple[Signal, ...]]
Satellites = Setting[Names, SatelliteList]
OutputNames = Setting[Names, tuple[str, ...]]
Vector = Setting[str | Sequence[float] | None, list[float] | None]
Switch = Setting[bool | None, bool | None]

CENTURY_S = 3.2e9
MOST_TABLES = 10_000
_SHORTEST_RAMP_S = 0.1


def signal_list(help: str, **more: Any) -> Signals:
    return Setting(None, help, parse_signals, store=lambda some: [s.name for s in some], **more)


def satellite_list(help: str, **more: Any) -> Satellites:
    return Setting(None, help, parse_satellites, store=SatelliteList.as_given, **more)


def output_names(help: str, **more: Any) -> OutputNames:
    def parse(name: str, given: Any) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(str, values.items(given))))

    return Setting(None, help, parse, unset="all", store=list, **more)


class Entry(Settings):
    """One table in a list of them."""

    is_elsewhere: ClassVar[bool] = False  # it is for other outputs than the one at hand

    @classmethod
    def from_keywords(cls: type[T], given: Mapping[str, Any]) -> T:
        given = dict(given)
        for key in ("satellites", "signals", "outputs"):
            if not isinstance(given.get(key), str | None):
                given[key] = values.items(given[key])
                if not given[key]:  # a computed list that came out empty must not select everything
                    raise InputError(f"{key} is an empty list; name some, or leave it out for all")
        return super().from_keywords(given)

    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in super().stored().items() if not values.is_blank(value)}


def tables(kind: type[T], help: str, most: int = MOST_TABLES) -> Tables[T]:
    """Describe a setting that takes a list of tables, or a lone one."""

    def parse(name: str, given: Any) -> tuple[T, ...]:
        given = [given] if isinstance(given, Mapping) else values.items(given)
        if len(given) > most:
            raise InputError(f"{name} has {len(given):,} entries; keep to {most:,}")
        made = []
        for place, table in enumerate(given, 1):
            if not isinstance(table, Mapping):
                raise InputError(f"{name} must be a list of dictionaries, or [[{name}]] in TOML")
            try:
                made.append(kind.from_keywords(table))
            except InputError as error:
                is_stray = place == len(given) and "there is no setting" in str(error)
                advice = "; in TOML, keys of the whole scenario go above its tables" * is_stray
                raise InputError(f"entry {place} of {name}: {error}{advice}") from None
        return tuple(made)

    help += f" Keys: {', '.join(kind.described())}."
    return Setting(None, help, parse, option="", store=lambda some: [one.stored() for one in some])


class AtOutputs(Entry):
    """What happens at the receiving end, and so may differ from one output to another."""

    outputs: OutputNames = output_names("Those that it applies to.")

    def at(self: A, output: str | None) -> A:
        """Return it as it acts on that output or, given None, on any."""
        if not self.outputs:
            return self
        local = copy.copy(self)
        local._resolve(is_elsewhere=output is not None and output not in self.outputs)
        return local


class Rule(Entry):
    satellites: Satellites = satellite_list("Those that it applies to.", unset="all")
    signals: Signals = signal_list("Those that it applies to.", unset="all")

    def applies_to(self, link: Link) -> bool:
        return (
            not self.is_elsewhere
            and (not self.satellites or link.satellite in self.satellites)
            and (not self.signals or link.signal in self.signals)
        )

    def selects(self, links: Sequence[Link]) -> Flags:
        return np.array([self.applies_to(link) for link in links], bool)


class TimedRule(Rule):
    from_s: Number = number(0, "When it begins.", "s", 0, CENTURY_S)
    until_s: OptionalNumber = number(None, "When it ends.", "s", unset="never")

    def __post_init__(self) -> None:
        values.optional_number("until_s", self.until_s, self.from_s, CENTURY_S)


class Outage(AtOutputs, TimedRule):
    pass


class Echo(AtOutputs, TimedRule):
    delay_m: Number = number(REQUIRED, "Behind the direct path.", "m", 0, 1e6)
    gain_db: Number = number(-6, "Against the direct path.", "dB", -100, 20)
    phase_rad: Number = number(0, "Against the direct path, when it begins.", "rad", -1e6, 1e6)
    doppler_hz: Number = number(0, "Against the direct path.", "Hz", -1e5, 1e5)


class RangeError(AtOutputs, TimedRule):
    step_m: Number = number(0, "Added when it begins.", "m", -1e7, 1e7)
    rate_m_s: Number = number(0, "How fast it then grows.", "m/s", -1e4, 1e4)
    code_only: Flag = flag(False, "Leave the carrier as it is.")


class Ramp(AtOutputs, Rule):
    ramp_s: Number = number(0, "How long the level takes to change.", "s", 0, CENTURY_S)

    def __post_init__(self) -> None:
        if 0 < self.ramp_s < _SHORTEST_RAMP_S:
            raise InputError(
                f"ramp_s is {self.ramp_s:g}; give {_SHORTEST_RAMP_S} or more, or 0 for a step"
            )


class Level(Ramp):
    cn0_dbhz: Number = number(REQUIRED, "The new level.", "dB-Hz", *CN0_RANGE_DBHZ)
    time_s: Number = number(0, "When the change begins.", "s", 0, CENTURY_S)


class Health(Rule):
    time_s: Number = number(0, "When the flags change.", "s", 0, CENTURY_S)
    healthy: Switch = flag(None, "The health flag.")
    alert: Switch = flag(None, "The integrity flags.")

    def __post_init__(self) -> None:
        if self.healthy is None and self.alert is None:
            raise InputError("it changes nothing; give healthy or alert")


def _parse_bits(name: str, given: Any) -> list[int]:
    return sorted({values.whole_number("a bit", bit, 0, 10**6) for bit in values.items(given)})


class MessageError(TimedRule):
    field: Setting[str | None, str | None] = Setting(
        None, "The field to change before parity.", lambda name, text: text and str(text)
    )
    offset: Number = number(0, "Added to the field, in SI units.")
    bits: Setting[Names, list[int]] = Setting(
        None, "Bits of the field to flip or, without one, symbols after parity.", _parse_bits
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.offset and not self.field:
            raise InputError("offset needs a field")
        if not self.offset and not self.bits:
            raise InputError("it changes nothing; give bits, or a field and its offset")


class Mask(AtOutputs):
    """A wall, clockwise from one azimuth to another."""

    elevation_deg: Number = number(90, "Its top.", "deg", -90, 90)
    from_deg: Number = number(0, "Its first azimuth.", "deg", -360, 360)
    to_deg: Number = number(360, "Its last azimuth.", "deg", -360, 360)

    def __post_init__(self) -> None:
        if self.from_deg == self.to_deg:
            raise InputError("from_deg equals to_deg; leave both out for the whole horizon")

    def hides(self, azimuth_deg: Any, elevation_deg: Any) -> Any:
        width = (self.to_deg - self.from_deg) % 360 or 360
        top_deg = -math.inf if self.is_elsewhere else self.elevation_deg
        return ((azimuth_deg - self.from_deg) % 360 < width) & (elevation_deg < top_deg)


def vector(
    help: str, unit: str, low: float, high: float, default: Any = None, **more: Any
) -> Vector:
    """Describe three numbers, whose length is limited."""

    def parse(name: str, given: Any) -> list[float] | None:
        if given is None:
            return None
        parts = [values.number(name, part) for part in values.items(given)]
        if len(parts) != 3:
            raise InputError(f"{name} has {len(parts)} numbers; give three")
        if not low <= (size := math.hypot(*parts)) <= high:
            raise InputError(f"{name} has a length of {size:.3g}; keep from {low:g} to {high:g}")
        return parts

    return Setting(default, help, parse, unit=unit, **more)


def _parse_satellite(name: str, value: Any) -> str:
    names = parse_satellites(name, value)
    if len(names) != 1:
        raise InputError(f"{name} is {value!r}; give one, such as C19")
    return names[0]


class ManualChannel(Entry):
    """A satellite with no orbit."""

    satellite: Setting[str, str] = Setting(REQUIRED, "Whose codes it sends.", _parse_satellite)
    signals: Signals = signal_list("Those that it sends.", unset="the run's")
    delay_s: Number = number(0, "At the start.", "s", 0, 1)
    doppler_hz: Number = number(0, "At the start.", "Hz", -2e5, 2e5)
    doppler_rate_hz_s: Number = number(0, "How fast the Doppler grows.", "Hz/s", -1e5, 1e5)
    cn0_dbhz: OptionalNumber = number(None, "C/N0.", "dB-Hz", *CN0_RANGE_DBHZ, unset="the run's")


def parse_gain_by_elevation(name: str, pairs: Any) -> list[list[float]]:
    curve = []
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
