import hashlib
from pathlib import Path

import numpy as np
import pytest
from gnuradio.gnsslab.systems.beidou import codes
from gnuradio.gnsslab.systems.galileo import codes as galileo
from gnuradio.gnsslab.systems.gps import codes as gps

from support.commands import read_csv

CHECKS = read_csv(Path(__file__).with_name("code_checks.csv"))
GENERATORS = {
    "B1I": codes.b1i,
    "B1C_DATA": codes.b1c_data,
    "B1C_PILOT": codes.b1c_pilot,
    "B1C_SECONDARY": codes.b1c_secondary,
    "B2a_data": codes.b2a_data,
    "B2a_pilot": codes.b2a_pilot,
    "B2a_pilot_secondary": codes.b2a_pilot_secondary,
    "B3I": codes.b3i,
    "E1B": galileo.e1_data,
    "E1C": galileo.e1_pilot,
    "E5aI": galileo.e5a_data,
    "E5aQ": galileo.e5a_pilot,
    "E5aQ_secondary": galileo.e5a_pilot_secondary,
    "GPS_CA": gps.gps_ca,
    "L5I": gps.l5_data,
    "L5Q": gps.l5_pilot,
}


@pytest.mark.parametrize("name", GENERATORS)
def test_every_code_matches_its_published_digest(name):
    rows = [row for row in CHECKS if row["code"] == name]
    assert len(rows) == {"G": 37, "L": 32, "E": 36, "B": 63}[name[0]]
    for row in rows:
        chips = GENERATORS[name](int(row["prn"]))
        assert hashlib.sha256(chips.tobytes()).hexdigest() == row["sha256"], row["prn"]


def test_stand_in_codes_are_unrelated():
    bits = np.array([code(prn) for code in (codes.b1a_data, codes.b1a_pilot) for prn in (19, 20)])
    levels = 1.0 - 2.0 * bits
    assert np.abs(levels @ levels.T / 20460 - np.eye(4)).max() < 0.03
