"""A broadcast ephemeris, and the satellite's position and clock from it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..core.timescales import HOUR_S, WEEK_S, TimeScale

E = TypeVar("E", bound="Ephemeris")


@dataclass(frozen=True, kw_only=True)
class Ephemeris(ABC):
    """Keplerian elements and a clock, in radians, metres and seconds. Each system derives its own.

    `toe` and `toc` are BDT seconds since 2006 in every system, so that no week has to be guessed.
    """

    time_scale: ClassVar[TimeScale]
    # Each system fits its orbits with its own gravitational constant and rate of the Earth's turn.
    earth_mu: ClassVar[float]
    earth_rad_s: ClassVar[float]
    interval_s: ClassVar[int]  # from one ephemeris to the next
    lead_s: ClassVar[int]  # how long before its toe one is first sent; negative if after
    valid_s: ClassVar[int] = 2 * HOUR_S  # either side of toe
    cycle_s: ClassVar[int] = 30  # a message changes its data only between whole cycles

    prn: int
    toe: int
    toc: int
    sqrtA: float
    i0: float
    Omega0: float
    M0: float
    e: float = 0.0
    omega: float = 0.0
    dn: float = 0.0
    OmegaDot: float = 0.0
    IDOT: float = 0.0
    Cuc: float = 0.0
    Cus: float = 0.0
    Crc: float = 0.0
    Crs: float = 0.0
    Cic: float = 0.0
    Cis: float = 0.0
    a0: float = 0.0
    a1: float = 0.0
    a2: float = 0.0
    health: int = 0  # as the message has it; 0 is healthy
    ura_index: int = 0

    @property
    def tilt_rad(self) -> float:
        """The angle between the equator and the plane to which the elements refer."""
        return 0.0

    @abstractmethod
    def quantised(self: E) -> E:
        """Return it as a receiver reads it, so that what is applied is what is broadcast.

        Raises ValueError where the messages cannot carry it.
        """

    def values(self) -> dict[str, Any]:
        """Return the fields, with `toe` and `toc` as seconds of the system's week."""
        seconds = (self.time_scale.week_and_second(time_s)[1] for time_s in (self.toe, self.toc))
        return vars(self) | dict(zip(("toe", "toc"), seconds, strict=True))

    def with_values(self: E, read: dict[str, Any]) -> E:
        """Return it with the fields that are in `read`, apart from its times."""
        kinds: dict[str, Any] = {field.name: field.type for field in fields(self)}
        names = (kinds.keys() & read.keys()) - {"toe", "toc"}
        return replace(self, **{name: kinds[name](read[name]) for name in names})

    def on_grid(self: E, step_s: int) -> E:
        """Return the same orbit and clock, with toe and toc on the steps that a message has."""
        toe, toc = (
            time_s - round(math.remainder(time_s + self.time_scale.offset_s, step_s))
            for time_s in (self.toe, self.toc)
        )
        if toe != self.toe and self.tilt_rad:
            raise ValueError(f"its toe is no multiple of {step_s} s, so no message can carry it")
        return self if (toe, toc) == (self.toe, self.toc) else self.moved_to(toe, toc)

    def implausible(self, system: str) -> ValueError:
        return ValueError(
            f"no {system} satellite with this PRN has its orbit (semi-major axis "
            f"{self.sqrtA**2 / 1e3:.6g} km, eccentricity {self.e:.3g}, inclination "
            f"{math.degrees(self.i0):.3g} deg)"
        )

    def reissued_at(self: E, toe: int) -> E:
        """Return what a satellite of the built-in sky sends at another toe."""
        return self.moved_to(toe)

    def moved_to(self: E, epoch: int, clock_epoch: int | None = None) -> E:
        """Return the same clock and, unless its frame is tilted, orbit at another epoch."""
        toc = epoch if clock_epoch is None else clock_epoch
        orbit_s, clock_s = epoch - self.toe, toc - self.toc
        weeks = (
            self.time_scale.week_and_second(epoch)[0] - self.time_scale.week_and_second(self.toe)[0]
        )
        node = self.Omega0 + self.OmegaDot * orbit_s - self.earth_rad_s * WEEK_S * weeks
        mean_motion = math.sqrt(self.earth_mu) / self.sqrtA**3 + self.dn
        return replace(
            self,
            toe=epoch,
            toc=toc,
            M0=math.remainder(self.M0 + mean_motion * orbit_s, math.tau),
            Omega0=math.remainder(node, math.tau),
            i0=self.i0 + self.IDOT * orbit_s,
            a0=self.a0 + self.a1 * clock_s + self.a2 * clock_s**2,
            a1=self.a1 + 2 * self.a2 * clock_s,
        )


