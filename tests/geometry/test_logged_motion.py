"""Motion through logged points: smooth, and true to the log."""

import re
import tracemalloc

import numpy as np
import pymap3d
import pytest
from gnuradio.gnsslab.geometry.motion import Circle, Orbit, Place, geodetic, velocity_m_s
from gnuradio.gnsslab.io.trajectory import read_trajectory

from support import tracks

G = 9.80665


@pytest.fixture
def logged(tmp_path):
    return lambda lines: read_trajectory(tracks.save(tmp_path / "t", lines), 0)


def acceleration(motion, first_s, last_s):
    path = motion.ecef(np.arange(first_s, last_s, 0.01))
    return np.linalg.norm(np.diff(path, 2), axis=0) / 0.01**2


def error_m(motion, time_s, ecef):
    return np.linalg.norm(motion.ecef(time_s) - ecef, axis=0).max()


@pytest.mark.parametrize("heading_deg", [0, 0.02, 37, 90, 200])
@pytest.mark.parametrize("speed_m_s", [0.05, 1.85, 13.9, 30])
def test_a_straight_drive_with_four_decimals_shows_under_a_tenth_of_g(
    logged, speed_m_s, heading_deg
):
    time_s, heading = np.arange(600) / 10, np.radians(heading_deg)
    way_m = speed_m_s * time_s
    drive = tracks.places(way_m * np.sin(heading), way_m * np.cos(heading), way_m / 300)
    motion = logged(tracks.nmea(time_s, drive))
    assert acceleration(motion, -1, 61).max() < 0.02 * G
    assert error_m(motion, time_s, tracks.ecef(drive)) < 0.2


def test_hard_braking_is_kept_and_leaves_the_straights_smooth(logged):
    time_s = np.arange(1200) / 10
    braking_s = np.clip(time_s - 60, 0, 3)
    way_m = 24 * np.minimum(time_s, 60) + 24 * braking_s - 4 * braking_s**2
    drive = tracks.places(0.6 * way_m, 0.8 * way_m)
    motion = logged(tracks.nmea(time_s, drive))
    assert error_m(motion, time_s, tracks.ecef(drive)) < 0.2
    assert acceleration(motion, 61, 62).mean() == pytest.approx(8, rel=0.15)
    assert max(acceleration(motion, 0, 57).max(), acceleration(motion, 66, 119).max()) < 0.05 * G


def test_a_step_in_the_geoid_separation_gives_no_jolt(logged):
    time_s = np.arange(600) / 10
    drive = tracks.places(30 * time_s, 0 * time_s, 0.37 * time_s)
    drive[2] += np.where(time_s < 30, 0.049, -0.049)  # a separation of -13.45, rounded each way
    before = tracks.nmea(time_s[:300], drive[:, :300], separation_m=-13.4)
    after = tracks.nmea(time_s[300:], drive[:, 300:], separation_m=-13.5)
    assert acceleration(logged([*before, *after]), 0, 60).max() < 0.02 * G


def test_nmea_converted_to_degrees_is_smoothed_as_well(logged):
    time_s = np.arange(600) / 10
    drive = tracks.places(11 * time_s, 7 * time_s)
    drive[:2] = np.round(drive[:2] * 60, 4) / 60
    assert acceleration(logged(tracks.gpx(time_s, drive)), 0, 60).max() < 0.02 * G


def test_rounded_times_of_a_steady_rate_add_no_jitter(logged):
    time_s = np.delete(np.arange(480) / 8, range(100, 110))
    motion = logged(tracks.nmea(time_s, tracks.places(30 * time_s, 0 * time_s), decimals=6))
    assert acceleration(motion, 0, 59).max() < 0.02 * G


@pytest.mark.parametrize(
    ("truth", "step_s", "within_m"),
    [
        (Circle(Place(*tracks.HOME), 30, 500), 1, 0.002),
        (Circle(Place(*tracks.HOME), 1000, 1000), 0.1, 0.002),
        (Circle(Place(89.999, 179, 50), 30, 500), 0.01, 0.001),
        (Orbit(Place(30, 114, 550e3), 97), 30, 0.02),
    ],
)
def test_uneven_precise_points_are_followed_between_them(logged, truth, step_s, within_m):
    time_s = np.cumsum(np.random.default_rng(1).uniform(0.5, 1.5, 400) * step_s).round(4)
    time_s -= time_s[0]
    motion = logged(tracks.table(time_s, geodetic(truth.ecef(time_s))))
    between_s = np.linspace(0, time_s[-1], 5000)
    assert error_m(motion, between_s, truth.ecef(between_s)) < within_m


