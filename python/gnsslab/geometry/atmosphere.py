"""Ionospheric and tropospheric delay. Both are continuous, so neither breaks a carrier."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..core.timescales import DAY_S

BLEND_S = 300

_IONOSPHERE_BASE_M, _IONOSPHERE_DEPTH_M = 100e3, 350e3
_HORIZON_ROUNDING_RAD = 0.004


def blend_weight(since_s: Floats) -> Floats:
    """Rise from 0 to 1 over BLEND_S, with no step in rate or acceleration."""
    x: Floats = np.clip(since_s / BLEND_S, 0, 1)
    return x**3 * (10.0 - 15.0 * x + 6.0 * x**2)


class Sight(NamedTuple):
    """A line of sight from the antenna, in radians. The arrays broadcast."""

    latitude: Floats | float
    longitude: Floats | float
    azimuth: Floats
    elevation: Floats


@dataclass(frozen=True)
class Ionosphere(ABC):
    """A model that satellites broadcast, with its coefficients."""

    name: ClassVar[str]
    carrier_hz: ClassVar[int]  # at which the model gives its delay
    coefficient_names: ClassVar[tuple[str, ...]]
    coefficients: tuple[float, ...]

    def values(self) -> dict[str, float]:
        return dict(zip(self.coefficient_names, self.coefficients, strict=True))

    @abstractmethod
    def quantised(self) -> "Ionosphere":
        """Return it as a receiver reads it. Raises ValueError where no message can carry it."""

    def delay_m(self, sight: Sight, height_m: Floats | float, day: int, after_s: Floats) -> Floats:
        """Return the delay at `carrier_hz`, `after_s` after that day of BDT began."""
        # The models end at the horizon; from orbit, satellites cross it.
        above = np.logaddexp(0, sight.elevation / _HORIZON_ROUNDING_RAD) * _HORIZON_ROUNDING_RAD
        # The share of the electrons that lie overhead: all up to 100 km, half at 400 km.
        inside = np.maximum(height_m - _IONOSPHERE_BASE_M, 0) / _IONOSPHERE_DEPTH_M
        ground_m = self._ground_delay_m(sight._replace(elevation=above), day, after_s)
        return ground_m * np.exp(-(inside**2))

    @abstractmethod
    def _ground_delay_m(self, sight: Sight, day: int, after_s: Floats) -> Floats: ...


class Klobuchar(Ionosphere):
    """The eight-parameter model. Systems differ in its geometry and in the shape of its day."""

    name = "klobuchar"
    coefficient_names = tuple(f"{name}{n}" for name in ("alpha", "beta") for n in range(4))

    def _ground_delay_m(self, sight: Sight, day: int, after_s: Floats) -> Floats:
        semicircles, ahead_s, slant = self._pierce(sight)
        local_s = (after_s + ahead_s) % DAY_S
        amplitude = np.maximum(polyval(semicircles, self.coefficients[:4]), 0)
        period = np.maximum(polyval(semicircles, self.coefficients[4:]), 72_000)
        today, yesterday = (self._daylight(local_s + s - 50_400, period) for s in (0, DAY_S))
        # With a long period the model steps at local midnight: let the day before fade instead.
        shape = today + (yesterday - today) * (1 - blend_weight(local_s))
        return LIGHT_M_S * (5e-9 + amplitude * shape) * slant

    @abstractmethod
    def _pierce(self, sight: Sight) -> tuple[Floats, Floats, Floats]:
        """Return the model's latitude in semicircles, local time less BDT, and the slant factor."""

    @abstractmethod
    def _daylight(self, from_peak_s: Floats, period_s: Floats) -> Floats: ...


def saastamoinen_delay_m(
    latitude: Floats | float, height_m: Floats | float, elevation: Floats
) -> Floats:
    """Return the delay of a standard atmosphere at 70% humidity, which has faded by 44 km.

    Angles are in radians; the arrays broadcast.
    """
    height_m = np.clip(height_m, 0, 44_000)
    pressure_hpa = 1013.25 * (1 - 2.2557e-5 * height_m) ** 5.2568
    kelvin = np.maximum(288.16 - 6.5e-3 * height_m, 150)
    vapour_hpa = 0.7 * 6.108 * np.exp((17.15 * kelvin - 4684) / (kelvin - 38.45))
    gravity = 1 - 0.00266 * np.cos(2 * latitude) - 0.00028e-3 * height_m
    zenith_m = 0.0022768 * pressure_hpa / gravity + 0.002277 * (1255 / kelvin + 0.05) * vapour_hpa
    # 1 / sin(elevation), which receivers remove, levelling off below 3 degrees.
    return zenith_m / (np.sin(np.maximum(elevation, 0)) ** 8 + 0.03**8) ** 0.125
