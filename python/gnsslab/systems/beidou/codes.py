"""BeiDou's ranging and secondary codes, from the BDS-SIS-ICDs of B1I, B1C, B2a and B3I."""

import hashlib

import numpy as np

from ...core.arrays import Bits
from ...core.tables import rows_by_prn
from ...signals.codes import bits_of, register_states, two_register_code, weil_code
from .ephemeris import is_geo

_NEUMANN_HOFMAN = bits_of("00000100110101001110")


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


def b3i(prn: int) -> Bits:
    start = rows_by_prn(__file__, "b3i_g2_init")[prn]["g2_start"]
    return two_register_code((1, 3, 4, 13), 8190, (1, 5, 6, 7, 9, 10, 12, 13), start, 10230)


def b2a_data(prn: int) -> Bits:
    start = rows_by_prn(__file__, "b2a_codes")[prn]["data_g2_start"]
    return two_register_code((1, 5, 11, 13), 8190, (3, 5, 9, 11, 12, 13), start, 10230)


def b2a_pilot(prn: int) -> Bits:
    start = rows_by_prn(__file__, "b2a_codes")[prn]["pilot_g2_start"]
    return two_register_code((3, 6, 7, 13), 8190, (1, 5, 7, 8, 12, 13), start, 10230)


def b2a_data_secondary(prn: int) -> Bits:
    return bits_of("00010")


def b2a_pilot_secondary(prn: int) -> Bits:
    row = rows_by_prn(__file__, "b2a_codes")[prn]
    return weil_code(1021, int(row["secondary_w"]), int(row["secondary_p"]), 100)


def stand_in(label: str, chips: int) -> Bits:
    """Return random bits fixed by `label`. A hash keeps them the same under every NumPy."""
    digest = hashlib.shake_128(label.encode()).digest(-(-chips // 8))
    return np.unpackbits(np.frombuffer(digest, np.uint8))[:chips]


def b1a_data(prn: int) -> Bits:
    return stand_in(f"B1A data {prn}", 20460)


def b1a_pilot(prn: int) -> Bits:
    return stand_in(f"B1A pilot {prn}", 20460)