def test_pieces_join_smoothly_in_any_order_and_in_flat_memory(logged):
    time_s, truth = np.arange(30_000) / 10, Circle(Place(*tracks.HOME), 30, 500)
    motion = logged(tracks.nmea(time_s, geodetic(truth.ecef(time_s)), kinds="GGA"))
    late = motion.ecef(time_s[-50:])
    assert np.abs(acceleration(motion, 190, 430) - 1.8).max() < 0.15
    tracemalloc.start()
    held = []
    for part in np.split(time_s, 30):
        assert error_m(motion, part, truth.ecef(part)) < 0.2
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < 1.2 * held[12]
    assert (motion.ecef(time_s[-7:]) == late[:, -7:]).all()


def test_a_long_pause_is_crossed_without_a_swing(logged, caplog):
    time_s = np.concatenate([np.arange(20.0), 3600 + np.arange(20.0)])
    way_m = np.concatenate([time_s[:20] ** 2 / 2, 500 + 10 * time_s[:20]])
    motion = logged(tracks.table(time_s, tracks.places(way_m, 0 * way_m)))
    during_s = np.arange(19, 3600, 0.1)
    assert (
        error_m(motion, during_s, tracks.ecef(tracks.places(np.array([340.0]), np.zeros(1)))) < 200
    )
    assert np.abs(np.diff(velocity_m_s(motion, during_s))).max() / 0.1 < G  # hard braking
    assert "the longest of 3581 s before line 22" in caplog.text


def test_a_stop_among_sparse_points_does_not_swing(logged):
    time_s = np.array([0, 5, 10, 15, 20, 45, 70, 95, 100, 105, 110.0])
    way_m = np.array([0, 100, 200, 300, 340, 340, 340, 340, 380, 480, 580.0])
    drive = tracks.places(way_m, 0 * way_m)
    motion = logged(tracks.table(time_s, drive))
    assert error_m(motion, np.arange(20, 95.0), tracks.ecef(drive[:, 5:6])) < 5


def east_m(motion, time_s):
    return pymap3d.ecef2enu(*motion.ecef(time_s), *tracks.HOME)[0]


@pytest.mark.parametrize("decimals", [9, 4])
def test_a_path_through_sparse_points_never_runs_backwards(logged, decimals):
    for rng in map(np.random.default_rng, range(40)):
        step_s = rng.choice([1, 2, 3, 5, 7, 10, 22, 29, 90], rng.integers(2, 20))
        speed_m_s = rng.choice([0, 0.3, 8, 11, 30, 80], len(step_s))
        time_s, way_m = (np.append(0.0, np.cumsum(x)) for x in (step_s, step_s * speed_m_s))
        drive = tracks.places(way_m, 0 * way_m).round(decimals)
        drive[0] = 30
        motion = logged(tracks.table(time_s, drive, tracks.NOON))
        way_m = east_m(motion, np.arange(0, time_s[-1], 0.02))
        assert (np.maximum.accumulate(way_m) - way_m).max() < 0.01
        pushes = [np.diff(east_m(motion, t + 0.0005 * np.arange(-2, 3)), 2) for t in time_s]
        assert np.ptp(pushes, axis=1).max() / 0.0005**2 < 5  # of hundreds of m/s²: no steps
        assert decimals == 4 or error_m(motion, time_s, tracks.ecef(drive)) < 0.001


def test_sparse_points_that_turn_back_are_followed_round(logged):
    time_s, between_s = np.arange(0, 120.0, 3), np.arange(20, 100, 0.1)
    motion = logged(tracks.table(time_s, tracks.places(100 * np.sin(time_s / 7), 0 * time_s)))
    assert np.abs(east_m(motion, between_s) - 100 * np.sin(between_s / 7)).max() < 0.01
    assert not motion.corrections


def winding_drive(rng, length_s, most_m_s2):
    """Return east, north and up at 100 Hz: straights, bends and changes of speed, begun at once."""
    count = 100 * length_s
    changes = np.cumsum(rng.random(count) < 1 / 800)
    ahead, across = (rng.uniform(-1, 1, count) * (rng.random(count) < 0.5) for _ in "ab")
    speed = np.clip(rng.uniform(5, 30) + np.cumsum(ahead[changes]) * most_m_s2 / 200, 3, 45)
    heading = rng.uniform(0, 7) + np.cumsum(across[changes] * most_m_s2 / speed) / 100
    return np.cumsum([speed * np.sin(heading), speed * np.cos(heading), speed / 50], axis=1) / 100


