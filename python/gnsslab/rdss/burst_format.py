"""Reads burst formats from TOML, and spreading codes from text."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Bits
from ..core.errors import InputError
from ..core.values import check_names, number, whole_number
from ..io.toml_file import read_toml
from ..signals.codes import register_states
from .code_file import MOST_CHIPS, parse_bits, read_codes
from .frames import BurstFormat, ConvolutionalCode, Crc

FORMAT_VERSION = 1
DEFAULT_PATH = Path(__file__).with_name("default_burst_format.toml")


def read_burst_format(name: str | os.PathLike[str] | None = None) -> BurstFormat:
    """Return the format in that file, or the default. Keys left out keep the default's values."""
    keys = read_toml(DEFAULT_PATH, "burst format", FORMAT_VERSION)
    keys["codes"] |= {"length": None, "file": None}
    path = Path(name).expanduser() if name else DEFAULT_PATH
    given = read_toml(path, "burst format", FORMAT_VERSION)
    try:
        _override(keys, given)
        if keys["codes"]["file"] is not None and len(given["codes"]) > 1:
            raise InputError("[codes] has a file, so leave its other keys out")
        return _make_format(keys, path.parent)
    except InputError as error:
        raise InputError(f"burst format '{path}': {error}") from None


def _override(keys: dict[str, Any], given: dict[str, Any]) -> None:
    check_names(given, keys, "key")
    for name, value in given.items():
        if not isinstance(keys[name], dict):
            keys[name] = value
        elif isinstance(value, dict):
            _override(keys[name], value)
        else:
            raise InputError(f"{name} must be a table, written [{name}]")


def _make_format(keys: dict[str, Any], folder: Path) -> BurstFormat:
    chip_rate = number("chip_rate_hz", keys["chip_rate_hz"], 1e5, 1e8)
    symbol_rate = number("symbol_rate_hz", keys["symbol_rate_hz"], 10, chip_rate)
    symbol_chips = round(chip_rate / symbol_rate)
    if not math.isclose(symbol_chips, chip_rate / symbol_rate, rel_tol=1e-6):
        raise InputError(
            f"a symbol would be {chip_rate / symbol_rate:g} chips; make symbol_rate_hz divide "
            "chip_rate_hz"
        )
    spacing_hz = number("subcarrier_spacing_hz", keys["subcarrier_spacing_hz"], 1, 1e8)
    longest_s = number("longest_burst_s", keys["longest_burst_s"], 0, 10)
    shortest_s = number("shortest_burst_s", keys["shortest_burst_s"], 0, longest_s)
    if not isinstance(keys["sync"], str):
        raise InputError('sync must be text in quotes, such as "0010"')
    burst_format = BurstFormat(
        chip_rate_hz=chip_rate,
        symbol_chips=symbol_chips,
        subcarrier_spacing_hz=spacing_hz,
        fewest_symbols=math.ceil(shortest_s * symbol_rate - 1e-6),
        most_symbols=math.floor(longest_s * symbol_rate + 1e-6),
        sync=parse_bits("sync", keys["sync"]),
        length_bits=whole_number("length_bits", keys["length_bits"], 1, 24),
        codes=_codes(keys["codes"], folder),
        coding=_coding(keys["coding"]),
        crc=_crc(keys["crc"]),
    )
    if burst_format.most_payload_bytes < 1:
        raise InputError("not one byte of payload fits in a burst; raise longest_burst_s")
    return burst_format


def _list(name: str, value: Any, most: int) -> list[Any]:
    if not isinstance(value, list) or len(value) > most:
        raise InputError(f"{name} must be a list in square brackets, of {most} at most")
    return value


def _coding(keys: dict[str, Any]) -> ConvolutionalCode:
    length = whole_number("constraint_length", keys["constraint_length"], 1, 10)
    polynomials = [
        whole_number("a coding polynomial (octal is written 0o171)", value, 1, (1 << length) - 1)
        for value in _list("[coding] polynomials", keys["polynomials"], 8)
    ]
    if not polynomials:
        return ConvolutionalCode(0, (1,))
    return ConvolutionalCode(length - 1, tuple(polynomials))


def _crc(keys: dict[str, Any]) -> Crc:
    bits = whole_number("[crc] bits", keys["bits"], 0, 64)
    if bits == 0:
        return Crc(0, 0, 0)
    # The polynomial may be written with or without its top term.
    polynomial = whole_number("[crc] polynomial", keys["polynomial"], 1, (2 << bits) - 1)
    initial = whole_number("[crc] initial", keys["initial"], 0, (1 << bits) - 1)
    return Crc(bits, polynomial % (1 << bits), initial)


def _stages(polynomial: Any) -> tuple[int, ...]:
    stages = _list("each polynomial", polynomial, 64)
    return tuple(whole_number("a feedback stage", stage, 1, 64) for stage in stages)


def _codes(keys: dict[str, Any], folder: Path) -> Bits:
    if keys["file"] is not None:
        return read_codes(folder / Path(str(keys["file"])).expanduser())
    registers = [_stages(one) for one in _list("[codes] polynomials", keys["polynomials"], 2)]
    if not registers or not all(registers):
        raise InputError("[codes] needs one or two polynomials, such as [[3, 10]], or a file")
    cycle = (1 << max(map(max, registers))) - 1
    asked = cycle if keys["length"] is None else keys["length"]
    length = whole_number("[codes] length", asked, 1, 1 << 22)
    count = 1
    if len(registers) == 2:
        most = min((1 << max(registers[1])) - 1, MOST_CHIPS // length)
        count = whole_number("[codes] count", keys["count"], 1, most)
    first, *second = (register_states("1" * max(r), r, length + count)[-1] for r in registers)
    return np.array(
        [first[:length] ^ (second[0][n : n + length] if second else 0) for n in range(count)]
    )
