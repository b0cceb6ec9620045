"""Which branches and taps a model has."""

from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.values import is_blank, items, whole_number
from .coefficients import MAX_LAG, MAX_ORDER, MAX_TAPS, Branch

Shape = tuple[Branch, ...]  # whose taps are zero
_MAX_COEFFICIENTS = 2048


def model_shape(orders: Any = (5, 3), taps: Any = 5, lead: Any = 0, gmp: Any = None) -> Shape:
    """Return the main branches by rising order, then the conjugate ones, then the cross terms.

    orders: the highest odd order of the main and of the conjugate branches; 0 for no conjugate.
    taps: one count for all of those branches, or one for each.
    lead: how many of a branch's taps act on later samples.
    gmp: POWERS, LAGS, TAPS, LEAD. Adds the even main orders, and x(n) |x(n - m)|^k for k from 1 to
    POWERS and m from -LAGS to LAGS, on TAPS taps of which LEAD lead.
    """
    main, conjugate = _orders(orders)
    kinds = [(order, False) for order in range(1, main + 1, 2 if is_blank(gmp) else 1)]
    kinds += [(order, True) for order in range(1, conjugate + 1, 2)]
    counts = [whole_number("taps", count, 1, MAX_TAPS) for count in items(taps)]
    if len(counts) not in (1, len(kinds)):
        raise InputError(
            f"taps is {taps!r}; give one count, or one for each of the {len(kinds)} branches"
        )
    lead = whole_number("lead", lead, 0, max(counts) - 1)
    branches = [
        Branch(order, np.zeros(count, complex), is_conjugate, lead=min(lead, count - 1))
        for (order, is_conjugate), count in zip(kinds, counts * len(kinds), strict=False)
    ]
    shape = (*branches, *([] if is_blank(gmp) else _cross_terms(gmp)))
    if coefficient_count(shape) > _MAX_COEFFICIENTS:
        raise InputError(
            f"the model has {coefficient_count(shape)} coefficients and {_MAX_COEFFICIENTS} can be "
            "trained; lower the orders or the taps"
        )
    return shape


def coefficient_count(shape: Shape) -> int:
    return sum(len(branch.taps) for branch in shape) + 1


def _orders(orders: Any) -> tuple[int, int]:
    given = [whole_number("an order", order, 0, MAX_ORDER) for order in items(orders)]
    if len(given) != 2 or given[0] % 2 == 0 or (given[1] and given[1] % 2 == 0):
        raise InputError(
            f"orders is {orders!r}; give the odd main and conjugate orders, like 5,3 "
            "(or 5,0 for no conjugate branches)"
        )
    return given[0], given[1]


def _cross_terms(gmp: Any) -> list[Branch]:
    given = items(gmp)
    if len(given) != 4:
        raise InputError(f"gmp is {gmp!r}; give POWERS,LAGS,TAPS,LEAD, like 3,2,5,0")
    powers = whole_number("POWERS in gmp", given[0], 1, 15)
    lags = whole_number("LAGS in gmp", given[1], 0, MAX_LAG)
    taps = whole_number("TAPS in gmp", given[2], 1, MAX_TAPS)
    lead = whole_number("LEAD in gmp", given[3], 0, taps - 1)
    return [
        Branch(power + 1, np.zeros(taps, complex), envelope_lag=lag, lead=lead)
        for lag in range(-lags, lags + 1)
        for power in range(1, powers + 1)
        if lag
    ]
