"""Each condition, measured back from the samples and found in the truth."""

import numpy as np
import pytest
from gnuradio.gnsslab import Acquirer, B1Simulator, InputError

from support.measure import Capture, truth_rows
from support.orbits import CARRIER, C

RATE = 4_092_000
ONE = {"signals": "B1I", "samp_rate": RATE, "satellites": "C23", "noise": False, "noise_dbfs": -15}
CHIP_M = C / 2.046e6


def pair(backend, **conditions):
    return (B1Simulator(**ONE | extra, backend=backend) for extra in (conditions, {}))


def gain_db(changed, plain, time_s):
    one, other = (
        simulator.render(round(time_s * RATE) - 1024, 2048) for simulator in (changed, plain)
    )
    ratio = np.vdot(other, one) / np.vdot(other, other)
    assert abs(np.angle(ratio)) < 1e-5
    return 20 * np.log10(abs(ratio))


def test_a_half_chip_echo_has_its_delay_level_phase_and_doppler(backend, record_property):
    direct = Capture(0.02, **ONE, offset_s=1, backend=backend)
    echo = {"delay_m": CHIP_M / 2, "gain_db": -6, "phase_rad": 1, "doppler_hz": 3, "from_s": 0.9}
    capture = direct.with_conditions(echoes=[echo])
    capture.samples = (capture.samples - direct.samples) * np.exp(
        -6j * np.pi * (0.1 + capture.after_s)
    )
    capture.chips = direct.chips - 0.5
    level_db = 20 * np.log10(capture.amplitude() / direct.amplitude())
    record_property("delay_mm", float(capture.code_error_m() * 1e3))
    record_property("level_db", float(level_db))
    assert abs(capture.code_error_m()) < 1e-3
    assert level_db == pytest.approx(-6, abs=0.01)
    assert np.angle(capture.correlation()) == pytest.approx(1, abs=0.005)

    first, second = truth_rows(capture.engine)
    assert (first["path"], second["path"]) == (0, 1)
    keys = ("pseudorange_m", "cn0_dbhz", "doppler_hz", "carrier_cycles")
    assert [second[key] - first[key] for key in keys] == pytest.approx(
        [CHIP_M / 2, -6, 3, -0.3 - 1 / (2 * np.pi)], abs=1e-5
    )


def test_an_outage_at_2_s_begins_and_ends_at_its_samples(backend):
    cut, plain = pair(backend, outages=[{"from_s": 2, "until_s": 2.001}], truth_rate_hz=1000)
    first, length = 2 * RATE - 3000, RATE // 1000
    expected = plain.render(first, 10_000)
    expected[3000 : 3000 + length] = 0
    assert np.array_equal(cut.render(first, 10_000), expected)
    assert [row["time_s"] for row in cut.truth(2 * RATE - length, 3 * length)] == [1.999, 2.001]


def test_levels_step_ramp_and_hold(backend, record_property):
    levels = [
        {"time_s": 4, "cn0_dbhz": 20, "ramp_s": 4},
        {"time_s": 1, "cn0_dbhz": 40},
        {"time_s": 2, "cn0_dbhz": 0, "satellites": "C59"},
    ]
    changed, plain = pair(backend, levels=levels, truth_rate_hz=100)
    errors = []
    for time_s, expected in [(0.99, 45), (1.01, 40), (4.03, 39.85), (6.27, 28.65), (9, 20)]:
        errors.append(45 + gain_db(changed, plain, time_s) - expected)
        assert changed.truth(round(time_s * RATE))[0]["cn0_dbhz"] == pytest.approx(expected)
    record_property("worst_db", float(np.abs(errors).max()))
    assert np.abs(errors).max() < 0.002


def test_level_follows_elevation(backend):
    changed, plain = pair(backend, gain_by_elevation=[[90, 0], [0, -18]])
    for time_s in (1, 2000):
        (row,) = changed.truth(time_s * RATE)
        expected = (row["elevation_deg"] - 90) / 5
        assert gain_db(changed, plain, time_s) == pytest.approx(expected, abs=1e-3)
        assert row["cn0_dbhz"] == pytest.approx(45 + expected, abs=1e-6)


@pytest.mark.parametrize("code_only", [False, True])
def test_a_range_steps_and_then_ramps(backend, code_only):
    plain = Capture(0.02, **ONE, offset_s=7, backend=backend)
    error = {"from_s": 2, "step_m": 400_000, "rate_m_s": 3, "code_only": code_only}
    error_m = 400_015 + 3 * plain.after_s
    capture = Capture(
        0.02,
        lambda *_: plain.range_m + error_m,
        **ONE,
        offset_s=7,
        range_errors=error,
        backend=backend,
    )
    # The closed form has the code's range, so put the carrier where the plain truth has it.
    capture.samples *= plain.turn / capture.turn
    capture.samples *= np.exp(2j * np.pi * error_m * CARRIER["B1I"] / C * (not code_only))
    assert abs(capture.code_error_m()) < 1e-3
    assert abs(np.angle(capture.correlation())) < 2 * np.pi * 1e-3


