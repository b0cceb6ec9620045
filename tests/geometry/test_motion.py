"""Built-in motion against its closed forms, and the setting that names it."""

import json

import numpy as np
import pymap3d
import pytest
from gnuradio.gnsslab.core.errors import InputError
from gnuradio.gnsslab.geometry.motion import Place, velocity_m_s
from gnuradio.gnsslab.simulator.route import parse_motion, resolved_trajectory

HERE = Place(30.0, 114.0, 50.0)
TIME_S = np.linspace(-2, 20, 221)


def local(text):
    return np.array(pymap3d.ecef2enu(*parse_motion(text, HERE).ecef(TIME_S), *HERE))


def test_without_a_trajectory_the_antenna_stands():
    assert np.abs(local(None)).max() < 1e-8


def test_a_line_follows_its_heading_and_climb():
    expected = np.outer([np.sqrt(3) / 2, 0, 0.5], 8000 * TIME_S)
    found = local("line,speed_m_s=8k,heading_deg=90,climb_deg=30")
    np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize(("turn", "side"), [("right", 1), ("left", -1)])
def test_a_circle_leaves_northward_and_turns(turn, side):
    keys = {"shape": "circle", "speed_m_s": 1000, "radius_m": 1000, "turn": turn}
    expected = 1000 * np.array([side * (1 - np.cos(TIME_S)), np.sin(TIME_S), 0 * TIME_S])
    np.testing.assert_allclose(local(keys), expected, atol=1e-8)
    speed = np.linalg.norm(velocity_m_s(parse_motion(keys, HERE), TIME_S), axis=0)
    np.testing.assert_allclose(speed, 1000, atol=1e-6)


def test_an_orbit_obeys_gravity_in_the_turning_frame_and_has_its_inclination():
    orbit = parse_motion("orbit,inclination_deg=53", Place(30, 114, 550e3))
    time_s, spin = np.arange(0, 6000.0), np.array([0, 0, 7.292115e-5])
    r, v = orbit.ecef(time_s).T, velocity_m_s(orbit, time_s).T
    gravity = -3.986004418e14 * r / np.linalg.norm(r, axis=1, keepdims=True) ** 3
    expected = gravity - 2 * np.cross(spin, v) - np.cross(spin, np.cross(spin, r))
    np.testing.assert_allclose(np.diff(r, 2, axis=0), expected[1:-1], atol=1e-5)
    np.testing.assert_allclose(pymap3d.ecef2geodetic(*r[0]), (30, 114, 550e3), rtol=1e-6)
    assert np.degrees(np.arcsin(r[:, 2].max() / np.linalg.norm(r[0]))) == pytest.approx(53, 1e-4)


def test_the_resolved_form_is_json_and_resolves_to_itself(tmp_path):
    keys = resolved_trajectory("Circle, speed_m_s = 30; radius_m=0.5k")
    assert keys == {
        "shape": "circle",
        "speed_m_s": 30,
        "radius_m": 500,
        "heading_deg": 0,
        "turn": "right",
    }
    assert resolved_trajectory(json.loads(json.dumps(keys))) == keys
    assert resolved_trajectory("my drive.nmea", tmp_path) == str(tmp_path / "my drive.nmea")


@pytest.mark.parametrize(
    ("trajectory", "cause"),
    [
        ("circle,speed=30,radius_m=5", "nearest is 'speed_m_s'"),
        ("cirle,speed_m_s=30", "choose from line, circle, orbit"),
        ("circle,speed_m_s=30", "needs radius_m"),
        ("line,speed_m_s=30,5", "decimal points"),
        ({"shpe": "line"}, "nearest is 'shape'"),
        ("orbit", "keeps the height"),
        (7, "give a file's path"),
    ],
)
def test_a_bad_trajectory_names_its_cause(trajectory, cause):
    with pytest.raises(InputError, match=cause):
        parse_motion(trajectory, HERE)
