"""Ranging and overlay codes, as logic values: 0 is level +1 and 1 is level -1."""

import hashlib
from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.arrays import Bits
from ..core.tables import read_table

NEUMANN_HOFMAN = np.array([int(bit) for bit in "00000100110101001110"], np.uint8)


@cache
def _rows_by_prn(table: str) -> dict[int, dict[str, str]]:
    return {int(row["prn"]): row for row in read_table(__file__, table)}


@lru_cache(maxsize=8)
def register_states(start: str, feedback: tuple[int, ...], chips: int) -> Bits:
    """Return a shift register's states as [stage - 1, chip]. `start` gives stage 1 first."""
    # Every stage shows the same sequence, each a chip later than the one before.
    entered = [int(bit) for bit in reversed(start)]
    for _ in range(chips - 1):
        entered.append(sum([entered[-stage] for stage in feedback]) % 2)
    return sliding_window_view(np.array(entered, np.uint8), chips)[::-1]


def b1i(prn: int) -> Bits:
    g1 = register_states("01010101010", (1, 7, 8, 9, 10, 11), 2046)
    g2 = register_states("01010101010", (1, 2, 3, 4, 5, 8, 9, 11), 2046)
    row = _rows_by_prn("b1i_g2_taps")[prn]
    stages = [int(row[tap]) - 1 for tap in ("tap1", "tap2", "tap3") if row[tap]]
    return g1[10] ^ np.bitwise_xor.reduce(g2[stages])


def gps_ca(prn: int) -> Bits:
    g1 = register_states("1" * 10, (3, 10), 1023)
    g2 = register_states("1" * 10, (2, 3, 6, 8, 9, 10), 1023)
    row = _rows_by_prn("gps_ca_taps")[prn]
    return g1[9] ^ g2[int(row["tap1"]) - 1] ^ g2[int(row["tap2"]) - 1]


def _weil(prn: int, part: str, prime: int, chips: int) -> Bits:
    row = _rows_by_prn("b1c_weil")[prn]
    legendre = np.zeros(prime, np.uint8)
    legendre[np.arange(1, prime) ** 2 % prime] = 1
    k = np.arange(chips) + int(row[f"{part}_p"]) - 1
    return legendre[k % prime] ^ legendre[(k + int(row[f"{part}_w"])) % prime]


def b1c_data(prn: int) -> Bits:
    return _weil(prn, "data", 10243, 10230)


def b1c_pilot(prn: int) -> Bits:
    return _weil(prn, "pilot", 10243, 10230)


def b1c_secondary(prn: int) -> Bits:
    return _weil(prn, "secondary", 3607, 1800)


def stand_in(label: str, chips: int) -> Bits:
    """Return random bits fixed by `label`. A hash keeps them the same under every NumPy."""
    digest = hashlib.shake_128(label.encode()).digest(-(-chips // 8))
    return np.unpackbits(np.frombuffer(digest, np.uint8))[:chips]


def b1a_data(prn: int) -> Bits:
    return stand_in(f"B1A data {prn}", 20460)


def b1a_pilot(prn: int) -> Bits:
    return stand_in(f"B1A pilot {prn}", 20460)
