"""BeiDou's ranging and secondary codes, from BDS-SIS-ICD-B1I-3.0 and -B1C-1.0."""

import hashlib

import numpy as np

from ...core.arrays import Bits
from ...core.tables import rows_by_prn
from ...signals.codes import register_states, weil_code
from .ephemeris import is_geo

_NEUMANN_HOFMAN = np.array([int(bit) for bit in "00000100110101001110"], np.uint8)


def b1i(prn: int) -> Bits:
    g1 = register_states("01010101010", (1, 7, 8, 9, 10, 11), 2046)
    g2 = register_states("01010101010", (1, 2, 3, 4, 5, 8, 9, 11), 2046)
    row = rows_by_prn(__file__, "b1i_g2_taps")[prn]
    stages = [int(row[tap]) - 1 for tap in ("tap1", "tap2", "tap3") if row[tap]]
    return g1[10] ^ np.bitwise_xor.reduce(g2[stages])


def d1_secondary(prn: int) -> Bits:
    """Return the Neumann-Hofman code, which GEOs do without."""
    return np.zeros(1, np.uint8) if is_geo(prn) else _NEUMANN_HOFMAN


def _weil(prn: int, part: str, prime: int, chips: int) -> Bits:
    row = rows_by_prn(__file__, "b1c_weil")[prn]
    return weil_code(prime, int(row[f"{part}_w"]), int(row[f"{part}_p"]), chips)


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
