"""Ionospheric and tropospheric delay. Both are continuous, so neither breaks a carrier."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval

from .ephemeris import LIGHT_M_S, Floats
from .timescales import DAY_S

BLEND_S = 300


def blend_weight(since_s: Floats) -> Floats:
    """Rise from 0 to 1 over BLEND_S, with no step in rate or acceleration."""
    x: Floats = np.clip(since_s / BLEND_S, 0, 1)
    return x**3 * (10.0 - 15.0 * x + 6.0 * x**2)


@dataclass(frozen=True)
class Klobuchar:
    """BeiDou's eight-parameter ionosphere, as D1 and D2 send it."""

    alpha: tuple[float, ...]
    beta: tuple[float, ...]

    def b1i_delay_m(
        self,
        latitude: float,
        longitude: float,
        azimuth: Floats,
        elevation: Floats,
        seconds_of_day: Floats,
    ) -> Floats:
        """Angles are in radians."""
        elevation = np.maximum(elevation, 0)
        shell = 6378 / (6378 + 375) * np.cos(elevation)
        arc = math.pi / 2 - elevation - np.arcsin(shell)
        pierce_latitude = np.arcsin(
            math.sin(latitude) * np.cos(arc) + math.cos(latitude) * np.sin(arc) * np.cos(azimuth)
        )
        east = np.clip(np.sin(arc) * np.sin(azimuth) / np.cos(pierce_latitude), -1, 1)
        local_s = (seconds_of_day + (longitude + np.arcsin(east)) * DAY_S / math.tau) % DAY_S

        semicircles = np.abs(pierce_latitude) / math.pi
        amplitude = np.maximum(polyval(semicircles, self.alpha), 0)
        period = np.clip(polyval(semicircles, self.beta), 72_000, 172_800)

        def daylight(time_s: Floats) -> Floats:
            return np.cos(np.minimum(math.tau * np.abs(time_s - 50_400) / period, math.pi / 2))

        # With a long period the model steps at local midnight: let the day before fade instead.
        shape = daylight(local_s) + daylight(local_s + DAY_S) * (1 - blend_weight(local_s))
        return LIGHT_M_S * (5e-9 + amplitude * shape) / np.sqrt(1 - shell**2)


def saastamoinen_delay_m(latitude: float, height_m: float, elevation: Floats) -> Floats:
    """Return the delay of a standard atmosphere at 70% humidity. Angles are in radians."""
    height_m = min(max(height_m, 0), 44_000)
    pressure_hpa = 1013.25 * (1 - 2.2557e-5 * height_m) ** 5.2568
    kelvin = max(288.16 - 6.5e-3 * height_m, 150)
    vapour_hpa = 0.7 * 6.108 * math.exp((17.15 * kelvin - 4684) / (kelvin - 38.45))
    gravity = 1 - 0.00266 * math.cos(2 * latitude) - 0.00028e-3 * height_m
    zenith_m = 0.0022768 * pressure_hpa / gravity + 0.002277 * (1255 / kelvin + 0.05) * vapour_hpa
    # 1 / sin(elevation), which receivers remove, levelling off below 3 degrees.
    return zenith_m / (np.sin(np.maximum(elevation, 0)) ** 8 + 0.03**8) ** 0.125
