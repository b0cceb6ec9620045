"""BeiDou's ionosphere, its built-in GEOs, and which satellites send B1C."""

from dataclasses import replace

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator
from gnuradio.gnsslab.geometry.atmosphere import Sight
from gnuradio.gnsslab.geometry.ephemeris import Orbits
from gnuradio.gnsslab.systems.beidou import BEIDOU
from gnuradio.gnsslab.systems.beidou.ionosphere import Bdgim

from support import navfiles
from support.commands import read_csv
from support.navfiles import BEIDOU_SKY, TOE, invented_beidou


def truth(**settings):
    return B1Simulator(samp_rate=32e6, signals="B1I,B1C", backend="cpu", **settings).truth()


def test_bdgim_matches_its_check_table(outside):
    rows = read_csv(outside("signals/vectors/bdgim_checks.csv"))
    assert len(rows) == 38
    for row in rows:
        row = {key: float(value) for key, value in row.items() if key != "computed_by"}
        model = Bdgim(tuple(row[f"ion{n}"] for n in range(1, 10)))
        sight = Sight(*np.radians([[row[f"{key}_deg"]] for key in ("lat", "lon", "az", "el")]))
        day, second = int(row["mjd_day"]) - 53736, np.array([row["second_of_day"]])
        delay_m = model.specified_delay_m(sight, day, second) * (1575.42e6 / row["freq_hz"]) ** 2
        assert delay_m[0] == pytest.approx(row["delay_m"], abs=1e-5)


def test_bdgim_is_as_specified_but_for_a_blend_after_each_step():
    model, seconds = BEIDOU.ionospheres[1], np.arange(80_000.0, 95_000)
    sight = Sight(0.5, 2.0, np.ones(1), np.full(1, 0.3))
    applied = model.delay_m(sight, 0, 6940, seconds)
    specified = model.specified_delay_m(sight, 6940, seconds)
    assert np.abs(applied - specified)[seconds % 7200 >= 300].max() < 1e-9
    assert np.abs(np.diff(specified, 2)).max() > 0.05
    assert np.abs(np.diff(applied, 2)).max() < 1e-4


def test_each_signal_is_delayed_by_its_own_message_s_model_unless_one_is_forced():
    def delays(ionosphere, signal):
        rows = truth(ionosphere=ionosphere, satellites="C23,C38")
        return np.array([row["ionosphere_m"] for row in rows if row["signal"] == signal])

    assert np.array_equal(delays(None, "B1I"), delays("klobuchar", "B1I"))
    assert np.array_equal(delays(None, "B1C"), delays("bdgim", "B1C"))
    assert np.abs(delays("bdgim", "B1C") - delays("klobuchar", "B1C")).min() > 0.1
    for forced in ("klobuchar", "bdgim"):
        ratio = delays(forced, "B1I") / delays(forced, "B1C")
        assert ratio == pytest.approx([(1575.42 / 1561.098) ** 2] * 2)


def test_the_built_in_geos_have_dopplers_of_tens_of_hertz_that_differ():
    geos = {"satellites": "C59,C60,C61", "samp_rate": 4e6, "signals": "B1I", "backend": "cpu"}
    rows = B1Simulator(**geos, truth_rate_hz=1 / 7200).truth(0, 86_400 * 4_000_000)
    doppler_hz = np.reshape([row["doppler_hz"] for row in rows], (12, 3))
    assert np.abs(doppler_hz).max(axis=0) == pytest.approx([35] * 3, abs=10)
    assert np.diff(np.sort(doppler_hz[0])).min() > 5


@pytest.mark.parametrize(("prn", "longitude_deg"), [(59, 140), (60, 80), (61, 110.5)])
def test_a_built_in_geo_swings_about_its_slot_and_each_ephemeris_continues_the_last(
    prn, longitude_deg
):
    times = range(958 * 604_800 - 43_200, 958 * 604_800 + 43_200, 3600)
    orbits = Orbits([BEIDOU_SKY.ephemeris_at(prn, time_s) for time_s in times])
    own_s = np.array(times)[:, None] - times[0] + np.array([0.0, 3600])
    x, y, z = positions = orbits.states(times[0], own_s)[0]
    assert np.abs(np.degrees(np.arctan2(y, x)) - longitude_deg).max() < 0.02
    assert np.degrees(np.arctan2(z, np.hypot(x, y))).max() == pytest.approx(1.5, abs=0.02)
    assert np.linalg.norm(positions[:, 1:, 0] - positions[:, :-1, 1], axis=0).max() < 1


def test_a_low_prn_sends_b1c_if_its_ephemeris_is_a_bds_3_satellite_s(tmp_path):
    old, new = (invented_beidou(19 + n, TGD2=tgd2) for n, tgd2 in enumerate((-4e-9, 1.23e-8)))
    nav = navfiles.write(tmp_path, [replace(old, prn=11), replace(new, prn=12)])
    rows = truth(nav=nav, mask_deg=-90)
    assert [row["satellite"] for row in rows if row["signal"] == "B1C"] == ["C12"]


def test_a_geo_whose_toe_no_message_can_carry_is_skipped(tmp_path, caplog):
    geo = invented_beidou(59)
    nav = navfiles.write(tmp_path, [invented_beidou(38), geo.moved_to(TOE + 3)])
    assert {row["satellite"] for row in truth(nav=nav, mask_deg=-90)} == {"C38"}
    assert "no multiple of 8 s" in caplog.text
