"""Turns the timed points of GPX and KML into tables, without building their trees."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import TextIO
from xml.parsers import expat

from ...core.errors import InputError, log
from ..columns import Stated
from ..table import Row, Table, bad_line
from .layout import POINT_COLUMNS
from .points import NoFix

_Element = tuple[int, str, str, dict[str, str], str]  # line, parent, name, attributes and text
_NAMES = ["time", "lat", "lon", "ele", "geoid height", "fix", "speed m/s"]
_GPX_KEYS = "time", "lat", "lon", "ele", "geoidheight", "fix", "speed"
_UNTIMED = "it has no track whose points have times, so its speed is unknown; export one that has"
_BLOCK_CHARACTERS = 1 << 16


def markup_table(file: TextIO, head: str, stated: Stated, what: str) -> Table:
    is_kml = re.search(r"<(\w+:)?kml\b", head, re.IGNORECASE)
    rows = _kml_rows(file) if is_kml else _gpx_rows(file, what)
    return Table(_NAMES, rows, POINT_COLUMNS, stated)


def _gpx_rows(file: TextIO, what: str) -> Iterator[Row]:
    """Yield the points of every track in turn or, where there are none, of every route."""
    point: dict[str, str] = {}
    route, has_track, untimed = [], False, 0
    for line, parent, name, attributes, text in _elements(file):
        if parent in ("trkpt", "rtept") or name == "speed":
            point[name] = text
        elif name in ("trkpt", "rtept"):
            point |= {key.lower(): value for key, value in attributes.items()}
            row, point = [point.get(key, "") for key in _GPX_KEYS], {}
            if not row[0]:
                untimed = untimed or line
            elif name == "rtept":
                route.append((line, row))
            else:
                has_track = True
                yield line, row
    if not has_track and not route:
        raise (InputError if untimed else NoFix)(_UNTIMED)
    if untimed:
        log.warning("%s: points without a time are skipped, from line %d", what, untimed)
    yield from [] if has_track else route


def _kml_rows(file: TextIO) -> Iterator[Row]:
    """Yield the points of every gx:Track or, where there are none, of placemarks with a time."""
    marks: list[Row] = []
    times, places, mode, when, has_track = [], [], "", "", False
    for line, parent, name, _, text in _elements(file):
        when = text if name == "when" else when
        if (name, parent) in (("when", "track"), ("timestamp", "placemark")):
            times.append(when)
        elif name == "coord" or (name, parent) == ("coordinates", "point"):
            places.append((line, text))
        elif name == "altitudemode" and parent in ("track", "multitrack", "point"):
            mode = text.lower()
        elif name in ("track", "placemark"):
            # Heights over the terrain, or zeros that a viewer lays on it, are not known.
            is_zero = all(_kml_cells("", place, True)[3].strip("0.") == "" for _, place in places)
            has_height = mode == "absolute" or not (is_zero or "relative" in mode)
            pairs = zip(times, places, strict=False)
            rows = ((n, _kml_cells(time, place, has_height)) for time, (n, place) in pairs)
            if name == "placemark":
                marks += rows
                mode = ""
            elif len(times) != len(places):
                raise bad_line(line, "the track has not as many times as places; export it again")
            else:
                has_track = has_track or bool(times)
                yield from rows
            times, places = [], []
    if not has_track and not marks:
        raise InputError(_UNTIMED)
    yield from [] if has_track else marks


def _kml_cells(time: str, place: str, has_height: bool) -> list[str]:
    longitude, latitude, height, *_ = *place.replace(",", " ").split(), "", "", ""
    return [time, latitude, longitude, height * has_height, "", "", ""]


def _elements(file: TextIO) -> Iterator[_Element]:
    """Yield each element as it ends, with its name in lower case and less any prefix."""
    title, bracket, rest = file.read(_BLOCK_CHARACTERS).partition("<")
    parser, lines_before = expat.ParserCreate(), title.count("\n")
    ended: list[_Element] = []
    opened: list[tuple[int, str, dict[str, str]]] = [(0, "", {})]
    texts: list[str] = []
    plain = cache(lambda tag: tag.split(":")[-1].lower())

    def start(tag: str, attributes: dict[str, str]) -> None:
        opened.append((parser.CurrentLineNumber + lines_before, plain(tag), attributes))
        texts.clear()

    def end(_: str) -> None:
        line, name, attributes = opened.pop()
        ended.append((line, opened[-1][1], name, attributes, "".join(texts).strip()))

    def entity(*_: object) -> None:
        raise InputError("it declares XML entities, which GPX and KML do not use; export it again")

    parser.buffer_text, parser.CharacterDataHandler = True, texts.append
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = entity
    try:
        for text in chain([bracket + rest], iter(lambda: file.read(_BLOCK_CHARACTERS), ""), [""]):
            parser.Parse(text, not text)
            yield from ended
            ended.clear()
    except expat.ExpatError as error:
        problem = f"the XML is broken or cut off ({expat.ErrorString(error.code)}); export it again"
        raise bad_line(error.lineno + lines_before, problem) from None
