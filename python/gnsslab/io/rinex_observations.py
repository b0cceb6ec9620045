"""Reads the ranges and signal strengths in a receiver's RINEX 2, 3 or 4 observation file."""

import re
from collections.abc import Iterator
from datetime import datetime
from fractions import Fraction
from itertools import islice
from math import ceil, nan
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError, log
from ..core.timescales import BDT, GPST, calendar_seconds
from ..signals.signal import Signal
from ..systems import systems
from .text import open_text

MOST_BYTES = 2 << 30
_VERSION_LINE = re.compile(r"\s*(\d(?:\.\d*)?)\s+(\S).*RINEX VERSION / TYPE")
_TIME_SCALES = dict.fromkeys(["GPS", "GAL", "QZS", "IRN"], GPST) | {"BDT": BDT}
_FIELD = 16  # characters: a value, its loss of lock and its strength


class Observation(NamedTuple):
    satellite: str
    signal: Signal
    pseudorange_m: float
    cn0_dbhz: float  # NaN if it is not logged


class Epoch(NamedTuple):
    bdt_s: Fraction  # by the receiver's clock
    observations: list[Observation]


def is_rinex(path: Path, role: str) -> bool:
    with open_text(path, role, MOST_BYTES) as file:
        return "RINEX VERS" in file.read(1000)


def read_observations(path: Path, role: str, signals: list[Signal]) -> Iterator[Epoch]:
    """Yield each epoch's observations of those signals. Any others are passed over."""
    with open_text(path, role, MOST_BYTES) as file:
        reader = _Reader(file)
        try:
            reader.read_header()
            yield from reader.epochs(signals)
        except InputError as error:
            raise InputError(f"{role} '{path}' {error}") from None
        except (IndexError, OverflowError, ValueError):
            problem = f"line {reader.number} is not RINEX; use the file as the receiver wrote it"
            raise InputError(f"{role} '{path}': {problem}") from None
        if reader.is_cut:
            log.warning("%s '%s' is cut off, so its last epoch is left out", role, path)