def turn_about_z(x: Floats, y: Floats, angle: Floats) -> tuple[Floats, Floats]:
    """Return coordinates in a frame that has turned east by `angle`."""
    cosine, sine = np.cos(angle), np.sin(angle)
    return x * cosine + y * sine, y * cosine - x * sine


class Orbits:
    """Many ephemerides evaluated together, one to a row."""

    def __init__(self, ephemerides: Sequence[Ephemeris]) -> None:
        names = [
            *(field.name for field in fields(Ephemeris)),
            "tilt_rad",
            "earth_mu",
            "earth_rad_s",
        ]
        self._columns = SimpleNamespace(
            **{name: np.array([[getattr(one, name)] for one in ephemerides]) for name in names}
        )
        self._root_mu = np.sqrt(self._columns.earth_mu)
        self._toe_of_week = np.array([[one.values()["toe"]] for one in ephemerides])

    @staticmethod
    @lru_cache(maxsize=16)
    def of(ephemerides: tuple[Ephemeris, ...]) -> "Orbits":
        """For a set that is used again and again."""
        return Orbits(ephemerides)

    def states(self, whole_s: int, after_s: Floats) -> tuple[Floats, Floats]:
        """Return Earth-fixed positions [xyz, row, time] and clock offsets, relativity included."""
        s = self._columns
        tk = (whole_s - s.toe) + after_s
        mean_anomaly = s.M0 + (self._root_mu / s.sqrtA**3 + s.dn) * tk
        anomaly = mean_anomaly + s.e * np.sin(mean_anomaly)
        for _ in range(3):  # Newton's method, exact to rounding for e below 0.2
            excess = anomaly - s.e * np.sin(anomaly) - mean_anomaly
            anomaly = anomaly - excess / (1 - s.e * np.cos(anomaly))
        sin_e, cos_e = np.sin(anomaly), np.cos(anomaly)

        latitude = np.arctan2(np.sqrt(1 - s.e**2) * sin_e, cos_e - s.e) + s.omega
        sin_2, cos_2 = np.sin(2 * latitude), np.cos(2 * latitude)
        latitude += s.Cus * sin_2 + s.Cuc * cos_2
        radius = s.sqrtA**2 * (1 - s.e * cos_e) + s.Crs * sin_2 + s.Crc * cos_2
        inclination = s.i0 + s.IDOT * tk + s.Cis * sin_2 + s.Cic * cos_2
        node = s.Omega0 + s.OmegaDot * tk - s.earth_rad_s * self._toe_of_week

        along, across = radius * np.cos(latitude), radius * np.sin(latitude)
        x, y = turn_about_z(along, across * np.cos(inclination), -node)
        y, z = turn_about_z(y, across * np.sin(inclination), -s.tilt_rad)
        x, y = turn_about_z(x, y, s.earth_rad_s * tk)

        tc = (whole_s - s.toc) + after_s
        relativity = -2 * self._root_mu / LIGHT_M_S**2 * s.sqrtA * s.e * sin_e
        return np.array([x, y, z]), s.a0 + (s.a1 + s.a2 * tc) * tc + relativity
