"""States reach the engine as a sender's would, and its truth is read as the stream goes on."""

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator, InputError
from gnuradio.gnsslab.simulator.control import VehicleState

from support.engines import simulation
from support.vehicles import CIRCLE, circle_state

RATE = 4e6
SKY = {"samp_rate": RATE, "signals": "B1I", "backend": "cpu", "truth_rate_hz": 200}
WAVELENGTH_M = 299_792_458 / 1561.098e6


def driven(arrivals, duration_s, **settings):
    """Return the simulation and its truth, given each state with the time at which it arrives."""
    run, rows, rendered = simulation(**SKY | settings, trajectory="live"), [], 0
    for arrival_s, state in [*sorted(arrivals, key=lambda one: one[0]), (duration_s, None)]:
        count = max(round(min(arrival_s, duration_s) * RATE) - rendered, 0)
        rows += [row for _, epoch in run.engines[0].epochs(rendered, count) for row in epoch]
        rendered += count
        if state:
            run.move(VehicleState(**state), rendered)
    return run, rows


def column(rows, key):
    """Return [satellite, epoch]."""
    names = sorted({row["satellite"] for row in rows})
    return np.array([[row[key] for row in rows if row["satellite"] == name] for name in names])


def as_a_trajectory(duration_s, circle=CIRCLE, **settings):
    simulator = B1Simulator(**SKY | settings, trajectory={"shape": "circle", **circle})
    return simulator.truth(0, round(duration_s * RATE))


@pytest.mark.parametrize(
    ("circle", "local", "settings"),
    [
        (CIRCLE, False, {"clock_offset_s": 0.01, "clock_drift_ppm": 50}),
        ({"speed_m_s": 250, "radius_m": 2000}, True, {"offset_s": 7}),
    ],
)
def test_a_circle_sent_ahead_gives_the_ranges_of_the_same_trajectory(circle, local, settings):
    first_s = settings.get("offset_s", 0)
    times = np.arange(-0.02, 3.3, 0.02)
    arrivals = [(t - 0.05, circle_state(first_s + t, local, **circle)) for t in times]
    settings = settings | {"truth_rate_hz": 30}
    run, rows = driven(arrivals, 3.2, **settings)
    expected = as_a_trajectory(3.2, circle, **settings)
    assert len(rows) == len(expected) > 900
    for key, limit in (("pseudorange_m", 0.005), ("carrier_cycles", 0.025), ("doppler_hz", 0.05)):
        assert np.abs(column(rows, key) - column(expected, key)).max() < limit, key
    assert run.live_vehicle.missing_states == 0


def test_a_climb_thins_the_troposphere_at_once():
    def state(t):  # at 2 g, which no plan foresees
        return {"time_s": t, "position": [30, 114, 50 + 10 * t * t], "velocity_m_s": [0, 0, 20 * t]}

    _, rows = driven([(0, state(t)) for t in np.arange(0, 3.1, 0.1)], 2.9, truth_rate_hz=10)
    there = B1Simulator(**SKY, position=state(2.8)["position"], offset_s=2.8).truth()
    for key in ("pseudorange_m", "troposphere_m"):
        assert np.abs(column(rows, key)[:, 28] - column(there, key)[:, 0]).max() < 0.002


def largest_step_cycles(rows, interval_s):
    """Return the most that the carrier moves between epochs, beyond what its Doppler explains."""
    cycles, doppler_hz = column(rows, "carrier_cycles"), column(rows, "doppler_hz")
    return np.abs(np.diff(cycles) + (doppler_hz[:, 1:] + doppler_hz[:, :-1]) / 2 * interval_s).max()


def test_dropped_and_late_states_leave_no_step_in_the_carrier():
    random = np.random.default_rng(1)
    times = np.arange(0, 2.2, 0.02)
    is_sent = (random.random(len(times)) > 0.1) | (times < 0.1) | (times > 2.1)
    arrivals = [(t and t + random.uniform(0, 0.04), circle_state(t)) for t in times[is_sent]]
    settings = {"satellites": "C23,C59,C24"}
    run, rows = driven(arrivals, 2.2, **settings)
    assert largest_step_cycles(rows, 0.005) < 1e-3
    true_m = column(as_a_trajectory(2.2, **settings), "pseudorange_m")
    assert np.abs(column(rows, "pseudorange_m") - true_m).max() < 0.01
    assert run.live_vehicle.missing_states == np.count_nonzero(~is_sent) > 5


