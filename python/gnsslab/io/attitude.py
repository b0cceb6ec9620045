"""Reads a table of a vehicle's attitude."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError, log
from .columns import ANGLE_UNITS, TIME_UNITS, Quantity, Vocabulary
from .table import Table, bad_line, read_table
from .text import open_text

_MOST_BYTES = 1 << 30
_ANGLES = ("heading", "pitch", "roll")


class _Columns(Vocabulary):
    def hint(self, *examples: str) -> str:
        return f"name them like {self.example}"


# Not yaw, which some count from east and some from north.
_COLUMNS = _Columns(
    {
        "time": Quantity("t|time", "elapsed", TIME_UNITS),
        **{name: Quantity(name, "true|angle", ANGLE_UNITS) for name in _ANGLES},
    },
    [{"time", "heading"}],
    "attitude_file",
    "time_s,heading_deg,pitch_deg,roll_deg",
)


def read_attitude(path: Path) -> tuple[Floats, Floats]:
    """Return the seconds since the first row, and heading, pitch and roll in radians as [3, n]."""
    with open_text(path, "attitude file", _MOST_BYTES) as file:
        try:
            table = read_table(file, _COLUMNS, {})
            chunks = list(_chunks(table)) if _COLUMNS.is_header(table.columns) else []
            if not chunks:
                raise InputError(f"it has no rows under a time and a heading; {_COLUMNS.hint()}")
            line, time_s, *angles = np.hstack(chunks)
            for wrong, problem in (
                (~np.isfinite([time_s, *angles]).all(axis=0), "a value is missing; add it"),
                (np.diff(time_s, prepend=-np.inf) <= 0, "time does not rise; sort the rows"),
                (np.abs(angles[1]) > 90, "give a pitch from -90 to 90 degrees"),
            ):
                if wrong.any():
                    raise bad_line(line[np.argmax(wrong)], problem)
        except InputError as error:
            raise InputError(f"attitude file '{path}': {error}") from None
    for angle in _ANGLES:
        alike = [name for name in table.names if angle in name.lower()]
        if alike and angle not in table.columns:
            log.warning(
                "attitude file '%s': '%s' is not read, so the %s is 0; to use it, name it %s_deg",
                *(path, alike[0], angle, angle),
            )
    return time_s - time_s[0], np.radians(angles)


def _chunks(table: Table) -> Iterator[Floats]:
    for _ in table.chunks():
        columns, level = map(table.one, ("time", *_ANGLES)), np.zeros(len(table.lines))
        yield np.array([table.lines, *(table.numbers(one) if one else level for one in columns)])