def noisy_drive(logged, seed, rate_hz, most_m_s2):
    """Return the mean errors of the antenna and of the log, and the greatest acceleration."""
    rng = np.random.default_rng(seed)
    length_s, noise_m = int(rng.choice([20, 60, 240])), 0.1 * 30 ** rng.random()
    way = winding_drive(rng, length_s, most_m_s2)[:, :: 100 // rate_hz]
    time_s = np.arange(way.shape[1]) / rate_hz
    truth = tracks.ecef(tracks.places(*way))
    log = tracks.places(*(way + noise_m * rng.normal(size=way.shape) * [[1], [1], [1.5]]))
    motion = logged(rng.choice([tracks.table, tracks.nmea, tracks.headerless])(time_s, log))
    errors = (path - truth for path in (motion.ecef(time_s), tracks.ecef(log)))
    return *(np.linalg.norm(e, axis=0).mean() for e in errors), acceleration(
        motion, 0, time_s[-1]
    ).max()


@pytest.mark.parametrize("rate_hz", [1, 10])
def test_noise_is_smoothed_without_leaving_the_true_path(logged, rate_hz):
    for seed in range(10):
        antenna_m, log_m, _ = noisy_drive(logged, seed, rate_hz, 6)
        assert antenna_m <= log_m, seed
        antenna_m, log_m, most_m_s2 = noisy_drive(logged, seed, rate_hz, 0)
        assert antenna_m <= log_m and most_m_s2 < 0.5 * G, seed


def test_the_noise_is_found_and_said(logged, caplog):
    time_s = np.arange(2000) / 10
    east, north, up = np.random.default_rng(1).normal(size=(3, 2000))
    motion = logged(tracks.table(time_s, tracks.places(east / 2, 10 * time_s + north / 2, up)))
    said = re.search(r"about (\S+) m along the ground and (\S+) m in height", caplog.text)
    assert [float(size) for size in said.groups()] == pytest.approx([0.5, 1], rel=0.15)
    assert np.abs(np.linalg.norm(velocity_m_s(motion, time_s), axis=0) - 10).max() < 1
    assert "jumps" not in caplog.text and "noise" in motion.corrections[0]


def test_a_clean_part_of_a_noisy_log_is_still_followed(logged):
    time_s, truth = np.arange(3000) / 10, Circle(Place(*tracks.HOME), 30, 46)
    noise = np.random.default_rng(2).normal(size=(3, 3000)) * (time_s > 150)
    motion = logged(tracks.table(time_s, geodetic(truth.ecef(time_s) + noise)))
    assert error_m(motion, time_s[:1200], truth.ecef(time_s[:1200])) < 0.001
    assert acceleration(motion, 180, 290).max() < 2.5 * G


@pytest.mark.parametrize("rate_hz", [1, 10])
def test_a_clean_path_is_followed_through_turns_of_2_g(logged, rate_hz, caplog):
    time_s, truth = np.arange(60 * rate_hz) / rate_hz, Circle(Place(*tracks.HOME), 30, 900 / 2 / G)
    motion = logged(tracks.table(time_s, geodetic(truth.ecef(time_s))))
    between_s = np.arange(5, 55, 0.01)
    assert error_m(motion, between_s, truth.ecef(between_s)) < 0.01
    assert error_m(motion, time_s, truth.ecef(time_s)) < 0.001
    for rng in map(np.random.default_rng, range(10)):
        drive = tracks.places(*winding_drive(rng, 60, 2 * G)[:, :: 100 // rate_hz])
        motion = logged(tracks.table(time_s, drive))
        assert error_m(motion, time_s, tracks.ecef(drive)) < 0.001 and not motion.corrections
    assert not caplog.text


def test_a_jump_is_named_and_a_hard_turn_is_not(logged, caplog):
    time_s = np.arange(100) / 10
    logged(tracks.table(time_s, geodetic(Circle(Place(*tracks.HOME), 981, 981).ecef(time_s))))
    assert not caplog.text
    logged(tracks.table(time_s, tracks.places(10 * time_s, 12 * (time_s > 5.05))))
    assert "jumps near line 52" in caplog.text


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 8])
def test_a_few_points_are_enough(logged, count):
    time_s = 10.0 * np.arange(count)
    drive = tracks.places(5 * time_s, time_s)
    motion = logged(tracks.table(time_s, drive))
    assert error_m(motion, time_s, tracks.ecef(drive)) < 0.001
    assert acceleration(motion, -3, time_s[-1] + 3).max() < 0.001
