"""What each kind of trajectory file is read into."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...core.errors import InputError

MOST_POINTS = 20_000_000
CHUNK_POINTS = 4096  # held as text at a time


@dataclass
class Points:
    """In the file's order. A time is `whole_s + second`: in one float it would lose digits."""

    line: NDArray[np.int64]
    whole_s: Floats  # BDT if `is_dated`
    second: Floats
    coordinates: Floats  # [3, n]: ECEF, or degrees and height, which is NaN if not given
    is_dated: bool
    is_ecef: bool = False

    def keep(self, chosen: NDArray[np.bool_]) -> None:
        for field in fields(self)[:4]:
            setattr(self, field.name, getattr(self, field.name)[..., chosen])


class Columns:
    """Columns of numbers that grow a chunk at a time, up to the limit on points."""

    def __init__(self, count: int) -> None:
        self._columns = [array("d") for _ in range(count)]

    def __len__(self) -> int:
        return len(self._columns[0])

    def extend(self, *chunks: Floats | Sequence[float]) -> None:
        for column, chunk in zip(self._columns, chunks, strict=True):
            column.frombytes(np.asarray(chunk, np.float64).tobytes())
        if len(self) > MOST_POINTS:
            raise InputError(f"it has more than {MOST_POINTS:,} points; divide it or thin it out")

    def arrays(self) -> list[Floats]:
        return [np.frombuffer(column) for column in self._columns]


def bad_line(line: float, problem: object) -> InputError:
    return InputError(f"line {int(line)}: {problem}")
