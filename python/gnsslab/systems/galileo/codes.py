"""Galileo's ranging and secondary codes, from the Galileo OS SIS ICD."""

from ...core.arrays import Bits
from ...core.tables import rows_by_prn
from ...signals.codes import bits_of, two_register_code
from ...signals.layouts import to_bits


def _memory_code(table: str, prn: int, column: str) -> Bits:
    digits = rows_by_prn(__file__, table)[prn][column]
    return to_bits(int(digits, 16), 4 * len(digits))


def e1_data(prn: int) -> Bits:
    return _memory_code("e1_codes", prn, "e1b_hex")


def e1_pilot(prn: int) -> Bits:
    return _memory_code("e1_codes", prn, "e1c_hex")


def e1_secondary(prn: int) -> Bits:
    return bits_of("0011100000001010110110010")


def _e5a(prn: int, column: str) -> Bits:
    start = rows_by_prn(__file__, "e5a_codes")[prn][column]
    return two_register_code((1, 6, 8, 14), 10230, (4, 5, 7, 8, 12, 14), start, 10230)


def e5a_data(prn: int) -> Bits:
    return _e5a(prn, "i_g2_start")


def e5a_pilot(prn: int) -> Bits:
    return _e5a(prn, "q_g2_start")


def e5a_data_secondary(prn: int) -> Bits:
    return bits_of("10000100001011101001")


def e5a_pilot_secondary(prn: int) -> Bits:
    return _memory_code("e5a_codes", prn, "q_secondary_hex")
