"""Motion through logged points: smooth, and true to the log."""

import tracemalloc

import numpy as np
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
