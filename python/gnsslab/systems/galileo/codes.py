"""Galileo's ranging and secondary codes, from the Galileo OS SIS ICD."""

import numpy as np

from ...core.arrays import Bits
from ...core.tables import rows_by_prn

_E1_SECONDARY = np.array([int(bit) for bit in "0011100000001010110110010"], np.uint8)


def _memory_code(prn: int, column: str) -> Bits:
    digits = rows_by_prn(__file__, "e1_codes")[prn][column]
    return np.unpackbits(np.frombuffer(bytes.fromhex(f"{digits}0"), np.uint8))[:4092]


def e1_data(prn: int) -> Bits:
    return _memory_code(prn, "e1b_hex")


def e1_pilot(prn: int) -> Bits:
    return _memory_code(prn, "e1c_hex")


def e1_secondary(prn: int) -> Bits:
    return _E1_SECONDARY
