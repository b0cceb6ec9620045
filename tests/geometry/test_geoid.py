import numpy as np
import pytest
from gnuradio.gnsslab.geometry.geoid import undulation_m


def test_sea_level_is_that_of_the_full_model():
    latitude, longitude, expected_m = np.transpose(
        [
            (30, 114, -14.93),
            (51.5, -0.13, 45.96),
            (6.9, 79.9, -97.45),
            (40.7, -74, -32.77),
            (-33.45, -70.66, 26.87),
            (0, 0, 17.16),
        ]
    )
    assert undulation_m(latitude, longitude) == pytest.approx(expected_m, abs=0.3)


@pytest.mark.parametrize("latitude", [-90, -17, 90])
def test_sea_level_has_no_step_at_the_date_line(latitude):
    found_m = undulation_m(np.full(4, latitude), np.array([179.9999, 180, -180, -179.9999]))
    assert np.ptp(found_m) < 0.001
