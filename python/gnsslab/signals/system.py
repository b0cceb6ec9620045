"""The description of a satellite system, and what its satellites broadcast."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..core.timescales import DAY_S, LEAP_MIDNIGHTS_S, WEEK_S, TimeScale, leap_seconds
from ..geometry.atmosphere import Ionosphere
from ..geometry.constellation import Constellation
from ..geometry.ephemeris import Ephemeris
from .layouts import Layout, Values
from .message_faults import Fault

_ALMANAC_INTERVAL_S = 4 * 4096
LEAP_NOTICE_S = 150 * DAY_S


class RinexIonosphere(NamedTuple):
    message: str  # of its records in RINEX 4
    labels: tuple[str, ...] = ()  # of its lines in a RINEX 3 header


@dataclass(frozen=True, kw_only=True)
class RinexFormat:
    """How navigation files hold a system."""

    messages: tuple[str, ...]  # the kinds of RINEX 4 ephemeris record that are read
    issue_field: str  # the name of the field that opens a record's second line
    # The names of the fields after IDOT: the ephemeris's, those in `unread`, week, ura and sent.
    last_fields: tuple[str, ...]
    may_be_blank: tuple[str, ...]
    unread: Mapping[str, float]  # with the values that are written
    weeks: TimeScale  # whose week number is written
    # From a record's fields; None passes it over. Raises ValueError for an impossible orbit.
    ephemeris: Callable[[dict[str, Any]], Ephemeris | None]
    ionospheres: Mapping[type[Ionosphere], RinexIonosphere]
    utc_message: str
    utc_label: str
    file_hint: str  # how to know a file that has it


@dataclass(frozen=True, eq=False, kw_only=True)
class System:
    letter: str
    name: str
    prns: range
    time_scale: TimeScale
    nominal_orbits: Callable[[Any], list[Ephemeris]]  # the built-in sky, from the settings
    lender: Callable[[int], int]  # whose built-in orbit a manual channel with no orbit broadcasts
    ionospheres: tuple[Ionosphere, ...]  # its models, oldest first, as the built-in sky has them
    rinex: RinexFormat

    def satellite_name(self, prn: int) -> str:
        return f"{self.letter}{prn:02d}"


@dataclass(frozen=True, eq=False)
class Broadcast:
    """Everything that one system's satellites tell a receiver."""

    system: System
    constellation: Constellation
    ionospheres: Mapping[type[Ionosphere], Ionosphere]
    utc_offset: tuple[float, float]  # system time - UTC beyond whole seconds, and its rate
    leap_midnights_s: tuple[int, ...] = LEAP_MIDNIGHTS_S
    faults: tuple[Fault, ...] = ()  # in the one signal whose message is being made

    def pack(self, layout: Layout, time_s: int, own: Values, almanac: Values | None = None) -> int:
        """Return the information bits of a part of the message that begins at that time.

        Faults change only what a satellite says of itself, and not its almanac of another.
        """
        # Ephemerides were checked when they were quantised; only the coarse almanac can saturate.
        raw = layout.to_raw(own, saturate=True)
        for fault in self.faults:
            if fault.field in raw and fault.holds_at(time_s):
                field = layout.fields[fault.field]
                value = field.to_raw(raw[field.name] * field.scale + fault.offset, saturate=True)
                raw[field.name] = value ^ sum(1 << bit for bit in fault.bits)
        return layout.pack(layout.to_raw(almanac, saturate=True) | raw if almanac else raw)

    def ionosphere(self, choice: str, carried: type[Ionosphere] | None) -> Ionosphere | None:
        """Return the model of that name if the system has one, or else the one carried."""
        if choice == "off" or carried is None:
            return None
        named = (model for model in self.ionospheres.values() if model.name == choice)
        return next(named, self.ionospheres[carried])

    def almanac_epoch(self, time_s: int) -> int:
        return time_s - self.system.time_scale.week_and_second(time_s)[1] % _ALMANAC_INTERVAL_S

    def utc_values(self, time_s: int, first_day: int, weeks: int = 256) -> dict[str, float]:
        """`first_day` is the message's number for Sunday, and its count wraps after `weeks`."""
        # Satellites repeat the last leap second until the next is announced.
        announced = leap_seconds(time_s + LEAP_NOTICE_S, self.leap_midnights_s)
        weeks_before, leaps_before = self.system.time_scale.week_and_second(0)
        week, second = divmod((0, *self.leap_midnights_s)[announced] - 1, WEEK_S)
        return {
            "A0UTC": self.utc_offset[0],
            "A1UTC": self.utc_offset[1],
            "dtLS": leaps_before + leap_seconds(time_s, self.leap_midnights_s),
            "dtLSF": leaps_before + announced,
            "WNLSF": (weeks_before + week) % weeks,
            "DN": second // DAY_S + first_day,
        }
