"""Where the antenna is at each moment."""

import math
from fractions import Fraction
from typing import NamedTuple, Protocol

import numpy as np
import pymap3d

from ..core.arrays import Floats
from ..core.constants import EARTH_MU, EARTH_RAD_S
from ..core.errors import InputError
from .ephemeris import turn_about_z


class Place(NamedTuple):
    latitude_deg: float
    longitude_deg: float
    height_m: float


class Motion(Protocol):
    duration_s: float  # inf if it never ends
    start: Fraction | None  # BDT of the first point, where a file gives dates

    @property
    def corrections(self) -> tuple[str, ...]:
        """Name each way in which this differs from what made a recording of format 1."""

    def ecef(self, time_s: Floats) -> Floats:
        """Return [3, n] metres: smooth in time, and going on some seconds beyond both ends."""


def velocity_m_s(motion: Motion, time_s: Floats) -> Floats:
    """Return the ECEF velocity as [3, n], by a five-point difference."""
    step_s = 2.0**-8
    near, far = (motion.ecef(time_s + s) - motion.ecef(time_s - s) for s in (step_s, 2 * step_s))
    return (8 * near - far) / (12 * step_s)


def geodetic(ecef: Floats) -> Floats:
    """Return latitude and longitude in degrees and height as [3, n], in high orbits too."""
    place = np.array(pymap3d.ecef2geodetic(*ecef)).reshape(ecef.shape)
    # pymap3d's closed form is tens of metres out at 20,000 km, so what is left is corrected.
    for _ in range(2):
        _east, north, up = pymap3d.ecef2enu(*ecef, *place)
        place[0] += np.degrees(north / (6.37e6 + place[2]))
        place[2] += up
    return place


def _local_vector(place: Place, heading_deg: float, climb_deg: float = 0) -> Floats:
    heading, climb = math.radians(heading_deg), math.radians(climb_deg)
    east, north = math.sin(heading) * math.cos(climb), math.cos(heading) * math.cos(climb)
    return np.array(pymap3d.enu2uvw(east, north, math.sin(climb), *place[:2]))[:, None]


class _Endless:
    duration_s: float = math.inf
    start: Fraction | None = None
    corrections: tuple[str, ...] = ()

    def __init__(self, place: Place) -> None:
        self._origin: Floats = np.array(pymap3d.geodetic2ecef(*place), float)[:, None]


class Standing(_Endless):
    def ecef(self, time_s: Floats) -> Floats:
        return self._origin + np.zeros(len(time_s))


class Line(_Endless):
    """Straight in ECEF, so the ground curves away below it."""

    def __init__(
        self, place: Place, speed_m_s: float, heading_deg: float = 0, climb_deg: float = 0
    ) -> None:
        super().__init__(place)
        self._velocity = speed_m_s * _local_vector(place, heading_deg, climb_deg)

    def ecef(self, time_s: Floats) -> Floats:
        return self._origin + self._velocity * time_s


class Circle(_Endless):
    """In the horizontal plane of `place`, which it leaves along the heading."""

    def __init__(
        self,
        place: Place,
        speed_m_s: float,
        radius_m: float,
        heading_deg: float = 0,
        turn: str = "right",
    ) -> None:
        super().__init__(place)
        self._rad_s = speed_m_s / radius_m
        self._ahead = radius_m * _local_vector(place, heading_deg)
        self._inward = radius_m * _local_vector(
            place, heading_deg + (90 if turn == "right" else -90)
        )

    def ecef(self, time_s: Floats) -> Floats:
        angle = self._rad_s * time_s
        return self._origin + (self._ahead * np.sin(angle) + self._inward * (1 - np.cos(angle)))


class Orbit(_Endless):
    """A circular two-body orbit that passes `place` going north, while the Earth turns below."""

    def __init__(self, place: Place, inclination_deg: float = 90) -> None:
        super().__init__(place)
        x, y, z = self._origin[:, 0]
        radius_m = math.hypot(x, y, z)
        latitude = math.atan2(z, math.hypot(x, y))  # geocentric
        sine = math.cos(math.radians(inclination_deg)) / math.cos(latitude)
        if abs(sine) > 1 + 1e-12:
            raise InputError(
                f"an orbit inclined at {inclination_deg:g} degrees does not reach latitude "
                f"{place.latitude_deg:g}; change inclination_deg or the position"
            )
        heading_deg = math.degrees(math.asin(max(-1, min(sine, 1))))
        below = Place(math.degrees(latitude), place.longitude_deg, 0)
        self._ahead = radius_m * _local_vector(below, heading_deg)
        self._rad_s = math.sqrt(EARTH_MU / radius_m**3)

    def ecef(self, time_s: Floats) -> Floats:
        angle = self._rad_s * time_s
        x, y, z = self._origin * np.cos(angle) + self._ahead * np.sin(angle)
        return np.array([*turn_about_z(x, y, EARTH_RAD_S * time_s), z])
