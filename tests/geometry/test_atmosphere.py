import numpy as np
import pytest
from gnuradio.gnsslab.geometry.atmosphere import Sight, saastamoinen_delay_m
from gnuradio.gnsslab.systems.beidou import BEIDOU
from gnuradio.gnsslab.systems.gps import GPS, GpsKlobuchar

from support.orbits import gps_ionosphere_m, ionosphere_m

MODELS = [BEIDOU.ionospheres[0], *GPS.ionospheres, BEIDOU.ionospheres[1]]


@pytest.mark.parametrize(
    ("model", "reference"), [(MODELS[0], ionosphere_m), (MODELS[1], gps_ionosphere_m)]
)
def test_the_ionosphere_is_the_specification_s_but_where_that_steps(model, reference):
    low, high = [-90, -180, 0, 0.09, 0], [90, 180, 6.28, 1.57, 86400]
    latitude, longitude, *sight = np.random.default_rng(1).uniform(low, high, (5000, 5)).T
    ours = model.delay_m(Sight(*np.radians([latitude, longitude]), *sight[:2]), 12e3, 0, sight[2])
    error_m = np.abs(ours - reference(model, (latitude, longitude), *sight))
    assert np.mean(error_m < 1e-6) > 0.985


@pytest.mark.parametrize("period_s", [72_000, 150_000, 250_000])
def test_gps_s_ionosphere_has_no_step_in_a_day(period_s):
    model = GpsKlobuchar((5e-8, 0, 0, 0, period_s, 0, 0, 0))
    delay_m = model.delay_m(Sight(0.5, 0, np.zeros(1), np.full(1, 1.5)), 0, 0, np.arange(90_000.0))
    assert np.ptp(delay_m) > 8
    assert np.abs(np.diff(delay_m)).max() < 0.03


@pytest.mark.parametrize("model", MODELS)
def test_the_atmosphere_fades_on_the_way_to_orbit(model):
    height_m, zero = np.linspace(0, 2e6, 20_001), np.zeros(20_001)
    elevation = np.array([[-0.3], [0.0], [1.0]]) + zero
    ionosphere = model.delay_m(Sight(0.5, 0, 0 * elevation, elevation), height_m, 0, zero + 50_000)
    share = ionosphere / ionosphere[:, :1]
    assert share[:, [1000, 4000, -1]] == pytest.approx(np.tile([1, 0.5, 0], (3, 1)), abs=0.03)
    assert np.abs(np.diff(share)).max() < 1e-3
    troposphere = saastamoinen_delay_m(zero + 0.5, height_m, elevation)
    assert np.all(np.diff(troposphere) <= 0)
    assert troposphere[:, 440:].max() < 1e-6
    assert troposphere[2, 100] / troposphere[2, 0] == pytest.approx(0.25, abs=0.01)
