"""Ionospheric and tropospheric delay. Both are continuous, so neither breaks a carrier."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.polynomial.polynomial import polyval

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..core.timescales import DAY_S, GPST_MINUS_BDT_S
from ..signals.catalogue import B1I, L1CA

BLEND_S = 300

_IONOSPHERE_BASE_M, _IONOSPHERE_DEPTH_M = 100e3, 350e3
_HORIZON_ROUNDING_RAD = 0.004


def blend_weight(since_s: Floats) -> Floats:
    """Rise from 0 to 1 over BLEND_S, with no step in rate or acceleration."""
    x: Floats = np.clip(since_s / BLEND_S, 0, 1)
    return x**3 * (10.0 - 15.0 * x + 6.0 * x**2)


@dataclass(frozen=True)
class Klobuchar:
    """BeiDou's eight-parameter ionosphere, as D1 and D2 send it."""

    carrier_hz: ClassVar[int] = B1I.carrier_hz
    alpha: tuple[float, ...]
    beta: tuple[float, ...]

    def delay_m(
        self,
        latitude: Floats | float,
        longitude: Floats | float,
        height_m: Floats | float,
        azimuth: Floats,
        elevation: Floats,
        bdt_seconds_of_day: Floats,
    ) -> Floats:
        """Return the delay at `carrier_hz`. Angles are in radians; the arrays broadcast."""
        # The models end at the horizon; from orbit, satellites cross it.
        elevation = np.logaddexp(0, elevation / _HORIZON_ROUNDING_RAD) * _HORIZON_ROUNDING_RAD
        semicircles, ahead_s, slant = self._pierce(latitude, longitude, azimuth, elevation)
        local_s = (bdt_seconds_of_day + ahead_s) % DAY_S
        amplitude = np.maximum(polyval(semicircles, self.alpha), 0)
        period = np.maximum(polyval(semicircles, self.beta), 72_000)
        today, yesterday = (self._daylight(local_s + s - 50_400, period) for s in (0, DAY_S))
        # With a long period the model steps at local midnight: let the day before fade instead.
        shape = today + (yesterday - today) * (1 - blend_weight(local_s))
        # The share of the electrons that lie overhead: all up to 100 km, half at 400 km.
        inside = np.maximum(height_m - _IONOSPHERE_BASE_M, 0) / _IONOSPHERE_DEPTH_M
        return LIGHT_M_S * (5e-9 + amplitude * shape) * slant * np.exp(-(inside**2))

    def _pierce(
        self,
        latitude: Floats | float,
        longitude: Floats | float,
        azimuth: Floats,
        elevation: Floats,
    ) -> tuple[Floats, Floats, Floats]:
        """Return the model's latitude in semicircles, local time less BDT, and the slant factor."""
        shell = 6378 / (6378 + 375) * np.cos(elevation)
        arc = math.pi / 2 - elevation - np.arcsin(shell)
        sine = np.sin(latitude) * np.cos(arc) + np.cos(latitude) * np.sin(arc) * np.cos(azimuth)
        pierce_latitude = np.arcsin(np.clip(sine, -1, 1))
        east = np.clip(np.sin(arc) * np.sin(azimuth) / np.cos(pierce_latitude), -1, 1)
        ahead_s = (longitude + np.arcsin(east)) * DAY_S / math.tau
        return np.abs(pierce_latitude) / math.pi, ahead_s, 1 / np.sqrt(1 - shell**2)

    def _daylight(self, from_peak_s: Floats, period_s: Floats) -> Floats:
        angle = math.tau * np.abs(from_peak_s) / np.minimum(period_s, 172_800)
        return np.cos(np.minimum(angle, math.pi / 2))


@dataclass(frozen=True)
class GpsKlobuchar(Klobuchar):
    """GPS's ionosphere, as LNAV sends it."""

    carrier_hz: ClassVar[int] = L1CA.carrier_hz

    def _pierce(
        self,
        latitude: Floats | float,
        longitude: Floats | float,
        azimuth: Floats,
        elevation: Floats,
    ) -> tuple[Floats, Floats, Floats]:
        up = elevation / math.pi
        arc = 0.0137 / (up + 0.11) - 0.022
        north = np.clip(latitude / math.pi + arc * np.cos(azimuth), -0.416, 0.416)
        east = longitude / math.pi + arc * np.sin(azimuth) / np.cos(math.pi * north)
        geomagnetic = north + 0.064 * np.cos(math.pi * (east - 1.617))
        return geomagnetic, east * DAY_S / 2 + GPST_MINUS_BDT_S, 1 + 16 * (0.53 - up) ** 3

    def _daylight(self, from_peak_s: Floats, period_s: Floats) -> Floats:
        # The specification cuts the series off at 1.57, a step of 2%; here it runs to its zero.
        square = np.minimum((math.tau * from_peak_s / period_s) ** 2, 6 - math.sqrt(12))
        return 1 - square / 2 + square**2 / 24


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
