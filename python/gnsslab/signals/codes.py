"""Generators of ranging codes."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.arrays import Bits


@lru_cache(maxsize=8)
def register_states(start: str, feedback: tuple[int, ...], chips: int) -> Bits:
    """Return a shift register's states as [stage - 1, chip]. `start` gives stage 1 first."""
    # Every stage shows the same sequence, each a chip later than the one before.
    entered = [int(bit) for bit in reversed(start)]
    for _ in range(chips - 1):
        entered.append(sum([entered[-stage] for stage in feedback]) % 2)
    return sliding_window_view(np.array(entered, np.uint8), chips)[::-1]


def weil_code(prime: int, shift: int, start: int, chips: int) -> Bits:
    """Return a Legendre sequence plus its own shift, from chip `start`, counted from 1."""
    legendre = np.zeros(prime, np.uint8)
    legendre[np.arange(1, prime) ** 2 % prime] = 1
    k = np.arange(chips) + start - 1
    return legendre[k % prime] ^ legendre[(k + shift) % prime]
