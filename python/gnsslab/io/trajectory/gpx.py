"""Reads the timed points in a GPX file, without building its tree."""

import math
from typing import Any, TextIO
from xml.parsers import expat

import numpy as np

from ...core.errors import InputError, log
from .points import CHUNK_POINTS, Columns, Points, bad_line
from .stamps import Stamps

_BLOCK_CHARACTERS = 1 << 20
_VALUES = ("ele", "time", "geoidheight", "fix")
_PAST_A_POINT = ("extensions", "metadata", "wpt", "rte", "trk")


def read_gpx(file: TextIO, what: str) -> Points:
    """Return the points of every track in turn or, where there are none, of every route."""
    head = file.read(_BLOCK_CHARACTERS)
    title, bracket, rest = head.partition("<")
    reader = _Reader(title.count("\n"))
    try:
        text = bracket + rest
        while text:
            reader.parser.Parse(text, False)
            text = file.read(_BLOCK_CHARACTERS)
        reader.parser.Parse("", True)
        reader.start("extensions", {})
    except expat.ExpatError as error:
        problem = f"the XML is broken or cut off ({expat.ErrorString(error.code)}); export it again"
        raise bad_line(error.lineno + title.count("\n"), problem) from None
    return (
        reader.kinds["trkpt"].result(what) or reader.kinds["rtept"].result(what)
    ) or reader.refuse()


class _Kind:
    """The points of tracks, or of routes."""

    def __init__(self) -> None:
        self.rows: list[tuple[Any, ...]] = []
        self.untimed = 0  # the first line with such a point
        self._columns, self._stamps = Columns(6), Stamps()

    def flush(self) -> None:
        if self.rows:
            lines, times, *coordinates = zip(*self.rows, strict=True)
            self._columns.extend(lines, *self._stamps.read(times, lines), *coordinates)
            self.rows.clear()

    def result(self, what: str) -> Points | None:
        self.flush()
        if not self._columns:
            return None
        if self.untimed:
            log.warning("%s: points without a time are skipped, from line %d", what, self.untimed)
        line, keys, second, *coordinates = self._columns.arrays()
        whole_s, is_dated = self._stamps.whole_s(keys, line)
        return Points(line.astype(int), whole_s, second, np.array(coordinates), is_dated)


class _Reader:
    """Listens to opening tags alone, which halves the time: a value ends where the next begins."""

    def __init__(self, lines_before: int) -> None:
        self.kinds = {"trkpt": _Kind(), "rtept": _Kind()}
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self._text: list[str] = []
        self._names: dict[str, str] = {}
        self._lines_before, self._line = lines_before, 0
        self._open = ""
        self._kind: _Kind | None = None
        self._point: dict[str, str] = {}
        self.parser.StartElementHandler = self.start
        self.parser.CharacterDataHandler = self._text.append
        self.parser.EntityDeclHandler = self._entity

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._open in _VALUES:
            self._point[self._open] = "".join(self._text)
        self._text.clear()
        name = self._names.get(tag) or self._names.setdefault(tag, tag.split(":")[-1].lower())
        self._open = name
        if name in self.kinds or name in _PAST_A_POINT:
            if self._kind:
                self._add(self._kind, self._point)
            self._kind, self._point = self.kinds.get(name), attributes
            self._line = self.parser.CurrentLineNumber + self._lines_before

    def _add(self, kind: _Kind, point: dict[str, str]) -> None:
        if "fix" in point and point["fix"].strip() == "none":
            return
        if "time" not in point:
            kind.untimed = kind.untimed or self._line
            return
        try:
            height_m = float(point.get("ele", "nan")) + float(point.get("geoidheight", 0))
            place = float(point["lat"]), float(point["lon"]), height_m
        except (KeyError, ValueError):
            place = self._loosely({key.lower(): value for key, value in point.items()})
        kind.rows.append((self._line, point["time"], *place))
        if len(kind.rows) == CHUNK_POINTS:
            kind.flush()

    def _loosely(self, point: dict[str, str]) -> tuple[float, float, float]:
        def number(key: str, default: float | None = None) -> float:
            text = point.get(key, "").strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
            try:
                return float(text) if text or default is None else default
            except ValueError:
                raise bad_line(self._line, f"{key} is '{text[:40]}'; give a number") from None

        return number("lat"), number("lon"), number("ele", math.nan) + number("geoidheight", 0)

    def _entity(self, *_: object) -> None:
        raise InputError("it declares XML entities, which GPX does not use; export it again")

    def refuse(self) -> Points:
        if any(kind.untimed for kind in self.kinds.values()):
            raise InputError("its points have no <time>, so their speed is unknown; add times")
        raise InputError("it has no track or route points; export a track as GPX")
