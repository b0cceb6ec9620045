"""An antenna's place on its vehicle, against rotations written out by hand."""

import json
import random

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator, InputError
from gnuradio.gnsslab.simulator.control import VehicleState

from support.engines import simulation
from support.measure import truth_rows
from support.orbits import local_axes
from support.saving import as_people_save
from support.vehicles import PLACE, circle_state

ARM = np.array([2.0, -0.5, -1.2])
OUTPUTS = [{"name": "centre"}, {"name": "arm", "lever_arm_m": ARM.tolist()}]
SKY = {"samp_rate": 2.5e6, "signals": "L1CA", "backend": "cpu", "outputs": OUTPUTS}
TIGHT = {"speed_m_s": 6, "radius_m": 20}
ORIGIN, AXES = local_axes(PLACE)


def turned(heading_deg, pitch_deg=0, roll_deg=0):
    """Return the arm as east, north and up."""
    heading, pitch, roll = np.radians(np.broadcast_arrays(heading_deg, pitch_deg, roll_deg))
    forward, right, down = ARM
    right, down = (
        right * np.cos(roll) - down * np.sin(roll),
        right * np.sin(roll) + down * np.cos(roll),
    )
    forward, down = (
        forward * np.cos(pitch) + down * np.sin(pitch),
        down * np.cos(pitch) - forward * np.sin(pitch),
    )
    north = forward * np.cos(heading) - right * np.sin(heading)
    return np.array([forward * np.sin(heading) + right * np.cos(heading), north, -down])


def baseline(run, time_s):
    centre, arm = (engine.scenario.motion.ecef(np.asarray(time_s, float)) for engine in run.engines)
    return AXES @ (arm - centre)


def baseline_in_the_carriers(centre, arm):
    """Solve for it as a heading receiver does."""
    azimuth, elevation = (
        np.radians([row[key] for row in centre]) for key in ("azimuth_deg", "elevation_deg")
    )
    sight = np.cos(elevation) * [np.sin(azimuth), np.cos(azimuth), np.tan(elevation)]
    cycles = [a["carrier_cycles"] - c["carrier_cycles"] for c, a in zip(centre, arm, strict=True)]
    return np.linalg.lstsq(-sight.T, np.multiply(cycles, 299_792_458 / 1575.42e6), rcond=None)[0]


@pytest.mark.parametrize(
    ("settings", "angles"),
    [
        ({}, (0, 0, 0)),
        ({"attitude_deg": (130, 20, -35)}, (130, 20, -35)),
        ({"attitude_deg": (130, 0, 0), "trajectory": "line,speed_m_s=9"}, (130, 0, 0)),
        ({"trajectory": "line,speed_m_s=9,heading_deg=-100,climb_deg=10"}, (-100, 10, 0)),
        ({"trajectory": "line,speed_m_s=0,heading_deg=70"}, (70, 0, 0)),
        ({"trajectory": {"shape": "circle", **TIGHT}}, (np.degrees(0.3 * 7), 0, 0)),
    ],
)
def test_the_carriers_show_the_turned_arm(settings, angles):
    run = simulation(**SKY, **settings, offset_s=7, troposphere="off")
    found = baseline_in_the_carriers(*map(truth_rows, run.engines))
    assert abs(found - turned(*angles)).max() < 2e-4


def stop_and_go():
    """Drive east, stand from 10 s to 20 s, and drive south."""
    time_s = np.arange(301) / 10
    east = -(np.clip(10 - time_s, 0, None) ** 3) / 30
    north = -(np.clip(time_s - 20, 0, None) ** 3) / 30
    ecef = ORIGIN[:, None] + AXES.T @ [east, north, 0 * east]
    return {"time_s": time_s, **dict(zip(("x_m", "y_m", "z_m"), ecef, strict=True))}


def test_a_logged_vehicle_keeps_its_heading_through_a_stop_and_never_jumps(caplog):
    run = simulation(**SKY, trajectory=stop_and_go(), truth_rate_hz=10)
    assert abs(baseline(run, [0, 5, 12, 18, 25, 30]) - turned([90] * 4 + [180] * 2)).max() < 2e-3
    steps = np.diff(baseline(run, np.arange(0, 30, 0.001)), 2) / 0.001**2
    assert np.linalg.norm(steps, axis=0).max() < 20
    assert not caplog.records


def test_a_logged_circle_is_followed():
    states = [circle_state(t, **TIGHT) for t in np.arange(300) / 10]
    log = [[one["time_s"], *one["ecef_m"]] for one in states]
    time_s = np.linspace(0, 29.9, 77)
    error = baseline(simulation(**SKY, trajectory=log), time_s) - turned(np.degrees(0.3 * time_s))
    assert abs(error).max() < 1e-3


def test_a_log_that_never_gets_going_faces_north_and_says_so(caplog):
    standing = {key: values[100:200] for key, values in stop_and_go().items()}
    assert abs(baseline(simulation(**SKY, trajectory=standing), [3]) - turned([0])).max() < 1e-6
    assert "faces north" in caplog.text


