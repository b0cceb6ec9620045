"""Reads RINEX 2, 3 and 4 navigation files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.errors import InputError, log
from ..core.timescales import DAY_S
from ..geometry.constellation import disagreements
from ..signals.system import System
from ..systems import signals_of, systems
from .rinex_records import RECORD_LINES, Navigation, Record, ends_inside_field, number, read_record
from .text import read_lines

MAX_BYTES = 64 << 20
_MAX_WARNINGS = 20
# RINEX's letters for the systems that may be in a file and not in `systems`.
_OTHER_SYSTEMS = {"R": "GLONASS", "J": "QZSS", "I": "NavIC", "S": "SBAS"}
_VERSION_LINE = re.compile(r"^\s*(\d(?:\.\d*)?)\s+(\S).*RINEX VERSION / TYPE", re.MULTILINE)


def read_navigation(paths: Sequence[Path], wanted: Sequence[System]) -> dict[str, Navigation]:
    """Return those systems by letter, quantised as broadcast. Bad records are skipped aloud."""
    navigation, names = {system.letter: Navigation(system) for system in wanted}, _system_names()
    seen: set[str] = set()
    problems: list[tuple[str, str]] = []  # the system, if known, and what was skipped
    for path in paths:
        lines = read_lines(path, "navigation file", MAX_BYTES)
        version, body_start = _check_header(path, lines, _way_out(wanted[0]))
        records = list(_records(lines, body_start, version))
        _check_ending(path, records)
        before = {letter: len(one.ephemerides) for letter, one in navigation.items()}
        for record in records:
            letter = record.satellite[:1]
            try:
                if letter not in names:
                    raise ValueError("it names no satellite")
                if letter in navigation:
                    read_record(record, navigation[letter])
                if record.kind == "EPH":
                    seen.add(letter)
            except ValueError as error:
                epoch = record.lines[0][4:23] if record.lines else ""
                where = f"{record.satellite} {epoch} at line {record.line_number} of '{path}'"
                problems.append((letter * (letter in names), f"the record {where}: {error}"))
        for letter, one in navigation.items():
            if toes := sorted(each.toe for each in one.ephemerides[before[letter] :]):
                # A header's corrections hold from the day of its file's records.
                day_s = toes[len(toes) // 2] // DAY_S * DAY_S
                try:
                    _read_header(lines[:body_start], day_s, one)
                except ValueError as error:
                    what = f"the {one.system.name} corrections in the header of '{path}'"
                    problems.append((letter, f"{what}: {error}"))

    for letter, one in navigation.items():
        if not one.ephemerides:
            raise _lacking(
                paths, one.system, seen, [text for s, text in problems if s in (letter, "")]
            )
    _warn([f"skipped {problem}" for _, problem in problems], "skipped %d more bad records")
    doubts = [
        f"the records of {one.system.satellite_name(old.prn)} for "
        f"{old.time_scale.format(old.toc)} and {new.time_scale.format(new.toc)} disagree "
        f"by {apart_m:,.0f} m; both are used, but one may be corrupt"
        for one in navigation.values()
        for old, new, apart_m in disagreements(one.ephemerides)
    ]
    _warn(doubts, "%d more pairs of records disagree")
    return navigation


def _warn(warnings: list[str], rest: str) -> None:
    for warning in warnings[:_MAX_WARNINGS]:
        log.warning("%s", warning)
    if len(warnings) > _MAX_WARNINGS:
        log.warning(rest, len(warnings) - _MAX_WARNINGS)


def _system_names() -> dict[str, str]:
    return _OTHER_SYSTEMS | {letter: system.name for letter, system in systems().items()}


def _way_out(system: System) -> str:
    return f"give a RINEX navigation file with {system.name} ({system.rinex.file_hint})"


def _lacking(
    paths: Sequence[Path], system: System, seen: set[str], problems: list[str]
) -> InputError:
    name, way_out = system.name, _way_out(system)
    unread = f" messages other than {' and '.join(system.rinex.messages)}"
    held = [_system_names()[letter] + unread * (letter == system.letter) for letter in seen]
    others = [one for letter, one in systems().items() if letter in seen and one is not system]
    cause = f"it holds only {', '.join(sorted(held))}" if held else "it holds no records"
    if problems:
        cause = f"skipped {problems[0]}"
    elif others:
        way_out += f", or choose the signal {signals_of(others[0])[0].name} alone"
    files = ", ".join(f"'{path}'" for path in paths)
    return InputError(f"no usable {name} ephemeris in {files}: {cause}; {way_out}")


def _check_header(path: Path, lines: list[str], way_out: str) -> tuple[float, int]:
    """Return the version and the index of the line after the header."""
    name = f"navigation file '{path}'"
    opening = "\n".join(lines[:50])[:4096]
    if re.search(r"<(!doctype|html|head|body|\?xml)", opening, re.IGNORECASE):
        raise InputError(f"{name} is an HTML page, often a login or error page; fetch it again")
    match = _VERSION_LINE.search(opening)
    if not match:
        raise InputError(f"{name} has no RINEX header; {way_out}")
    version, file_type = float(match[1]), match[2].upper()
    if file_type == "O":
        raise InputError(f"{name} is an observation file; {way_out}")
    if version < 3 and file_type in "GH":
        raise InputError(f"{name} is RINEX 2 for GLONASS or SBAS; {way_out}")
    if file_type != "N" or version >= 5:
        raise InputError(f"{name} is RINEX {match[1]} of type {file_type}; {way_out}")
    for index, line in enumerate(lines):
        if line.rstrip().endswith("END OF HEADER"):
            return version, index + 1
    raise InputError(f"{name} is cut off inside its header; fetch it again")


def _read_header(lines: list[str], time_s: int, navigation: Navigation) -> None:
    found: dict[str, list[str]] = {}
    for line in reversed(lines):
        match line[60:].strip():
            case "IONOSPHERIC CORR":
                found[line[:4]] = [line[n : n + 12] for n in (5, 17, 29, 41)]
            case "TIME SYSTEM CORR":
                found[line[:4]] = [line[5:22], line[22:38]]
            case "ION ALPHA" | "ION BETA" as label:
                found[f"GPS{label[4]}"] = [line[n : n + 12] for n in (2, 14, 26, 38)]
            case "DELTA-UTC: A0,A1,T,W":
                found["GPUT"] = [line[3:22], line[22:41]]
    rinex = navigation.system.rinex
    for kind, written in rinex.ionospheres.items():
        texts = [text for label in written.labels for text in found.get(label, ())]
        texts = texts[: len(kind.coefficient_names)]
        if len(texts) == len(kind.coefficient_names):
            navigation.add_ionosphere(kind, time_s, [number(text) for text in texts])
    if utc := found.get(rinex.utc_label):
        navigation.utc_offset.append((time_s, (number(utc[0]), number(utc[1]))))


def _records(lines: list[str], start: int, version: float) -> Iterator[Record]:
    record, in_header = None, False
    for line_number, line in enumerate(lines[start:], start + 1):
        line = line.rstrip(" \t\x1a")
        # Files joined end to end repeat the header.
        if line.endswith("RINEX VERSION / TYPE"):
            in_header, match = True, _VERSION_LINE.search(line[-100:])
            version = float(match[1]) if match else version
        if in_header or not line:
            in_header = in_header and not line.endswith("END OF HEADER")
            continue
        if version < 3:
            line = _as_version_3(line)
        if line.startswith(">") if version >= 4 else not line.startswith(" "):
            if record:
                yield record
            if version >= 4:
                kind, satellite, message = (line[2:5], line[6:9], line[10:14].strip())
                record = Record(line_number, kind, satellite, message, [])
            else:
                record = Record(line_number, "EPH", line[:3], "", [line])
        elif record:
            record.lines.append(line)
    if record:
        yield record


def _as_version_3(line: str) -> str:
    """Return a line of a RINEX 2 GPS record, which has no system letter and a short year."""
    if line.startswith("  "):
        return f" {line}"
    century = "19" if line[3:4] in ("8", "9") else "20"
    prn, year = (text.replace(" ", "0") for text in (line[:2], line[3:5]))
    return f"G{prn} {century}{year}{line[5:20]}{line[22:]}"


def _check_ending(path: Path, records: list[Record]) -> None:
    """Refuse a file that stops inside a record: the rest of the constellation may be missing."""
    if not records:
        return
    last = records[-1]
    orbit_lines = 4 if last.satellite[:1] in "RS" else RECORD_LINES
    least_lines = orbit_lines if last.kind == "EPH" else 2
    if len(last.lines) < least_lines or ends_inside_field(last.lines[-1]):
        raise InputError(
            f"navigation file '{path}' is cut off in the record at line {last.line_number}; "
            "fetch it again, or delete that record to use those before it"
        )
