"""Generators of ranging codes."""

from functools import cache, lru_cache, reduce
from operator import xor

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


@cache
def _output_by_start_bit(feedback: tuple[int, ...], chips: int) -> Bits:
    """Return, as [chip, stage - 1], which bits of a register's start add up to its last stage."""
    stages = max(feedback)
    entered = [1 << stage for stage in reversed(range(stages))]
    while len(entered) < chips:
        entered.append(reduce(xor, [entered[-stage] for stage in feedback]))
    return (np.array(entered)[:, None] >> np.arange(stages) & 1).astype(np.uint8)


def two_register_code(
    first: tuple[int, ...], reload: int, second: tuple[int, ...], start: str, chips: int
) -> Bits:
    """Return the sum of the last stages of two registers, each given by its feedback stages.

    The first starts as all ones, and again after `reload` chips. The second starts from `start`.
    """
    ones = np.resize(_output_by_start_bit(first, reload).sum(axis=1, dtype=np.uint8), chips)
    return (ones + _output_by_start_bit(second, chips) @ bits_of(start)) & 1


def bits_of(digits: str) -> Bits:
    return np.array([int(digit) for digit in digits], np.uint8)


def weil_code(prime: int, shift: int, start: int, chips: int) -> Bits:
    """Return a Legendre sequence plus its own shift, from chip `start`, counted from 1."""
    legendre = np.zeros(prime, np.uint8)
    legendre[np.arange(1, prime) ** 2 % prime] = 1
    k = np.arange(chips) + start - 1
    return legendre[k % prime] ^ legendre[(k + shift) % prime]
