"""Reads BeiDou's part of RINEX 3 and 4 navigation files."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, log
from ..messages.content import quantise, quantise_klobuchar
from ..signals.catalogue import PRNS
from ..sky.atmosphere import Klobuchar
from ..sky.ephemeris import Ephemeris, is_geo
from ..sky.timescales import DAY_S, WEEK_S, calendar_seconds
from .text import read_lines

MAX_BYTES = 256 << 20
_MAX_WARNINGS = 20
_WAY_OUT = "give a RINEX 3 or 4 navigation file with BeiDou (its name has _MN or _CN)"
_SYSTEMS = {
    "G": "GPS",
    "R": "GLONASS",
    "E": "Galileo",
    "J": "QZSS",
    "I": "NavIC",
    "S": "SBAS",
    "C": "BeiDou messages other than D1 and D2",
}
# A D1 or D2 record, line by line. A dash is a field that is not needed and may be blank.
_RECORD = """
    -     a0    a1     a2
    AODE  Crs   dn     M0
    Cuc   e     Cus    sqrtA
    toe   Cic   Omega0 Cis
    i0    Crc   omega  OmegaDot
    IDOT  -     -      -
    ura   SatH1 TGD1   TGD2
    -     AODC  -      -
"""
_RECORD_FIELDS = [line.split() for line in _RECORD.strip().splitlines()]
_MAY_BE_BLANK = ("TGD2", "AODC", "ura")
_URA_LIMITS_M = (2.4, 3.4, 4.85, 6.85, 9.65, 13.65, *(24 * 2**n for n in range(9)))


@dataclass
class Navigation:
    """The contents of the files. Corrections are (BDT, value); a header's have time 0."""

    sets: list[Ephemeris] = field(default_factory=list)
    b1c_prns: set[int] = field(default_factory=set)
    klobuchar: list[tuple[int, Klobuchar]] = field(default_factory=list)
    bdgim: list[tuple[int, tuple[float, ...]]] = field(default_factory=list)
    utc_offset: list[tuple[int, tuple[float, float]]] = field(default_factory=list)


class _Record(NamedTuple):
    line_number: int
    kind: str  # EPH, ION, STO or EOP
    satellite: str
    message: str
    lines: list[str]


