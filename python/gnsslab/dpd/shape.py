"""Which branches and taps a model has."""

from collections.abc import Sequence

import numpy as np

from ..core.errors import InputError
from ..core.values import items, whole_number
from .coefficients import MAX_LAG, MAX_TAPS, Branch

Shape = tuple[Branch, ...]  # whose taps are zero
SAMPLES_PER_COEFFICIENT = 8
_MAX_COEFFICIENTS = 2048


def model_shape(
    orders: Sequence[int] = (5, 3),
    taps: int | Sequence[int] = 5,
    lead: int = 0,
    gmp: Sequence[int] = (),
) -> Shape:
    """Return the main branches by rising order, then the conjugate ones, then the cross terms.

    `gmp` is POWERS, LAGS, TAPS, LEAD. It adds the even main orders, and x(n) |x(n - m)|^k for k
    from 1 to POWERS and m from -LAGS to LAGS, on TAPS taps of which LEAD lead.
    """
    if len(orders) != 2 or orders[0] % 2 == 0 or (orders[1] and orders[1] % 2 == 0):
        raise InputError(
            f"orders is {orders!r}; give the odd main and conjugate orders, like 5,3 "
            "(or 5,0 for no conjugate branches)"
        )
    (main, conjugate), counts = orders, items(taps)
    kinds = [(order, False) for order in range(1, main + 1, 1 if gmp else 2)]
    kinds += [(order, True) for order in range(1, conjugate + 1, 2)]
    if len(counts) not in (1, len(kinds)):
        raise InputError(
            f"taps is {taps!r}; give one count, or one for each of the {len(kinds)} branches"
        )
    lead = whole_number("lead", lead, 0, max(counts) - 1)
    branches = [
        Branch(order, np.zeros(count, complex), is_conjugate, lead=min(lead, count - 1))
        for (order, is_conjugate), count in zip(kinds, counts * len(kinds), strict=False)
    ]
    shape = (*branches, *(_cross_terms(gmp) if gmp else []))
    if coefficient_count(shape) > _MAX_COEFFICIENTS:
        raise InputError(
            f"the model has {coefficient_count(shape)} coefficients and {_MAX_COEFFICIENTS} can be "
            "trained; lower the orders or the taps"
        )
    return shape


def coefficient_count(shape: Shape) -> int:
    return sum(len(branch.taps) for branch in shape) + 1


def _cross_terms(gmp: Sequence[int]) -> list[Branch]:
    if len(gmp) != 4:
        raise InputError(f"gmp is {gmp!r}; give POWERS,LAGS,TAPS,LEAD, like 3,2,5,0")
    powers = whole_number("POWERS in gmp", gmp[0], 1, 15)
    lags = whole_number("LAGS in gmp", gmp[1], 0, MAX_LAG)
    taps = whole_number("TAPS in gmp", gmp[2], 1, MAX_TAPS)
    lead = whole_number("LEAD in gmp", gmp[3], 0, taps - 1)
    return [
        Branch(power + 1, np.zeros(taps, complex), envelope_lag=lag, lead=lead)
        for lag in range(-lags, lags + 1)
        for power in range(1, powers + 1)
        if lag
    ]
