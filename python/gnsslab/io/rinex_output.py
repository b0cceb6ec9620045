"""The text of RINEX 3.04 observation and navigation files, a piece at a time."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from fractions import Fraction
from typing import Any

from ..core.timescales import GPST, calendar_time, leap_seconds
from ..geometry.constellation import Span
from ..signals.signal import Signal
from ..signals.system import Broadcast, System
from ..version import VERSION
from .rinex_records import record_fields

_PHASE_WRAP_CYCLES = 1e9  # as the format asks of a phase that outgrows its field
_NOMINAL_URA_M = (2.0, 2.8, 4.0, 5.7, 8.0, 11.3, *(2.0**n for n in range(4, 14)))
_FIELDS_A_LINE, _TYPES_A_LINE = 4, 13


def _header(kind: str, lines: Iterable[tuple[str, str]]) -> str:
    made = f"{datetime.now(timezone.utc):%Y%m%d %H%M%S} UTC"
    whole = [
        (f"{3.04:9.2f}{'':11}{kind:20}M: MIXED", "RINEX VERSION / TYPE"),
        (f"{f'gr-gnsslab {VERSION}':40.20}{made}", "PGM / RUN BY / DATE"),
        ("Simulated: the truth of a test signal", "COMMENT"),
        *lines,
        ("", "END OF HEADER"),
    ]
    return "".join(f"{text:60}{label}\n" for text, label in whole)


def _gps_time(bdt_s: Fraction) -> tuple[datetime, float]:
    """Return GPS time as a minute and its seconds, to the format's 100 ns."""
    minutes, ticks = divmod(round((bdt_s + GPST.ahead_s) * 10**7), 60 * 10**7)
    return calendar_time(60 * minutes), ticks / 1e7


class Observations:
    """Epochs are the receiver's clock, which is written as GPS time."""

    def __init__(self, signals: Iterable[Signal]) -> None:
        self._signals: dict[str, list[Signal]] = {}
        for signal in signals:
            if signal.rinex_code:
                self._signals.setdefault(signal.system.letter, []).append(signal)
        self._wraps: dict[tuple[str, str], int] | None = None  # of the last epoch's phases

    def header(self, first_bdt_s: Fraction, interval_s: float, ecef: Sequence[float]) -> str:
        minute, seconds = _gps_time(first_bdt_s)
        first = "".join(f"{part:6d}" for part in minute.timetuple()[:5])
        types, shifts = [], []
        for system, signals in self._signals.items():
            codes = [f" {kind}{one.rinex_code}" for one in signals for kind in "CLDS"]
            for n in range(0, len(codes), _TYPES_A_LINE):
                lead = "" if n else f"{system}  {len(codes):3d}"
                listed = "".join(codes[n : n + _TYPES_A_LINE])
                types.append((f"{lead:6}{listed}", "SYS / # / OBS TYPES"))
            shifts.append((system, "SYS / PHASE SHIFT"))
        lines = [
            ("SIMULATION", "MARKER NAME"),
            ("NON_PHYSICAL", "MARKER TYPE"),
            ("", "OBSERVER / AGENCY"),
            (f"{'':20}{'gr-gnsslab':20}{VERSION}", "REC # / TYPE / VERS"),
            ("", "ANT # / TYPE"),
            ("".join(f"{metres:14.4f}" for metres in ecef), "APPROX POSITION XYZ"),
            (f"{0:14.4f}" * 3, "ANTENNA: DELTA H/E/N"),
            *types,
            ("DBHZ", "SIGNAL STRENGTH UNIT"),
            (f"{interval_s:10.3f}", "INTERVAL"),
            (f"{first}{seconds:13.7f}     GPS", "TIME OF FIRST OBS"),
            *shifts,
            ("  0", "GLONASS SLOT / FRQ #"),
            ("", "GLONASS COD/PHS/BIS"),
        ]
        return _header("OBSERVATION DATA", lines)

    def epoch(self, bdt_s: Fraction, rows: Iterable[Mapping[str, Any]]) -> str:
        """Return an epoch for truth rows, one for each signal."""
        satellites: dict[str, dict[str, str]] = {}
        wraps = {}
        for row in rows:
            key = satellite, signal = row["satellite"], row["signal"]
            wraps[key] = math.trunc(row["carrier_cycles"] / _PHASE_WRAP_CYCLES)
            lost_lock = self._wraps is not None and self._wraps.get(key) != wraps[key]
            satellites.setdefault(satellite, {})[signal] = (
                _observation(row["pseudorange_m"])
                + _observation(row["carrier_cycles"] - wraps[key] * _PHASE_WRAP_CYCLES, lost_lock)
                + _observation(row["doppler_hz"])
                + _observation(row["cn0_dbhz"])
            )
        self._wraps = wraps
        minute, seconds = _gps_time(bdt_s)
        lines = [f"> {minute:%Y %m %d %H %M}{seconds:11.7f}  0{len(satellites):3d}"]
        for satellite, fields in sorted(satellites.items()):
            line = "".join(f"{fields.get(one.name, ''):64}" for one in self._signals[satellite[0]])
            lines.append(satellite + line.rstrip())
        return "\n".join(lines) + "\n"


def _observation(value: float, lost_lock: bool = False) -> str:
    text = f"{value:14.3f}"
    return f"{text}{'1' * lost_lock:2}" if len(text) == 14 else " " * 16


def navigation_header(broadcasts: Sequence[Broadcast], bdt_s: int) -> str:
    ionosphere, utc = [], []
    for broadcast in broadcasts:
        rinex = broadcast.system.rinex
        week, second = rinex.weeks.week_and_second(bdt_s)
        heard = f"{chr(ord('A') + second // 3600 % 24)} {broadcast.constellation.prns[0]:2d}"
        for kind, written in rinex.ionospheres.items():
            for n, label in enumerate(written.labels):
                terms = broadcast.ionospheres[kind].coefficients[_FIELDS_A_LINE * n :]
                numbers = "".join(f"{term:12.4E}" for term in terms[:_FIELDS_A_LINE])
                ionosphere.append((f"{label:4} {numbers:48} {heard}", "IONOSPHERIC CORR"))
        offset, rate = broadcast.utc_offset
        line = f"{rinex.utc_label} {offset:17.10E}{rate:16.9E} {second:6d} {week:4d}"
        utc.append((line, "TIME SYSTEM CORR"))
    leap = (
        f"{leap_seconds(bdt_s, broadcasts[0].leap_midnights_s) + GPST.ahead_s:6d}",
        "LEAP SECONDS",
    )
    return _header("N: GNSS NAV DATA", [*ionosphere, *utc, leap])


def navigation_record(system: System, span: Span) -> str:
    one = span.ephemeris
    week, toe = system.rinex.weeks.week_and_second(one.toe)
    values = one.values() | {"week": week, "sent": toe + span.begin - one.toe}
    values |= {"ura": _NOMINAL_URA_M[one.ura_index], **system.rinex.unread}
    epoch = calendar_time(one.toc + one.time_scale.ahead_s)
    fields = [f"{epoch:%Y %m %d %H %M %S}"]
    fields += [f"{values[name]:19.12E}" for name in record_fields(system.rinex)[1:]]
    lines = ("".join(fields[n : n + _FIELDS_A_LINE]) for n in range(0, len(fields), _FIELDS_A_LINE))
    return f"{system.satellite_name(one.prn)} " + "\n    ".join(lines) + "\n"