def read_navigation(paths: Sequence[Path]) -> Navigation:
    """Return the files' contents, quantised as broadcast. Bad records are skipped aloud."""
    navigation = Navigation()
    systems: set[str] = set()
    problems: list[str] = []
    for path in paths:
        lines = read_lines(path, "navigation file", MAX_BYTES)
        version, body_start = _check_header(path, lines)
        header, first_set = Navigation(), len(navigation.sets)
        try:
            _read_header(lines[:body_start], header)
        except ValueError as error:
            problems.append(f"the BeiDou corrections in the header of '{path}': {error}")
        records = list(_records(lines, body_start, version))
        _check_ending(path, records)
        for record in records:
            try:
                if record.satellite.startswith("C"):
                    _read_record(record, navigation)
                elif record.satellite[:1] not in _SYSTEMS:
                    raise ValueError("it names no satellite")
                if record.kind == "EPH":
                    systems.add(_SYSTEMS[record.satellite[0]])
            except ValueError as error:
                epoch = record.lines[0][4:23] if record.lines else ""
                problems.append(
                    f"the record {record.satellite} {epoch} at line {record.line_number} "
                    f"of '{path}': {error}"
                )
        # A header's corrections hold from the time of its file's records.
        if toes := sorted(one.toe for one in navigation.sets[first_set:]):
            dated = toes[len(toes) // 2] // DAY_S * DAY_S
            navigation.klobuchar += [(dated, value) for _, value in header.klobuchar]
            navigation.utc_offset += [(dated, value) for _, value in header.utc_offset]

    if not navigation.sets:
        names = ", ".join(f"'{path}'" for path in paths)
        found = f"it holds only {', '.join(sorted(systems))}" if systems else "it holds no records"
        cause = f"skipped {problems[0]}" if problems else found
        raise InputError(f"no usable BeiDou ephemeris in {names}: {cause}; {_WAY_OUT}")
    for problem in problems[:_MAX_WARNINGS]:
        log.warning("skipped %s", problem)
    if len(problems) > _MAX_WARNINGS:
        log.warning("skipped %d more bad records", len(problems) - _MAX_WARNINGS)
    return navigation


def _check_header(path: Path, lines: list[str]) -> tuple[float, int]:
    """Return the version and the index of the line after the header."""
    name = f"navigation file '{path}'"
    opening = "\n".join(lines[:50])[:4096]
    if re.search(r"<(!doctype|html|head|body|\?xml)", opening, re.IGNORECASE):
        raise InputError(f"{name} is an HTML page, often a login or error page; fetch it again")
    match = re.search(r"^\s*(\d\.\d*)\s+(\S).*RINEX VERSION / TYPE", opening, re.MULTILINE)
    if not match:
        raise InputError(f"{name} has no RINEX header; {_WAY_OUT}")
    version, file_type = float(match[1]), match[2].upper()
    if file_type == "O":
        raise InputError(f"{name} is an observation file; {_WAY_OUT}")
    if version < 3 and file_type in "NGH":
        raise InputError(f"{name} is RINEX 2, for GPS or GLONASS only; {_WAY_OUT}")
    if file_type != "N" or version >= 5:
        raise InputError(f"{name} is RINEX {match[1]} of type {file_type}; {_WAY_OUT}")
    for index, line in enumerate(lines):
        if line.rstrip().endswith("END OF HEADER"):
            return version, index + 1
    raise InputError(f"{name} is cut off inside its header; fetch it again")


def _read_header(lines: list[str], header: Navigation) -> None:
    first = {line[:4]: line for line in reversed(lines) if line[60:].strip().endswith("CORR")}
    if line := first.get("BDUT"):
        header.utc_offset.append((0, (_number(line[5:22]), _number(line[22:38]))))
    if "BDSA" in first and "BDSB" in first:
        values = [
            _number(first[key][n : n + 12]) for key in ("BDSA", "BDSB") for n in (5, 17, 29, 41)
        ]
        _add_klobuchar(header, 0, values)


def _records(lines: list[str], start: int, version: float) -> Iterator[_Record]:
    record, in_header = None, False
    for number, line in enumerate(lines[start:], start + 1):
        line = line.rstrip(" \t\x1a")
        # Files joined end to end repeat the header.
        in_header = in_header or line.endswith("RINEX VERSION / TYPE")
        if in_header or not line:
            in_header = in_header and not line.endswith("END OF HEADER")
            continue
        if line.startswith(">") if version >= 4 else not line.startswith(" "):
            if record:
                yield record
            if version >= 4:
                kind, satellite, message = (line[2:5], line[6:9], line[10:14].strip())
                record = _Record(number, kind, satellite, message, [])
            else:
                record = _Record(number, "EPH", line[:3], "D1", [line])
        elif record:
            record.lines.append(line)
    if record:
        yield record


def _check_ending(path: Path, records: list[_Record]) -> None:
    """Refuse a file that stops inside a record: the rest of the constellation may be missing."""
    if not records:
        return
    last = records[-1]
    orbit_lines = 4 if last.satellite[:1] in "RS" else 8
    least_lines = orbit_lines if last.kind == "EPH" else 2
    if len(last.lines) < least_lines or _ends_inside_field(last.lines[-1]):
        raise InputError(
            f"navigation file '{path}' is cut off in the record at line {last.line_number}; "
            "fetch it again, or delete that record to use those before it"
        )


def _ends_inside_field(line: str) -> bool:
    return (len(line) - 4) % 19 != 0 and not re.search(r"[EeDd][-+]\d\d$", line)


def _read_record(record: _Record, navigation: Navigation) -> None:
    lines = record.lines
    match record.kind, record.message:
        case "EPH", "D1" | "D2":
            navigation.sets.append(_ephemeris(record))
        case "EPH", "CNV1":
            navigation.b1c_prns.add(_prn(record))
        case "ION", "D1D2":
            _add_klobuchar(navigation, _epoch(lines), _numbers(lines, 1, 8))
        case "ION", "CNVX":
            navigation.bdgim.append((_epoch(lines), tuple(_numbers(lines, 1, 9))))
        case "STO", "D1D2" if lines and lines[0][24:28] == "BDUT":
            offset, rate = _numbers(lines, 5, 2)
            navigation.utc_offset.append((_epoch(lines), (offset, rate)))


def _add_klobuchar(navigation: Navigation, time_s: int, values: list[float]) -> None:
    if any(values):  # receivers write zeros until they have heard the coefficients
        model = quantise_klobuchar(Klobuchar(tuple(values[:4]), tuple(values[4:])))
        navigation.klobuchar.append((time_s, model))


def _number(text: str) -> float:
    if not re.fullmatch(r" *[-+]?(\d+\.?\d*|\.\d+)([EeDd][-+]?\d\d?)? *", text):
        raise ValueError(
            f"'{text.strip()}' is not a number" if text.strip() else "a field is blank"
        )
    return float(text.upper().replace("D", "E"))


def _field(lines: list[str], index: int) -> str:
    row, column = divmod(index, 4)
    return lines[row][4 + 19 * column :][:19] if row < len(lines) else ""


def _numbers(lines: list[str], first: int, count: int) -> list[float]:
    return [_number(_field(lines, index)) for index in range(first, first + count)]


def _epoch(lines: list[str]) -> int:
    try:
        return calendar_seconds(datetime.strptime(_field(lines, 0), "%Y %m %d %H %M %S"))
    except ValueError:
        raise ValueError("its epoch is not a date") from None


def _prn(record: _Record) -> int:
    digits = record.satellite[1:].strip()
    if not digits.isdecimal() or int(digits) not in PRNS:
        raise ValueError("BeiDou's PRNs run from 1 to 63")
    return int(digits)


def _ephemeris(record: _Record) -> Ephemeris:
    lines = record.lines
    if len(lines) != len(_RECORD_FIELDS):
        raise ValueError(f"it has {len(lines)} lines instead of {len(_RECORD_FIELDS)}")
    if any(_ends_inside_field(line) for line in lines[:-1]):
        raise ValueError("one of its lines stops inside a number")
    values = {}
    for index, name in enumerate(name for row in _RECORD_FIELDS for name in row):
        text = _field(lines, index)
        if name != "-":
            values[name] = 0.0 if name in _MAY_BE_BLANK and not text.strip() else _number(text)

    # The week comes from the epoch: some writers put GPS's in the week field.
    toc = _epoch(lines)
    toe_after_toc = math.remainder(values.pop("toe") - toc, WEEK_S)
    if abs(toe_after_toc) > DAY_S / 4:
        raise ValueError("its toe is far from its epoch")
    ura_m = values.pop("ura")
    ephemeris = Ephemeris(
        prn=_prn(record),
        toc=toc,
        toe=toc + round(toe_after_toc),
        URAI=sum(ura_m > limit for limit in _URA_LIMITS_M),
        SatH1=int(values.pop("SatH1") != 0),
        # Some receivers log an issue number here; as an age, the field ends at 31.
        AODE=min(max(round(values.pop("AODE")), 0), 31),
        AODC=min(max(round(values.pop("AODC")), 0), 31),
        **values,
    )
    _check_orbit(ephemeris)
    return quantise(ephemeris)


def _check_orbit(one: Ephemeris) -> None:
    axis_m, inclination_deg = one.sqrtA**2, math.degrees(one.i0)
    if is_geo(one.prn):
        plausible = not one.is_meo and abs(inclination_deg) < 15
    else:
        plausible = 43 < inclination_deg < 70
    if not (plausible and abs(axis_m - one.reference_axis_m) < 300e3 and 0 <= one.e < 0.05):
        raise ValueError(
            f"no BeiDou satellite with this PRN has its orbit (semi-major axis {axis_m / 1e3:.6g} "
            f"km, eccentricity {one.e:.3g}, inclination {inclination_deg:.3g} deg)"
        )
