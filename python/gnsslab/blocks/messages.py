"""Python values to and from PMTs."""

from functools import lru_cache
from typing import Any

import pmt

from ..errors import InputError

_symbol = lru_cache(maxsize=1024)(pmt.intern)
_SCALARS = {bool: pmt.from_bool, int: pmt.from_long, float: pmt.from_double, str: _symbol}
_READERS = (
    (pmt.is_real, pmt.to_double),
    (pmt.is_integer, pmt.to_long),
    (pmt.is_symbol, pmt.symbol_to_string),
    (pmt.is_bool, pmt.to_bool),
    (pmt.is_uint64, pmt.to_uint64),
)


def to_pmt(value: Any) -> Any:
    """Like pmt.to_pmt, and several times faster for the dictionaries that blocks publish."""
    if type(value) in _SCALARS and not (type(value) is int and value >= 2**63):
        return _SCALARS[type(value)](value)
    if isinstance(value, dict):
        result = pmt.make_dict()
        for key, item in reversed(value.items()):
            result = pmt.dict_add(result, _symbol(key), to_pmt(item))
        return result
    if isinstance(value, list):
        result = pmt.make_vector(len(value), pmt.PMT_NIL)
        for index, item in enumerate(value):
            pmt.vector_set(result, index, to_pmt(item))
        return result
    if isinstance(value, pmt.pmt_base):
        return value
    return pmt.from_uint64(value) if isinstance(value, int) else pmt.to_pmt(value)


def to_pdu(keys: dict[str, Any], payload: bytes) -> Any:
    return pmt.cons(to_pmt(keys), pmt.init_u8vector(len(payload), list(payload)))


def from_dict(message: Any) -> dict[str, Any]:
    """Return a PMT dictionary of numbers, symbols and booleans. Raises InputError otherwise."""
    keys = {}
    while pmt.is_pair(message) and pmt.is_pair(item := pmt.car(message)):
        key, value = pmt.car(item), pmt.cdr(item)
        keys[str(key)] = _scalar(key, value)
        message = pmt.cdr(message)
    if not pmt.is_null(message):
        raise InputError("it is neither a PDU nor a dictionary")
    return keys


def _scalar(key: Any, value: Any) -> Any:
    for is_kind, read in _READERS:
        if is_kind(value):
            return read(value)
    raise InputError(f"{key} is not a number, a symbol or a boolean")
