"""The records of RINEX navigation files. Each function raises ValueError for a bad one."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from ..core.timescales import DAY_S, WEEK_S, calendar_seconds
from ..geometry.atmosphere import Ionosphere
from ..geometry.ephemeris import Ephemeris
from ..signals.system import RinexFormat, System

RECORD_LINES = 8
# An ephemeris, line by line, as far as all systems agree.
_ORBIT = """
    epoch   a0    a1     a2
    {issue} Crs   dn     M0
    Cuc     e     Cus    sqrtA
    toe     Cic   Omega0 Cis
    i0      Crc   omega  OmegaDot
    IDOT
"""
_URA_LIMITS_M = (2.4, 3.4, 4.85, 6.85, 9.65, 13.65, *(24 * 2**n for n in range(9)))


def record_fields(rinex: RinexFormat) -> list[str]:
    return [*_ORBIT.format(issue=rinex.issue_field).split(), *rinex.last_fields]


@dataclass
class Navigation:
    """One system's part of the files. Corrections come with the BDT from which they hold."""

    system: System
    ephemerides: list[Ephemeris] = field(default_factory=list)
    # The PRNs that have each kind of ephemeris record that is not read.
    senders: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    ionospheres: list[tuple[int, Ionosphere]] = field(default_factory=list)
    utc_offset: list[tuple[int, tuple[float, float]]] = field(default_factory=list)

    def add_ionosphere(self, kind: type[Ionosphere], time_s: int, values: list[float]) -> None:
        if any(values):  # receivers write zeros until they have heard the coefficients
            self.ionospheres.append((time_s, kind(tuple(values)).quantised()))


class Record(NamedTuple):
    line_number: int
    kind: str  # EPH, ION, STO or EOP
    satellite: str
    message: str
    lines: list[str]


def read_record(record: Record, navigation: Navigation) -> None:
    lines, system, rinex = record.lines, navigation.system, navigation.system.rinex
    is_utc = (record.kind, record.message) == ("STO", rinex.utc_message)
    if record.kind == "EPH" and record.message in ("", *rinex.messages):
        if ephemeris := _ephemeris(record, system):
            navigation.ephemerides.append(ephemeris.quantised())
    elif record.kind == "EPH":
        navigation.senders[record.message].add(_prn(record, system))
    elif record.kind == "ION":
        for kind, written in rinex.ionospheres.items():
            if record.message == written.message:
                values = _numbers(lines, 1, len(kind.coefficient_names))
                navigation.add_ionosphere(kind, _epoch(record, system), values)
    elif is_utc and _field(lines, 1)[1:5] == rinex.utc_label:
        offset, rate = _numbers(lines, 5, 2)
        navigation.utc_offset.append((_epoch(record, system), (offset, rate)))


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


def _epoch(record: Record, system: System) -> int:
    """Return BDT for a record's epoch, which is on its own system's clock."""
    try:
        moment = datetime.strptime(_field(record.lines, 0).strip(), "%Y %m %d %H %M %S")
    except ValueError:
        raise ValueError("its epoch is not a date") from None
    if moment.year < 2006:
        raise ValueError("it is older than 2006, where the simulator's time begins")
    return calendar_seconds(moment) - system.time_scale.ahead_s


def _prn(record: Record, system: System) -> int:
    digits = record.satellite[1:].strip()
    if not digits.isdecimal() or int(digits) not in system.prns:
        raise ValueError(f"{system.name}'s PRNs run from 1 to {system.prns[-1]}")
    return int(digits)


def _ephemeris(record: Record, system: System) -> Ephemeris | None:
    lines, rinex = record.lines, system.rinex
    if len(lines) != RECORD_LINES:
        raise ValueError(f"it has {len(lines)} lines instead of {RECORD_LINES}")
    if any(ends_inside_field(line) for line in lines[:-1]):
        raise ValueError("one of its lines stops inside a number")
    values: dict[str, Any] = {}
    for index, name in enumerate(record_fields(rinex)):
        text = _field(lines, index)
        if name not in ("epoch", "week", "sent", *rinex.unread):
            is_left_out = name in ("ura", *rinex.may_be_blank) and not text.strip()
            values[name] = 0.0 if is_left_out else number(text)

    # The week comes from the epoch: writers put another system's there, or count it modulo 1024.
    toc = _epoch(record, system)
    toe_after_toc = math.remainder(values["toe"] - toc - system.time_scale.offset_s, WEEK_S)
    if abs(toe_after_toc) > DAY_S / 4:
        raise ValueError("its toe is far from its epoch")
    ura_m = values.pop("ura", 0)
    values |= {"prn": _prn(record, system), "toc": toc, "toe": toc + round(toe_after_toc)}
    values["ura_index"] = sum(ura_m > limit for limit in _URA_LIMITS_M)
    return rinex.ephemeris(values)