def test_after_a_silence_the_antenna_is_blended_back_gently():
    times = [t for t in np.arange(0, 5, 0.02) if not 0.3 < t < 3]
    settings = {"satellites": "C23,C59,C24", "truth_rate_hz": 100}
    _, rows = driven([(t, circle_state(t)) for t in times], 5, **settings)
    true_m = column(as_a_trajectory(5, **settings), "pseudorange_m")
    error_m = np.abs(column(rows, "pseudorange_m") - true_m).max(axis=0)
    assert error_m[299] > 1
    assert error_m[-1] < 0.01
    assert largest_step_cycles(rows, 0.01) < 0.005
    assert np.abs(np.diff(column(rows, "doppler_hz"))).max() * WAVELENGTH_M / 0.01 < 45


def test_a_sender_that_joins_late_finds_the_antenna_at_its_position():
    times = np.arange(0.5, 8, 0.1)
    settings = {"satellites": "C23,C59,C24", "truth_rate_hz": 50}
    _, rows = driven([(t - 0.05, circle_state(t)) for t in times], 7.5, **settings)
    ranges_m = column(rows, "pseudorange_m")
    standing_m = column(B1Simulator(**SKY | settings).truth(0, 1_600_000), "pseudorange_m")
    assert np.abs(ranges_m[:, :20] - standing_m).max() < 1e-4
    assert largest_step_cycles(rows, 0.02) < 0.02
    true_m = column(as_a_trajectory(7.5, **settings), "pseudorange_m")
    assert np.abs(ranges_m - true_m)[:, -1].max() < 0.01


def test_the_samples_follow_the_states(backend):
    sky = SKY | {"satellites": "C23,C24", "noise": False, "backend": backend}
    states = [circle_state(t) for t in np.arange(0, 1.2, 0.02)]
    live = B1Simulator(**sky, trajectory="live", states=states).render(3_600_000, 600_000)
    circle = B1Simulator(**sky, trajectory={"shape": "circle", **CIRCLE})
    expected = circle.render(3_600_000, 600_000)
    assert np.linalg.norm(live - expected) < 3e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"time_s": 0.02}, "another state has that time"),
        ({"time_s": 1.7e9}, "over an hour"),
        ({"ecef_m": circle_state(5)["ecef_m"]}, "position jumps by 1.5e"),
        ({"velocity_m_s": [0, 0, 0]}, "velocity changes"),
        ({"velocity_m_s": [3e4, 0, 0]}, "keep from 0 to 20000"),
        ({"velocity_m_s": None}, "velocity_m_s is missing"),
        ({"ecef_m": [30, 114, 50]}, "ecef_m has a length of 128"),
        ({"ecef_m": [1, 2]}, "give three"),
        ({"ecef_m": [np.nan, 0, 0]}, "ecef_m"),
        ({"position": [30, 114, 50]}, "one of ecef_m and position"),
    ],
)
def test_an_impossible_state_is_refused_and_changes_nothing(change, reason):
    run, _ = driven([(0, circle_state(t)) for t in (0, 0.02)], 0.001, satellites="C23")
    before = run.live_vehicle.ecef(np.arange(3.0))
    with pytest.raises(InputError, match=reason):
        run.move(VehicleState(**circle_state(0.04) | change), 4000)
    assert np.array_equal(run.live_vehicle.ecef(np.arange(3.0)), before)
    assert len(run.live_input.entries) == 2


def test_a_first_state_far_from_the_position_is_refused_once_the_run_has_begun():
    with pytest.raises(InputError, match="start the run with a position near"):
        driven([(0.1, circle_state(0.2))], 0.2, position="48,11,500")


def test_states_need_a_live_trajectory():
    with pytest.raises(InputError, match='trajectory="live"'):
        B1Simulator(**SKY, states=circle_state(0))


def test_a_run_that_nobody_records_forgets(monkeypatch):
    monkeypatch.setattr("gnuradio.gnsslab.io.live_input._MOST_UNRECORDED", 100)
    run = simulation(**SKY, trajectory="live", satellites="C23")
    for t in np.arange(0, 60, 0.1):
        run.move(VehicleState(**circle_state(t)), round((t + 0.01) * RATE))
    motion = run.live_vehicle
    held = motion._target._cubics, motion._blend._cubics, motion._states, run.live_input.entries
    assert sum(map(len, held)) < 150
