"""Numbers in tables, whose decimal mark may be a point or a comma."""

import re
from collections.abc import Iterable
from itertools import filterfalse

from ..core.errors import InputError

_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_PLAIN = re.compile(r"[-+]?\d*([.,])\d*([eE][-+]?\d+|[kKMG])?")
_GROUPED = re.compile(
    r"([-+]?[1-9]\d{0,2}([.,' \xa0\u2019\u202f])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d*)?"
)


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the marks that these cells show to be decimal, which 1.500 and 1,500 do not."""
    seen = set()
    for cell in filterfalse(_EITHER_WAY.fullmatch, map(_signed, cells)):
        if plain := _PLAIN.fullmatch(cell):
            seen.add(plain[1])
        elif (grouped := _GROUPED.fullmatch(cell)) and grouped[3]:
            seen.add(grouped[3][0])
    return seen


def with_point(name: str, cell: str, mark: str) -> str:
    """Return a number as Python writes it, and any other text much as it is."""
    cell = _signed(cell)
    if either := _EITHER_WAY.fullmatch(cell):
        if either[1] != mark:
            raise InputError(
                f"{name} is {cell}, whose '{either[1]}' may mark decimals or thousands; write "
                f"{cell}0 or {cell.replace(either[1], '')}"
            )
    elif grouped := _GROUPED.fullmatch(cell):
        cell = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    return cell.replace(",", ".") if _PLAIN.fullmatch(cell) else cell


def _signed(cell: str) -> str:
    return cell.strip().replace("\N{MINUS SIGN}", "-")
