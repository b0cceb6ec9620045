"""How a vehicle is turned, and where that puts an antenna on a lever arm."""

from collections.abc import Callable, Sequence

import numpy as np
import pymap3d
from scipy.interpolate import BSpline, PchipInterpolator
from scipy.spatial.transform import Rotation

from ..core.arrays import Floats
from .motion import Motion, velocity_m_s

# From times [n] to heading, pitch and roll [3, n], in radians. It is smooth, so that carriers are.
Attitude = Callable[[Floats], Floats]

SLOWEST_M_S = 0.3  # below this, the course of a log or of live states is mostly their noise
_STEP_S = 0.1
_TURN_AT_REST_S = 2.0


def arm_in_ecef(place: Floats, angles: Floats, arm_m: Sequence[float]) -> Floats:
    """Turn a vector that is forward, right and down. Arrays are [3, n]."""
    north, east, down = Rotation.from_euler("ZYX", angles.T).apply(np.array(arm_m)).T
    latitude, longitude, _ = pymap3d.ecef2geodetic(*place, deg=False)
    return np.reshape(pymap3d.enu2uvw(east, north, -down, latitude, longitude, deg=False), (3, -1))


def along(place: Floats, velocity: Floats) -> tuple[Floats, Floats]:
    """Return the angles that point along a velocity with no roll, and the speed over the ground."""
    latitude, longitude, _ = pymap3d.ecef2geodetic(*place, deg=False)
    east, north, up = pymap3d.ecef2enuv(*velocity, latitude, longitude, deg=False)
    speed = np.hypot(east, north)
    return np.reshape([np.arctan2(east, north), np.arctan2(up, speed), 0 * up], (3, -1)), speed


def fixed(angles_deg: Sequence[float]) -> Attitude:
    return lambda time_s: np.radians(angles_deg)[:, None] + np.zeros(len(time_s))


def through_points(time_s: Floats, angles: Floats) -> Attitude:
    """Turn the short way from each point to the next, and on at the same rate beyond the ends."""
    if len(time_s) == 1:
        return fixed(np.degrees(angles[:, 0]).tolist())
    curve = PchipInterpolator(time_s, np.unwrap(angles), axis=1)

    def at(at_s: Floats) -> Floats:
        within_s = np.clip(at_s, time_s[0], time_s[-1])
        return curve(within_s) + curve(within_s, 1) * (at_s - within_s)

    return at


def along_shape(motion: Motion, resting_heading_deg: float) -> Attitude:
    """Follow the velocity of a motion whose speed is steady."""

    def angles(time_s: Floats) -> Floats:
        return along(motion.ecef(time_s), velocity_m_s(motion, time_s))[0]

    start = np.zeros(1)
    is_moving = np.all(along(motion.ecef(start), velocity_m_s(motion, start))[1] > 1e-3)
    return angles if is_moving else fixed([resting_heading_deg, 0, 0])


def along_log(motion: Motion) -> Attitude | None:
    """Follow the velocity of a motion that has an end, or return None if it never gets going.

    Through a stop the vehicle keeps its attitude, and takes the next just before it moves off.
    """
    time_s = np.arange(-6, motion.duration_s / _STEP_S + 7) * _STEP_S
    place = motion.ecef(time_s)
    angles, speed = along(place, np.gradient(place, _STEP_S, axis=1))
    if not (is_moving := speed > SLOWEST_M_S).any():
        return None
    known_s, known = time_s[is_moving], np.unwrap(angles[:, is_moving])
    resumes = np.flatnonzero(np.diff(known_s) > _TURN_AT_REST_S) + 1
    known_s = np.insert(known_s, resumes, known_s[resumes] - _TURN_AT_REST_S)
    known = np.insert(known, resumes, known[:, resumes - 1], axis=1)
    points = np.array([np.interp(time_s, known_s, row) for row in known])
    # With these as its control points, a spline rounds the corners and cannot overshoot.
    curve = BSpline(time_s[0] + np.arange(-2, len(time_s) + 2) * _STEP_S, points, 3, axis=1)
    return lambda at_s: curve(np.clip(at_s, time_s[1], time_s[-2]))


class OnLeverArm:
    """The motion of an antenna that is fixed to a vehicle."""

    corrections: tuple[str, ...] = ()

    def __init__(self, vehicle: Motion, attitude: Attitude, arm_m: Sequence[float]) -> None:
        self._vehicle, self._attitude, self._arm_m = vehicle, attitude, arm_m
        self.duration_s, self.start = vehicle.duration_s, vehicle.start

    def ecef(self, time_s: Floats) -> Floats:
        place = self._vehicle.ecef(time_s)
        return place + arm_in_ecef(place, self._attitude(time_s), self._arm_m)
