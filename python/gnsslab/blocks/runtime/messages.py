"""Python values to and from PMTs."""

import json
from fractions import Fraction
from functools import lru_cache
from struct import Struct
from struct import error as StructError
from typing import Any

import numpy as np
import pmt

from ...core.errors import InputError

_symbol = lru_cache(maxsize=1024)(pmt.intern)
_SCALARS = {bool: pmt.from_bool, int: pmt.from_long, float: pmt.from_double, str: _symbol}

# Each call into pmt costs a microsecond, so flat dictionaries cross in PMT's serial form, whole.
_TRUE, _FALSE, _SYMBOL, _INT32, _DOUBLE = range(5)
_NULL, _PAIR, _DICT, _UINT64, _INT64 = 6, 7, 9, 11, 13
_ENTRY_HEADS = {bytes([link, _PAIR, _SYMBOL]) for link in (_DICT, _PAIR)}
_NUMBERS = {
    _INT32: Struct(">i"),
    _DOUBLE: Struct(">d"),
    _UINT64: Struct(">Q"),
    _INT64: Struct(">q"),
}
_BYTES_HEAD = Struct(">BBIBx")  # uniform vector, of bytes, their count, one byte of padding
_NOT_A_DICT = "it is neither a PDU nor a dictionary"


def to_pmt(value: Any) -> Any:
    """Like pmt.to_pmt, and several times faster for the dictionaries that blocks publish."""
    if type(value) in _SCALARS and not (type(value) is int and value >= 2**63):
        return _SCALARS[type(value)](value)
    if isinstance(value, dict):
        if data := _write_flat(value):
            return pmt.deserialize_str(data)
        result = pmt.make_dict()
        for key, item in reversed(value.items()):
            result = pmt.dict_add(result, _symbol(key), to_pmt(item))
        return result
    if isinstance(value, list):
        result = pmt.make_vector(len(value), pmt.PMT_NIL)
        for index, item in enumerate(value):
            pmt.vector_set(result, index, to_pmt(item))
        return result
    if isinstance(value, np.generic):
        return to_pmt(value.item())
    if isinstance(value, pmt.pmt_base):
        return value
    return pmt.from_uint64(value) if isinstance(value, int) else pmt.to_pmt(value)


def to_pdu(keys: dict[str, Any], payload: bytes) -> Any:
    return pmt.cons(to_pmt(keys), _to_vector(payload))


def to_json(value: Any) -> Any:
    """Return JSON as a u8vector. A symbol would never be freed."""
    return _to_vector(json.dumps(value).encode())


def from_json(value: Any) -> Any:
    return json.loads(str(value) if pmt.is_symbol(value) else payload_bytes(value))


def _to_vector(payload: bytes) -> Any:
    return pmt.deserialize_str(_BYTES_HEAD.pack(10, 0, len(payload), 1) + payload)


def to_time(seconds: Fraction) -> Any:
    """Return a time as UHD's tags carry it."""
    whole, fraction = divmod(seconds, 1)
    return pmt.make_tuple(pmt.from_uint64(whole), pmt.from_double(float(fraction)))


def payload_bytes(vector: Any) -> bytes:
    """Return the contents of a u8vector."""
    return bytes(pmt.serialize_str(vector)[_BYTES_HEAD.size :])


def from_dict(message: Any) -> dict[str, Any]:
    """Return a PMT dictionary of numbers, symbols and booleans. Raises InputError otherwise."""
    try:
        return _read_flat(pmt.serialize_str(message))
    except (IndexError, RuntimeError, StructError, UnicodeDecodeError, ValueError) as error:
        raise (error if isinstance(error, InputError) else InputError(_NOT_A_DICT)) from None


def _read_flat(data: bytes) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    at = 0
    while data[at] != _NULL:
        if data[at : at + 3] not in _ENTRY_HEADS:
            raise InputError(_NOT_A_DICT)
        end = at + 5 + (data[at + 3] << 8 | data[at + 4])
        key, kind, at = data[at + 5 : end].decode(), data[end], end + 1
        if number := _NUMBERS.get(kind):
            (keys[key],), at = number.unpack_from(data, at), at + number.size
        elif kind == _SYMBOL:
            end = at + 2 + (data[at] << 8 | data[at + 1])
            keys[key], at = data[at + 2 : end].decode(), end
        elif kind in (_TRUE, _FALSE):
            keys[key] = kind == _TRUE
        else:
            raise InputError(f"{key} is not a number, a symbol or a boolean")
    return keys


def _write_flat(keys: dict[str, Any]) -> bytes | None:
    """Return the serial form of a dictionary of floats, integers and words, or else None."""
    data = b""
    for key, value in keys.items():
        if type(value) is float:
            data += _entry(key, _DOUBLE) + _NUMBERS[_DOUBLE].pack(value)
        elif type(value) is int and abs(value) < 2**63:
            data += _entry(key, _INT64) + _NUMBERS[_INT64].pack(value)
        elif type(value) is str and len(value) < 256:
            data += _entry(key, _SYMBOL) + _text(value)
        else:
            return None
    return data + bytes([_NULL])


@lru_cache(maxsize=1024)
def _entry(key: str, kind: int) -> bytes:
    return bytes([_DICT, _PAIR, _SYMBOL]) + _text(key) + bytes([kind])


def _text(text: str) -> bytes:
    data = text.encode()
    return len(data).to_bytes(2, "big") + data