def test_a_mask_hides_the_direct_path_and_leaves_its_echo(backend):
    sky = {**ONE, "satellites": None, "backend": backend}
    mask = {"from_deg": 300, "to_deg": 60, "elevation_deg": 45}
    everything = B1Simulator(**sky).truth()
    hidden = {
        row["satellite"]
        for row in everything
        if not 60 <= row["azimuth_deg"] < 300 and row["elevation_deg"] < 45
    }
    seen = [row["satellite"] for row in everything if row["satellite"] not in hidden]
    assert 1 < len(hidden) < len(seen)
    assert np.array_equal(
        B1Simulator(**sky, masks=mask).render(0, 5000),
        B1Simulator(**sky | {"satellites": seen}).render(0, 5000),
    )
    rows = B1Simulator(**sky, masks=mask, echoes={"delay_m": 9, "satellites": min(hidden)}).truth()
    assert [row["path"] for row in rows if row["satellite"] in hidden] == [1]


def test_manual_channels_are_acquired_as_they_were_given(backend):
    channels = [
        {"satellite": "G07", "delay_s": 3e-4, "doppler_hz": -1234, "cn0_dbhz": 50},
        # The built-in sky has neither of these.
        {"satellite": "C03", "delay_s": 0.0707, "doppler_hz": 4000},
        {"satellite": "C50", "delay_s": 0.004, "doppler_hz": 77, "signals": "B1C"},
    ]
    band = {"samp_rate": 20e6, "center_freq": 1568e6, "signals": "B1I,B1C,L1CA", "backend": backend}
    samples = B1Simulator(**band, channels=channels).render(0, 2_500_000)
    results = Acquirer(**band, satellites="G07,G08,C03,C50,C23").search(samples)
    found = {(one["satellite"], one["signal"]): one for one in results if one["detected"]}
    expected = {
        ("G07", "L1CA"): (3e-4, -1234, 50),
        ("C03", "B1I"): (7e-4, 4000, 45),
        ("C50", "B1C"): (4e-3, 77, 45),
    }
    assert found.keys() == expected.keys()
    for key, (delay_s, doppler_hz, cn0_dbhz) in expected.items():
        assert found[key]["code_offset_s"] == pytest.approx(delay_s, abs=5e-8)
        assert found[key]["doppler_hz"] == pytest.approx(doppler_hz, abs=5)
        assert found[key]["cn0_dbhz"] == pytest.approx(cn0_dbhz, abs=1)


def test_conditions_change_no_bit_with_the_order_or_size_of_chunks(backend):
    conditions = {
        "satellites": "C23,C38",
        "levels": [{"time_s": 5.9, "ramp_s": 0.1, "cn0_dbhz": 60, "satellites": "C38"}],
        "echoes": [{"delay_m": 30, "doppler_hz": 2, "from_s": 5.93, "until_s": 6.01}],
        "range_errors": [{"from_s": 5.95, "rate_m_s": 5}],
        "trajectory": "circle,speed_m_s=30,radius_m=50",
    }
    first, count = round(5.88 * RATE), 600_000
    whole, pieces = (B1Simulator(**ONE | conditions, backend=backend) for _ in range(2))
    starts = range(first, first + count, 12_000)
    backwards = [pieces.render(start, 12_000) for start in reversed(starts)]
    assert np.array_equal(whole.render(first, count), np.concatenate(backwards[::-1]))


def test_the_default_level_leaves_room_for_a_later_rise_and_for_echoes():
    loud = {"levels": {"time_s": 1, "cn0_dbhz": 80}, "echoes": {"delay_m": 900, "gain_db": 0}}
    loud["gain_by_elevation"] = [[0, 10]]
    simulator = B1Simulator(signals="B1I", samp_rate=RATE, **loud, backend="cpu")
    assert 10 * np.log10(np.var(simulator.render(RATE, 100_000))) == pytest.approx(-15, abs=1.5)


def test_echoes_that_take_turns_need_the_room_of_one():
    echoes = [{"delay_m": 9, "gain_db": 0, "from_s": n, "until_s": n + 1} for n in range(50)]
    loud = ONE | {"noise_dbfs": None, "cn0_dbhz": 70, "backend": "cpu"}
    one, many = (B1Simulator(**loud, echoes=some).settings for some in (echoes[:1], echoes))
    assert one["noise_dbfs"] == many["noise_dbfs"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"outages": {"satellites": []}}, "empty list"),
        ({"outages": {"signals": filter(None, set())}}, "empty list"),
        ({"outages": {"satellites": np.array([], str)}}, "empty list"),
        ({"echoes": [{"delay": 3}]}, "entry 1 of echoes.*nearest is 'delay_m'"),
        ({"echoes": [{"delay_m": 3}, {}]}, "entry 2 of echoes: delay_m is missing"),
        ({"echoes": [3]}, "list of dictionaries"),
        ({"outages": {"from_s": 3, "until_s": 2}}, "until_s is 2"),
        ({"outages": [{}] * 10_001}, "keep to 10,000"),
        ({"levels": {"cn0_dbhz": 30, "ramp_s": 0.01}}, "or 0 for a step"),
        ({"masks": {"from_deg": 10, "to_deg": 10}}, "whole horizon"),
        ({"gain_by_elevation": [5, -3]}, "pairs of degrees and dB"),
        ({"channels": {"satellite": "C23"}}, "C23 is given twice"),
        ({"channels": {"satellite": "C19", "signals": "B1C"}}, "not among the run's signals"),
        ({"satellites": "G05"}, "name L1CA or L5 in signals"),
        ({"clock_drift_ppm": 101}, "-100 to 100"),
    ],
)
def test_bad_conditions_name_the_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        B1Simulator(**ONE | settings, backend="cpu")