@pytest.mark.parametrize("seed", range(6))
def test_an_attitude_file_turns_the_arm_however_it_was_saved(tmp_path, seed):
    rows = [[100 + t / 2, (340.5 + 10 * t) % 360, 1.5 * t, -2.5 * t] for t in range(9)]
    header = ["time_s", "heading_deg", "pitch_deg", "roll_deg"]
    as_people_save(tmp_path / "turns.csv", header, rows, random.Random(seed))
    (tmp_path / "s.toml").write_text('attitude_file = "turns.csv"')
    run, time_s = (
        simulation(**SKY, scenario=tmp_path / "s.toml", duration_s=4),
        np.arange(0, 4, 0.37),
    )
    assert (
        abs(baseline(run, time_s) - turned(340.5 + 20 * time_s, 3 * time_s, -5 * time_s)).max()
        < 1e-6
    )


def test_an_attitude_file_ends_the_run(tmp_path, caplog):
    (tmp_path / "turns.csv").write_text("time_s,heading_deg\n0,0\n3,90\n")
    turning = SKY | {"attitude_file": tmp_path / "turns.csv"}
    run = simulation(**turning)
    assert abs(baseline(run, [1, 3]) - turned([30, 90])).max() < 1e-6
    assert run.scenario.duration_s == 3 and not caplog.records
    with pytest.raises(InputError, match="the attitude file lasts 3 s"):
        simulation(**turning, duration_s=4)
    assert simulation(**turning, trajectory=stop_and_go()).scenario.duration_s == 3
    assert "ends the run after 3 s" in caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time_s,yaw_deg\n0,0\n", "name them like time_s,heading_deg"),
        ("time_s,heading_deg\n", "no rows"),
        ("time_s,heading_deg\n0,0\n0,1\n", "line 3: time does not rise"),
        ("time_s,heading_deg,roll_deg\n0,0,0\n1,,0\n", "line 3: a value is missing"),
        ("time_s,heading_deg,pitch_deg\n0,0,100\n", "line 2: give a pitch"),
        ("time_s,heading_deg\n0,0\n1,NE\n", "line 3: heading_deg is 'NE'"),
    ],
)
def test_a_bad_attitude_file_is_refused_by_name(tmp_path, text, words):
    (tmp_path / "turns.csv").write_text(text)
    with pytest.raises(InputError, match=f"turns.csv': .*{words}"):
        B1Simulator(**SKY, attitude_file=tmp_path / "turns.csv")


def driven(states, lead_s, **settings):
    """Return the run, and each output's truth by epoch, for states that come a little early."""
    run = simulation(**SKY, trajectory="live", truth_rate_hz=50, troposphere="off", **settings)
    epochs, rendered = [[], []], 0
    for state in states:
        count = max(round((state["time_s"] - lead_s) * 2.5e6) - rendered, 0)
        for own, engine in zip(epochs, run.engines, strict=True):
            own += [rows for _, rows in engine.epochs(rendered, count)]
        rendered += count
        run.move(VehicleState(**state), rendered)
    return run, epochs


@pytest.mark.parametrize("is_given", [False, True])
def test_a_live_arm_turns_with_the_states_and_again_from_the_metadata(is_given):
    states = [circle_state(t, **TIGHT) for t in np.arange(120) / 50]
    for state in states if is_given else ():
        state["attitude_deg"] = [(350 - 40 * state["time_s"]) % 360, 5, 10]
    run, epochs = driven(states, 0.1)
    assert len(epochs[0]) > 100
    for centre, arm in zip(*epochs, strict=True):
        time_s = centre[0]["time_s"]
        angles = (350 - 40 * time_s, 5, 10) if is_given else (np.degrees(0.3 * time_s),)
        assert abs(baseline_in_the_carriers(centre, arm) - turned(*angles)).max() < 1e-3

    stored = [json.loads(entry)[1] for entry in run.live_input.entries]
    again = simulation(**run.scenario.resolved() | {"states": stored}, backend="cpu")
    assert truth_rows(again.engines[1], 100 * 50_000) == epochs[1][100]


def test_a_jump_in_a_live_attitude_is_no_jump_in_a_range():
    still = circle_state(0) | {"velocity_m_s": [0, 0, 0]}
    states = [
        still | {"time_s": t / 100, "attitude_deg": [180 * (t > 20), 0, 0]} for t in range(99)
    ]
    run, _ = driven(states, 0.05)
    speeds = np.linalg.norm(np.diff(baseline(run, np.arange(0, 0.9, 0.001))), axis=0) / 0.001
    assert 10 < speeds.max() < 50
    assert abs(baseline(run, [0.9]) - turned([180])).max() < 1e-6


def test_an_angle_s_column_that_is_not_read_gets_a_warning(tmp_path, caplog):
    (tmp_path / "turns.csv").write_text("time_s,heading_deg,pitch,imu_roll\n0,0,0,30\n3,90,0,30\n")
    simulation(**SKY, attitude_file=tmp_path / "turns.csv")
    (record,) = caplog.records
    assert "'imu_roll' is not read, so the roll is 0" in record.getMessage()
