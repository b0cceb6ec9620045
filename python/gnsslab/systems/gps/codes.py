"""GPS's ranging codes, from IS-GPS-200."""

from ...core.arrays import Bits
from ...core.tables import rows_by_prn
from ...signals.codes import register_states


def gps_ca(prn: int) -> Bits:
    g1 = register_states("1" * 10, (3, 10), 1023)
    g2 = register_states("1" * 10, (2, 3, 6, 8, 9, 10), 1023)
    row = rows_by_prn(__file__, "gps_ca_taps")[prn]
    return g1[9] ^ g2[int(row["tap1"]) - 1] ^ g2[int(row["tap2"]) - 1]
