"""Finds NMEA sentences and their fields a block at a time: a day's log has millions."""

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats

Indices = NDArray[np.intp]

_WIDEST_FIELD = 24
_HEX = np.full(256, 256)
_HEX[list(b"0123456789ABCDEF")] = range(16)


class Block:
    """Whole lines of ASCII, in upper case."""

    def __init__(self, text: bytes, first_line: int) -> None:
        self.damaged_lines: list[int] = []
        self.characters = c = np.frombuffer(text + b"\n" * _WIDEST_FIELD, np.uint8)
        self.commas = np.append(np.flatnonzero(c == ord(",")), len(c))
        stops = np.flatnonzero((c == ord("$")) | (c == ord("*")) | (c == ord("\n")))
        begins = np.flatnonzero(c[stops] == ord("$"))
        self._starts, self._ends = stops[begins], stops[begins + 1]
        self._lines = first_line + np.cumsum(c[stops] == ord("\n"))[begins]
        self._kinds = c[self._starts[:, None] + np.arange(3, 7)].view("S4")[:, 0]
        self._running_sum = np.bitwise_xor.accumulate(c)

    def find(self, kind: bytes, fields: int) -> "Sentences":
        """Return any talker's sentences that their checksum or, if none, their length bears out."""
        c = self.characters
        chosen = (self._kinds == kind + b",") & (c[self._starts + 1] != ord("P"))  # proprietary
        starts, ends = self._starts[chosen], self._ends[chosen]
        first_commas = np.searchsorted(self.commas, starts)
        spare = np.searchsorted(self.commas, ends) - first_commas - fields
        stated = 16 * _HEX[c[ends + 1]] + _HEX[c[ends + 2]]
        agrees = stated == self._running_sum[ends - 1] ^ self._running_sum[starts]
        intact = (spare >= 0) & np.where(c[ends] == ord("*"), agrees, spare <= 2)
        talkers = 256 * c[starts + 1].astype(int) + c[starts + 2]
        found = Sentences(self, np.array([self._lines[chosen], talkers, first_commas, ends]))
        found.note_damage(~intact)
        found.keep(intact)
        return found


class Sentences:
    """Sentences of one kind. Fields count from 1, after the name."""

    def __init__(self, block: Block, rows: Indices) -> None:
        self._block = block
        self._rows = rows

    @property
    def line(self) -> Indices:
        return self._rows[0]

    @property
    def talker(self) -> Indices:
        return self._rows[1]

    def keep(self, chosen: NDArray[np.bool_]) -> None:
        self._rows = self._rows[:, chosen]

    def note_damage(self, chosen: NDArray[np.bool_]) -> None:
        self._block.damaged_lines += self.line[chosen].tolist()

    def text(self, field: int) -> NDArray[np.bytes_]:
        commas, (first_commas, ends) = self._block.commas, self._rows[2:]
        begins = commas[first_commas + field - 1] + 1
        widths = np.minimum(commas[first_commas + field], ends) - begins
        places = np.arange(min(widths.max(initial=1), _WIDEST_FIELD))
        characters = self._block.characters[begins[:, None] + places] * (places < widths[:, None])
        return characters.view(f"S{len(places)}")[:, 0]

    def number(self, field: int) -> Floats:
        """Return NaN where the field is empty or holds something else."""
        texts = self.text(field).tolist()
        try:
            return np.fromiter(map(float, texts), float)
        except ValueError:
            return np.fromiter(map(_number_or_nan, texts), float)


def _number_or_nan(text: bytes) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        return np.nan
