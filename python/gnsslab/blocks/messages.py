"""Python values to PMTs."""

from functools import lru_cache
from typing import Any

import pmt

_symbol = lru_cache(maxsize=1024)(pmt.intern)
_SCALARS = {bool: pmt.from_bool, int: pmt.from_long, float: pmt.from_double, str: _symbol}


def to_pmt(value: Any) -> Any:
    """Like pmt.to_pmt, and several times faster for the dictionaries that blocks publish."""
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
    return _SCALARS.get(type(value), pmt.to_pmt)(value)
