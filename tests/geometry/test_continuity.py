"""Rising, setting, new ephemerides and new weeks, seen in the truth."""

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator, InputError
from gnuradio.gnsslab.geometry.atmosphere import Sight
from gnuradio.gnsslab.systems.beidou.ionosphere import BeidouKlobuchar

from support import navfiles
from support.navfiles import TOE, invented_beidou
from support.orbits import C, path

RATE = 4_000_000
PLAIN = {"samp_rate": RATE, "signals": "B1I", "backend": "cpu"}
VACUUM = {**PLAIN, "ionosphere": "off", "troposphere": "off", "mask_deg": -90}


def column(rows, key):
    return np.array([row[key] for row in rows])


def two_ephemerides(folder, step_m, **changes):
    sets = [invented_beidou(38), invented_beidou(38, TOE + 3600)]
    sets[1] = invented_beidou(38, TOE + 3600, a0=sets[1].a0 - step_m / C, **changes)
    return sets, {"nav": navfiles.write(folder, sets), "start": "2024-05-05T06:59:50 BDT"}


def test_delay_blends_to_a_new_ephemeris_over_300_s(tmp_path):
    sets, sky = two_ephemerides(tmp_path, 5.0)
    rows = B1Simulator(**VACUUM, **sky).truth(0, 320 * RATE)
    times = 25190 + column(rows, "time_s")
    old, new = (path(one, "B1I", (30, 114, 50), times)[0] for one in sets)
    share = (column(rows, "pseudorange_m") - old) / (new - old)
    assert len(rows) == 320
    assert share[:11] == pytest.approx(0, abs=1e-6)
    assert share[310:] == pytest.approx(1, abs=1e-6)
    assert share[160] == pytest.approx(0.5, abs=1e-3)
    assert np.abs(np.diff(share, 2)).max() < 1e-4


def test_a_run_that_starts_after_a_change_uses_the_new_ephemeris_at_once(tmp_path):
    sets, sky = two_ephemerides(tmp_path, 50.0)
    (row,) = B1Simulator(**VACUUM, nav=sky["nav"], start="2024-05-05T07:00:04 BDT").truth()
    expected = path(sets[1], "B1I", (30, 114, 50), np.array([25204.0]))[0][0]
    assert row["pseudorange_m"] == pytest.approx(expected, abs=1e-5)


def test_a_step_above_10_m_is_an_outage_with_a_warning(tmp_path, caplog):
    simulator = B1Simulator(**VACUUM, **two_ephemerides(tmp_path, 11.0)[1], noise=False)
    missing = set(range(320)) - set(np.round(column(simulator.truth(0, 320 * RATE), "time_s")))
    assert set(range(11, 310)) <= missing <= set(range(10, 311))
    assert simulator.render(9 * RATE, 100).all()
    assert not caplog.text
    assert not simulator.render(11 * RATE, 100).any()
    assert "C38 is off the air for 300 s from 2024-05-05T07:00:00 BDT" in caplog.text


def test_unhealthy_satellites_come_only_by_name(tmp_path):
    _, sky = two_ephemerides(tmp_path, 0.0, health=1)
    assert not B1Simulator(**VACUUM, **sky).truth(20 * RATE)
    assert B1Simulator(**VACUUM, **sky, satellites="C38").truth(20 * RATE)


@pytest.mark.parametrize("name", ["C23", "C38", "C59"])
def test_the_week_rolls_over_without_a_jump(name):
    settings = {**PLAIN, "satellites": name, "mask_deg": -90, "troposphere": "off"}
    rows = B1Simulator(**settings, start="2025-01-04T23:59:50 BDT", truth_rate_hz=10).truth(
        0, 20 * RATE
    )
    assert len(rows) == 200
    assert np.abs(np.diff(column(rows, "pseudorange_m"), 3)).max() < 1e-5
    assert np.abs(np.diff(column(rows, "carrier_cycles"), 3)).max() < 1e-4


def test_a_satellite_sets_at_the_mask_and_leaves_the_others_alone():
    settings = {**PLAIN, "noise": False, "noise_dbfs": -15, "mask_deg": 6.3}
    both = B1Simulator(**settings, satellites="C24,C38", truth_rate_hz=10)
    setting = [row for row in both.truth(0, 30 * RATE) if row["satellite"] == "C24"]
    assert 10 < len(setting) < 290
    assert setting[-1]["elevation_deg"] == pytest.approx(6.3, abs=0.002)
    alone, after = B1Simulator(**settings, satellites="C38"), setting[-1]["sample"] + RATE // 5
    assert not np.array_equal(both.render(0, 5000), alone.render(0, 5000))
    assert np.array_equal(both.render(after, 5000), alone.render(after, 5000))


def test_the_ionosphere_has_no_step_at_local_midnight():
    model = BeidouKlobuchar((5e-8, 0, 0, 0, 172800, 0, 0, 0))
    seconds = np.arange(86000.0, 87000.0)
    delay_m = model.delay_m(Sight(0.5, 0, np.zeros(1), np.full(1, np.pi / 2)), 0, 0, seconds)
    assert delay_m[0] - delay_m[-1] > 3
    assert np.abs(np.diff(delay_m)).max() < 0.03


@pytest.mark.parametrize(
    "start", ["2006-01-01T00:00:00", "2019-04-07T00:00:00", "2100-06-01T12:00:00"]
)
@pytest.mark.parametrize("position", ["90,0,0", "-33.9,-70.7,500", "0,180,0"])
def test_the_built_in_sky_works_at_any_date_and_place(start, position):
    simulator = B1Simulator(**PLAIN, start=start, position=position)
    assert len(simulator.truth()) >= 6
    assert np.isfinite(simulator.render(0, 1000)).all()


def test_an_endless_run_stops_aloud_where_its_file_ends(tmp_path):
    simulator = B1Simulator(
        **VACUUM, nav=navfiles.write(tmp_path, [invented_beidou(38)]), noise=False
    )
    assert simulator.render(6599 * RATE, 100).all()
    with pytest.raises(InputError, match="cover 2024-05-05T04:00:00 BDT to 2024-05-05T08:00:00"):
        simulator.render(6600 * RATE, 100)
