"""Bit layouts of the messages, and the scaling between physical values and their fields."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from ..core.arrays import Bits
from ..core.tables import read_table

Values = dict[str, float]  # by the names of a layout's fields, in physical units

_ICD_PI = 3.1415926535898
_ANGLES = ("M0", "Omega0", "omega", "Phi0")
_SPARE = ("rev_", "t_")  # reserved, and left to the parity


class FieldOverflowError(ValueError):
    pass


class Field(NamedTuple):
    """A field, or the `bits` of one that end at `lowest_bit`."""

    name: str
    bits: int
    whole_bits: int
    lowest_bit: int
    signed: bool
    wraps: bool  # an angle
    scale: float  # in radians where the ICD has semicircles

    def to_raw(self, value: float, saturate: bool = False) -> int:
        raw, size = round(value / self.scale), 1 << self.whole_bits
        low = -size // 2 if self.signed else 0
        if low <= raw < low + size:
            return raw
        if self.wraps:
            return (raw - low) % size + low
        if not saturate:
            raise FieldOverflowError(f"{self.name} = {value:g} does not fit the message")
        return min(max(raw, low), low + size - 1)


class Layout:
    def __init__(self, pieces: list[Field]) -> None:
        self.pieces = pieces
        self.fields = {piece.name: piece for piece in pieces}
        self._spare = {name: 0 for name in self.fields if name.startswith(_SPARE)}
        self._places = [(one.name, one.bits, one.lowest_bit, 2**one.bits - 1) for one in pieces]

    def to_raw(self, values: Mapping[str, float], saturate: bool = False) -> dict[str, int]:
        """Scale those of `values` that this layout holds."""
        return {
            name: field.to_raw(values[name], saturate)
            for name, field in self.fields.items()
            if name in values
        }

    def rounded(self, values: Mapping[str, float], saturate: bool = False) -> dict[str, float]:
        """Return the values that a receiver would read back, in the order given."""
        raw = self.to_raw(values, saturate)
        return {name: raw[name] * self.fields[name].scale for name in values if name in raw}

    def pack(self, raw: Mapping[str, int]) -> int:
        """Return the information bits, first bit highest. Spare fields default to zero."""
        packed, raw = 0, {**self._spare, **raw}
        for name, bits, lowest_bit, mask in self._places:
            packed = packed << bits | raw[name] >> lowest_bit & mask
        return packed


@cache
def read_layouts(module_file: str) -> dict[str, Layout]:
    """Return the layouts in tables/fields.csv beside a module."""
    pieces = defaultdict(list)
    for row in read_table(module_file, "fields"):
        base, _, exponent = row["scale"].partition("^")
        scale = math.copysign(abs(float(base)) ** int(exponent or 1), float(base))
        pieces[row["layout"]].append(
            Field(
                name=row["field"].partition("[")[0],
                bits=int(row["bits"]),
                whole_bits=int(row["whole_field_bits"]),
                lowest_bit=int(row["lowest_bit"]),
                wraps=row["field"].partition("[")[0].partition("_")[0] in _ANGLES,
                signed=row["signed"] == "1",
                scale=scale * _ICD_PI if row["semicircles"] == "1" else scale,
            )
        )
    return {name: Layout(fields) for name, fields in pieces.items()}


def layouts_named(module_file: str, *prefixes: str) -> list[Layout]:
    return [one for name, one in read_layouts(module_file).items() if name.startswith(prefixes)]


def to_bits(value: int, count: int) -> Bits:
    """Return the low `count` bits of `value`, highest first."""
    packed = np.frombuffer(value.to_bytes(-(-count // 8), "big"), np.uint8)
    return np.unpackbits(packed)[-count:]
