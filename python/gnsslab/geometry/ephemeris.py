"""A broadcast data set, and the satellite's position and clock from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from types import SimpleNamespace

import numpy as np

from ..core.arrays import Floats
from ..core.constants import EARTH_MU, EARTH_RAD_S, LIGHT_M_S
from ..core.timescales import SYSTEM_OFFSET_S, WEEK_S

GEO_TILT_RAD = math.radians(5)
MEO_AXIS_M = 27_906_100.0
SYNCHRONOUS_AXIS_M = 42_162_200.0
GPS_AXIS_M = 26_559_710.0

# Each system fits its orbits with its own gravitational constant and rate of the Earth's turn.
_MU = {"C": EARTH_MU, "G": 3.986005e14}
_TURN_RAD_S = {"C": EARTH_RAD_S, "G": 7.2921151467e-5}


def is_geo(prn: int) -> bool:
    """Tell whether a BeiDou PRN is geostationary."""
    return prn <= 5 or prn >= 59


@dataclass(frozen=True)
class Ephemeris:
    """One D1, D2 or LNAV set, under BeiDou's names, in radians, metres and seconds.

    `toe` and `toc` are BDT seconds since 2006 in either system, so that no week has to be guessed.
    GPS keeps its TGD in TGD1, its six health bits in SatH1, and IODE and IODC in AODE and AODC.
    """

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
    TGD1: float = 0.0
    TGD2: float = 0.0
    TGDB1Cp: float = 0.0
    SatH1: int = 0
    URAI: int = 0
    AODE: int = 1
    AODC: int = 1
    system: str = "C"

    @property
    def is_geo(self) -> bool:
        return self.system == "C" and is_geo(self.prn)

    @property
    def is_meo(self) -> bool:
        return self.sqrtA**2 < (MEO_AXIS_M + SYNCHRONOUS_AXIS_M) / 2

    @property
    def reference_axis_m(self) -> float:
        if self.system == "G":
            return GPS_AXIS_M
        return MEO_AXIS_M if self.is_meo else SYNCHRONOUS_AXIS_M

    def group_delay_s(self, signal_name: str) -> float:
        return self.TGDB1Cp if signal_name in ("B1C", "B1A") else self.TGD1

    def week_and_second(self, bdt_s: int) -> tuple[int, int]:
        """Return a time as this satellite's system counts it."""
        return divmod(bdt_s + SYSTEM_OFFSET_S[self.system], WEEK_S)

    def moved_to(self, epoch: int) -> "Ephemeris":
        """Return the same clock and, but for a GEO's tilted frame, orbit at another epoch."""
        orbit_s, clock_s = epoch - self.toe, epoch - self.toc
        weeks = self.week_and_second(epoch)[0] - self.week_and_second(self.toe)[0]
        node = self.Omega0 + self.OmegaDot * orbit_s - _TURN_RAD_S[self.system] * WEEK_S * weeks
        mean_motion = math.sqrt(_MU[self.system]) / self.sqrtA**3 + self.dn
        return replace(
            self,
            toe=epoch,
            toc=epoch,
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
    """Many sets evaluated together, one to a row."""

    def __init__(self, sets: Sequence[Ephemeris]) -> None:
        columns = {f.name: [[getattr(one, f.name)] for one in sets] for f in fields(Ephemeris)}
        self.sets = SimpleNamespace(**{name: np.array(rows) for name, rows in columns.items()})
        self._geo = np.array([[one.is_geo] for one in sets])
        self._root_mu = np.sqrt([[_MU[one.system]] for one in sets])
        self._turn_rad_s = np.array([[_TURN_RAD_S[one.system]] for one in sets])
        self._toe_of_week = np.array([[one.week_and_second(one.toe)[1]] for one in sets])

    def states(self, whole_s: int, after_s: Floats) -> tuple[Floats, Floats]:
        """Return Earth-fixed positions [xyz, set, time] and clock offsets, relativity included."""
        s = self.sets
        tk = (whole_s - s.toe) + after_s
        mean_anomaly = s.M0 + (self._root_mu / s.sqrtA**3 + s.dn) * tk
        anomaly = mean_anomaly + s.e * np.sin(mean_anomaly)
        for _ in range(3):  # Newton's method, exact to rounding for e below 0.1
            excess = anomaly - s.e * np.sin(anomaly) - mean_anomaly
            anomaly = anomaly - excess / (1 - s.e * np.cos(anomaly))
        sin_e, cos_e = np.sin(anomaly), np.cos(anomaly)

        latitude = np.arctan2(np.sqrt(1 - s.e**2) * sin_e, cos_e - s.e) + s.omega
        sin_2, cos_2 = np.sin(2 * latitude), np.cos(2 * latitude)
        latitude += s.Cus * sin_2 + s.Cuc * cos_2
        radius = s.sqrtA**2 * (1 - s.e * cos_e) + s.Crs * sin_2 + s.Crc * cos_2
        inclination = s.i0 + s.IDOT * tk + s.Cis * sin_2 + s.Cic * cos_2
        node = s.Omega0 + s.OmegaDot * tk - self._turn_rad_s * self._toe_of_week

        along, across = radius * np.cos(latitude), radius * np.sin(latitude)
        x, y = turn_about_z(along, across * np.cos(inclination), -node)
        y, z = turn_about_z(y, across * np.sin(inclination), -GEO_TILT_RAD * self._geo)
        x, y = turn_about_z(x, y, self._turn_rad_s * tk)

        tc = (whole_s - s.toc) + after_s
        relativity = -2 * self._root_mu / LIGHT_M_S**2 * s.sqrtA * s.e * sin_e
        return np.array([x, y, z]), s.a0 + (s.a1 + s.a2 * tc) * tc + relativity
