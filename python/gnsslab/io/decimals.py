"""Numbers in tables, whose decimal mark may be a point or a comma."""

import re
from collections.abc import Iterable

from ..core.errors import InputError

_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_PLAIN = re.compile(r"[-+]?\d*([.,])\d*([eE][-+]?\d+|[kKMG])?")
_GROUPED = re.compile(
    r"([-+]?[1-9]\d{0,2}([.,' \xa0\u2019\u202f])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d*)?"
)
_NAMES = {".": "point", ",": "comma"}


class DecimalMark:
    """Reads 1.500 and 1,500 as decimals only where the rest of the file bears that out."""

    def __init__(self, delimiter: str) -> None:
        self._usual = "," if delimiter == ";" else "."
        self._seen: set[str] = set()

    def learn(self, cells: Iterable[str]) -> None:
        for cell in map(_signed, cells):
            if not _EITHER_WAY.fullmatch(cell):
                if plain := _PLAIN.fullmatch(cell):
                    self._seen.add(plain[1])
                elif (grouped := _GROUPED.fullmatch(cell)) and grouped[3]:
                    self._seen.add(grouped[3][0])

    def is_decimal(self, mark: str) -> bool:
        return mark in self._seen if len(self._seen) == 1 else mark == self._usual

    def with_point(self, name: str, cell: str) -> str:
        """Return a number as Python writes it, and any other text much as it is."""
        cell = _signed(cell)
        if either := _EITHER_WAY.fullmatch(cell):
            if not self.is_decimal(either[1]):
                raise InputError(
                    f"{name} is {cell}, whose {_NAMES[either[1]]} may mark decimals or thousands; "
                    f"write {cell}0 or {cell.replace(either[1], '')}"
                )
        elif grouped := _GROUPED.fullmatch(cell):
            cell = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
        return cell.replace(",", ".") if _PLAIN.fullmatch(cell) else cell


def _signed(cell: str) -> str:
    return cell.strip().replace("\N{MINUS SIGN}", "-")
