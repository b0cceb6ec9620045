"""GPS's ranging codes, from IS-GPS-200 and IS-GPS-705."""

from ...core.arrays import Bits
from ...core.tables import rows_by_prn
from ...signals.codes import bits_of, register_states, two_register_code


def gps_ca(prn: int) -> Bits:
    g1 = register_states("1" * 10, (3, 10), 1023)
    g2 = register_states("1" * 10, (2, 3, 6, 8, 9, 10), 1023)
    row = rows_by_prn(__file__, "gps_ca_taps")[prn]
    return g1[9] ^ g2[int(row["tap1"]) - 1] ^ g2[int(row["tap2"]) - 1]


def _l5(prn: int, column: str) -> Bits:
    start = rows_by_prn(__file__, "l5_codes")[prn][column]
    return two_register_code((9, 10, 12, 13), 8190, (1, 3, 4, 6, 7, 8, 12, 13), start, 10230)


def l5_data(prn: int) -> Bits:
    return _l5(prn, "i_xb_start")


def l5_pilot(prn: int) -> Bits:
    return _l5(prn, "q_xb_start")


def l5_data_secondary(prn: int) -> Bits:
    return bits_of("0000110101")


def l5_pilot_secondary(prn: int) -> Bits:
    return bits_of("00000100110101001110")
