"""The records of RINEX navigation files. Each function raises ValueError for a bad one."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ..core.timescales import DAY_S, SYSTEM_NAMES, SYSTEM_OFFSET_S, WEEK_S, calendar_seconds
from ..geometry.atmosphere import GpsKlobuchar, Klobuchar
from ..geometry.ephemeris import Ephemeris
from ..messages.content import quantise, quantise_klobuchar
from ..signals.catalogue import B1I, L1CA

# An ephemeris, line by line, under the names of Ephemeris.
_ORBIT = """
    epoch a0    a1     a2
    AODE  Crs   dn     M0
    Cuc   e     Cus    sqrtA
    toe   Cic   Omega0 Cis
    i0    Crc   omega  OmegaDot
"""
_ENDINGS = {
    "C": "IDOT spare week spare  ura SatH1 TGD1 TGD2  sent AODC",
    "G": "IDOT codes week flag   ura SatH1 TGD1 AODC  sent fit",
}
RECORD_FIELDS = {system: (_ORBIT + ending).split() for system, ending in _ENDINGS.items()}
RECORD_LINES = 8
HEADER_PREFIXES = {"C": ("BDSA", "BDSB", "BDUT"), "G": ("GPSA", "GPSB", "GPUT")}

_URA_LIMITS_M = (2.4, 3.4, 4.85, 6.85, 9.65, 13.65, *(24 * 2**n for n in range(9)))
_NOT_NEEDED = ("epoch", "spare", "week", "sent", "codes", "flag", "fit")
_MAY_BE_BLANK = ("TGD2", "AODC", "ura")
_PRNS = {"C": B1I.prns, "G": L1CA.prns}
_KLOBUCHAR = {"C": Klobuchar, "G": GpsKlobuchar}


@dataclass
class Navigation:
    """One system's part of the files. Corrections are (BDT, value); a header's have time 0."""

    sets: list[Ephemeris] = field(default_factory=list)
    b1c_prns: set[int] = field(default_factory=set)
    klobuchar: list[tuple[int, Klobuchar]] = field(default_factory=list)
    bdgim: list[tuple[int, tuple[float, ...]]] = field(default_factory=list)
    utc_offset: list[tuple[int, tuple[float, float]]] = field(default_factory=list)


class Record(NamedTuple):
    line_number: int
    kind: str  # EPH, ION, STO or EOP
    satellite: str
    message: str
    lines: list[str]


def read_record(record: Record, navigation: Navigation) -> None:
    lines, system = record.lines, record.satellite[0]
    match record.kind, record.message:
        case "EPH", "" | "D1" | "D2" | "LNAV":
            navigation.sets.append(_ephemeris(record))
        case "EPH", "CNV1":
            navigation.b1c_prns.add(_prn(record))
        case "ION", "D1D2" | "LNAV":
            add_klobuchar(navigation, system, _epoch(record), _numbers(lines, 1, 8))
        case "ION", "CNVX" if system == "C":
            navigation.bdgim.append((_epoch(record), tuple(_numbers(lines, 1, 9))))
        case "STO", "D1D2" | "LNAV" if lines and lines[0][24:28] in ("BDUT", "GPUT"):
            offset, rate = _numbers(lines, 5, 2)
            navigation.utc_offset.append((_epoch(record), (offset, rate)))


def add_klobuchar(navigation: Navigation, system: str, time_s: int, values: list[float]) -> None:
    if any(values):  # receivers write zeros until they have heard the coefficients
        model = _KLOBUCHAR[system](tuple(values[:4]), tuple(values[4:]))
        navigation.klobuchar.append((time_s, quantise_klobuchar(model)))


def ends_inside_field(line: str) -> bool:
    return (len(line) - 4) % 19 != 0 and not re.search(r"[EeDd][-+]\d\d$", line)


def number(text: str) -> float:
    if not re.fullmatch(r" *[-+]?(\d+\.?\d*|\.\d+)([EeDd][-+]?0?\d\d?)? *", text):
        raise ValueError(
            f"'{text.strip()}' is not a number" if text.strip() else "a field is blank"
        )
    return float(text.upper().replace("D", "E"))


def _field(lines: list[str], index: int) -> str:
    row, column = divmod(index, 4)
    return lines[row][4 + 19 * column :][:19] if row < len(lines) else ""


def _numbers(lines: list[str], first: int, count: int) -> list[float]:
    return [number(_field(lines, index)) for index in range(first, first + count)]


def _epoch(record: Record) -> int:
    """Return BDT for a record's epoch, which is on its own system's clock."""
    try:
        moment = datetime.strptime(_field(record.lines, 0).strip(), "%Y %m %d %H %M %S")
    except ValueError:
        raise ValueError("its epoch is not a date") from None
    if moment.year < 2006:
        raise ValueError("it is older than 2006, where the simulator's time begins")
    return calendar_seconds(moment) - SYSTEM_OFFSET_S[record.satellite[0]] % WEEK_S


def _prn(record: Record) -> int:
    system, digits = record.satellite[0], record.satellite[1:].strip()
    if not digits.isdecimal() or int(digits) not in _PRNS[system]:
        raise ValueError(f"{SYSTEM_NAMES[system]}'s PRNs run from 1 to {_PRNS[system][-1]}")
    return int(digits)


def _ephemeris(record: Record) -> Ephemeris:
    lines, system = record.lines, record.satellite[0]
    if len(lines) != RECORD_LINES:
        raise ValueError(f"it has {len(lines)} lines instead of {RECORD_LINES}")
    if any(ends_inside_field(line) for line in lines[:-1]):
        raise ValueError("one of its lines stops inside a number")
    values = {}
    for index, name in enumerate(RECORD_FIELDS[system]):
        text = _field(lines, index)
        if name not in _NOT_NEEDED:
            values[name] = 0.0 if name in _MAY_BE_BLANK and not text.strip() else number(text)

    # The week comes from the epoch: writers put GPS's in BeiDou's field, or count it modulo 1024.
    toc = _epoch(record)
    toe_after_toc = math.remainder(values.pop("toe") - toc - SYSTEM_OFFSET_S[system], WEEK_S)
    if abs(toe_after_toc) > DAY_S / 4:
        raise ValueError("its toe is far from its epoch")
    ura_m = values.pop("ura")
    health, orbit_issue, clock_issue = (values.pop(name) for name in ("SatH1", "AODE", "AODC"))
    if system == "C":
        # Some receivers log an issue number here; as an age, the field ends at 31.
        orbit_issue, clock_issue = (min(max(age, 0), 31) for age in (orbit_issue, clock_issue))
        health = health != 0
    else:
        # Receivers take a set only if IODC ends in IODE.
        clock_issue = round(clock_issue) & 0x300 | round(orbit_issue) & 0xFF
        health = health if health in range(64) else 63
    ephemeris = Ephemeris(
        system=system,
        prn=_prn(record),
        toc=toc,
        toe=toc + round(toe_after_toc),
        URAI=sum(ura_m > limit for limit in _URA_LIMITS_M),
        SatH1=int(health),
        AODE=round(orbit_issue),
        AODC=round(clock_issue),
        **values,
    )
    _check_orbit(ephemeris)
    return quantise(ephemeris)


def _check_orbit(one: Ephemeris) -> None:
    axis_m, inclination_deg = one.sqrtA**2, math.degrees(one.i0)
    if one.is_geo:
        plausible = not one.is_meo and abs(inclination_deg) < 15
    else:
        plausible = 43 < inclination_deg < 70
    if not (plausible and abs(axis_m - one.reference_axis_m) < 300e3 and 0 <= one.e < 0.05):
        raise ValueError(
            f"no {SYSTEM_NAMES[one.system]} satellite with this PRN has its orbit (semi-major axis "
            f"{axis_m / 1e3:.6g} km, eccentricity {one.e:.3g}, inclination {inclination_deg:.3g} "
            "deg)"
        )
