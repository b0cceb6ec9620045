"""Reads spreading codes from text, one along each line."""

import re
from pathlib import Path

import numpy as np

from ..core.arrays import Bits
from ..core.errors import InputError
from ..io.text import DAMAGED_CELL, read_lines

MOST_CHIPS = 1 << 26  # in all the codes together

_COMMENT = re.compile(rf"(?!{DAMAGED_CELL})#.*", re.IGNORECASE)
_EMPTY_CELL = re.compile(r"([,;\t]) *\1")
_TITLE = re.compile(r".*[^\W\d_]{2}")


def parse_bits(name: str, text: str) -> Bits:
    """Read logic values 0 and 1, or levels +1 and -1."""
    text = text.replace("\N{MINUS SIGN}", "-")
    if re.search(r"[;\t]", text):
        text = re.sub(r"(?<![^;\t]) *([-+]?[01]),(0+(?:[eE][-+]?0+)?) *(?![^;\t])", r"\1.\2", text)
    text = re.sub(r"(?<![^-+\s,;])([01])(?=[.eE])(?:\.0*)?(?:[eE][-+]?0+)?(?![^\s,;])", r"\1", text)
    digits = re.sub(r"[\s,;]", "", text)
    if "-" in digits or "+" in digits:
        digits = re.sub(r"\+?1", "0", digits.replace("-1", "x").replace("0", "?")).replace("x", "1")
    if not re.fullmatch("[01]+", digits):
        stray = re.search(r"[^-+01\s,;][^\s,;]{0,20}", text)
        found = f", not '{stray[0]}'" if stray else ""
        raise InputError(f"{name} must hold only 0 and 1, or only +1 and -1{found}")
    return np.frombuffer(digits.encode(), np.uint8) - np.uint8(ord("0"))


def read_codes(path: Path) -> Bits:
    codes: list[Bits] = []
    for line_number, line in enumerate(read_lines(path, "code file", 4 * MOST_CHIPS), 1):
        text = _COMMENT.sub("", line).replace('"', "").strip(" \t,;")
        if not text or (not codes and _is_title(text)):
            continue
        place = f"line {line_number} of '{path}'"
        if _EMPTY_CELL.search(text):
            raise InputError(f"{place} has an empty cell among its chips; fill it in")
        codes.append(parse_bits(place, text))
        if len(codes[-1]) != len(codes[0]):
            raise InputError(
                f"{place} has {len(codes[-1])} chips, but the first code {len(codes[0])}"
            )
    if not codes or len(codes[0]) < 2:
        raise InputError(f"'{path}' holds no codes; write each along one line")
    return np.array(codes)


def _is_title(text: str) -> bool:
    """Tell words from a code with a damaged cell, which is mostly chips."""
    chips = re.findall(r"(?<![^-+\s,;])[01]+(?![^\s,;.])", text)
    return bool(_TITLE.match(text)) and sum(map(len, chips)) < 2