class _Reader:
    def __init__(self, file: Iterator[str]) -> None:
        self.number, self.is_cut = 0, False
        self._lines = self._counted(file)
        self._version, self._scale, self._letter = 0.0, GPST, ""
        self._types: dict[str, list[str]] = {}  # by system; RINEX 2's are under ""

    def _counted(self, file: Iterator[str]) -> Iterator[str]:
        for self.number, line in enumerate(file, 1):
            yield line

    def read_header(self) -> None:
        first = next(line for line in self._lines if line.strip())
        if "CRINEX" in first:
            raise InputError("is compact RINEX; expand it with crx2rnx")
        if not (match := _VERSION_LINE.match(first)) or match[2] != "O":
            raise InputError("is RINEX, but no observation file; give the one that is")
        self._version = float(match[1])
        if system := systems().get(first[40]):
            self._scale = system.time_scale
        for line in self._lines:
            if "END OF HEADER" in line:
                return
            self._take_header_line(line)
        raise InputError("is cut off inside its header; fetch it again")

    def _take_header_line(self, line: str) -> None:
        text, label = line[:60], line[60:].strip()
        if label in ("SYS / # / OBS TYPES", "# / TYPES OF OBSERV"):
            if text[:6].strip():
                self._letter = text[0].strip()
                self._types[self._letter] = []
            self._types.setdefault(self._letter, []).extend(text[6:].split())
        elif label == "TIME OF FIRST OBS" and (name := text[43:].strip()):
            if name not in _TIME_SCALES:
                raise InputError(f"is timed in {name}; have the receiver write GPS time")
            self._scale = _TIME_SCALES[name]
        elif label == "SYS / SCALE FACTOR" and int(text[1:6].strip() or 1) != 1:
            raise InputError("has scaled values; write it without SYS / SCALE FACTOR")

    def epochs(self, signals: list[Signal]) -> Iterator[Epoch]:
        columns = self._columns(signals)
        for line in self._lines:
            if not line.strip():
                continue
            if self._version < 3:  # lay it out as RINEX 3 does
                line = f"> 20{line[1:3].replace(' ', '0')}{line[3:]}"
            if self.is_cut or not line.endswith("\n"):
                self.is_cut = True
                return
            if line[0] != ">":
                raise ValueError
            flag, count = int(line[29:32]), int(line[32:35])
            if 2 <= flag <= 5:
                for text in islice(self._lines, count):
                    self._take_header_line(text)
                columns = self._columns(signals)
                continue
            records = self._records(line, count)
            if flag <= 1 and not self.is_cut:
                yield Epoch(self._time(line), list(_observations(records, columns)))

    def _time(self, line: str) -> Fraction:
        *minute, second = line[1:29].split()
        calendar_s = calendar_seconds(datetime(*map(int, minute)))  # type: ignore[arg-type]
        return calendar_s - self._scale.ahead_s + Fraction(second)

    def _take(self, count: int) -> list[str]:
        lines = list(islice(self._lines, count))
        is_unfinished = lines and not lines[-1].endswith("\n")
        if is_unfinished:  # values end two places before their fields do
            is_unfinished = (len(lines[-1].rstrip()) - 3 * (self._version >= 3) + 2) % _FIELD > 2
        self.is_cut |= len(lines) < count or bool(is_unfinished)
        return [line.rstrip("\n") for line in lines]

    def _records(self, line: str, count: int) -> list[tuple[str, str]]:
        """Return each satellite's name and its fields."""
        if self._version >= 3:
            return [(text[:3], text[3:]) for text in self._take(count)]
        more = self._take(max(ceil(count / 12) - 1, 0))
        names = line[35:71] + "".join(text[32:68] for text in more)
        each = ceil(len(self._types.get("", ())) / 5)
        return [
            (
                (names[3 * n : 3 * n + 1].strip() or "G") + names[3 * n + 1 : 3 * n + 3],
                "".join(f"{text:80.80}" for text in self._take(each)),
            )
            for n in range(count)
        ]

    def _columns(self, signals: list[Signal]) -> dict[str, list[tuple[Signal, int, int | None]]]:
        """Return, by system, where each signal's range and strength stand."""
        columns: dict[str, list[tuple[Signal, int, int | None]]] = {}
        for signal in signals:
            types = self._types.get(signal.system.letter) or self._types.get("", [])
            for code in (name[1:] for name in types if name.startswith("C")):
                if self._signal_of(code, signal.system.letter, signals) is signal:
                    strength = types.index(f"S{code}") if f"S{code}" in types else None
                    place = signal, types.index(f"C{code}"), strength
                    columns.setdefault(signal.system.letter, []).append(place)
        return columns

    def _signal_of(self, code: str, letter: str, signals: list[Signal]) -> Signal | None:
        """A receiver that tracks another component of a signal logs another attribute."""
        known = {one.rinex_code: one for one in signals if one.system.letter == letter}
        # Before 3.03, RINEX counted BeiDou's band 2 as 1.
        choices = [code, *["2" + code[1:]] * (self._version < 3.03 and code[0] == "1")]
        choices += [other for other in known if other and other[0] == code[0]]
        return next((known[one] for one in choices if one in known), None)


def _observations(
    records: list[tuple[str, str]], columns: dict[str, list[tuple[Signal, int, int | None]]]
) -> Iterator[Observation]:
    for name, fields in records:
        found: set[Signal] = set()
        for signal, code, strength in columns.get(name[0], ()):
            if signal not in found and (range_m := _value(fields, code)):
                found.add(signal)
                cn0_dbhz = nan if strength is None else _value(fields, strength) or nan
                yield Observation(f"{name[0]}{int(name[1:]):02d}", signal, range_m, cn0_dbhz)


def _value(fields: str, place: int) -> float:
    """Zero, like a blank, is no observation."""
    value = float(fields[place * _FIELD : (place + 1) * _FIELD - 2].strip() or 0)
    if not abs(value) < 1e10:
        raise ValueError
    return value
