"""BeiDou's two ionosphere models: the eight-parameter one of D1 and D2, and BDGIM."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import lpmv

from ...core.arrays import Floats
from ...core.tables import read_table
from ...core.timescales import DAY_S, HOUR_S
from ...geometry.atmosphere import Ionosphere, Klobuchar, Sight, blend_weight
from .ephemeris import layout

_BDT_EPOCH_MJD = 53736
_POLE_LATITUDE, _POLE_LONGITUDE = math.radians(80.27), math.radians(-72.58)
_BROADCAST_HARMONICS = [(n, m) for n in range(3) for m in (0, 1, -1, 2, -2)[: 2 * n + 1]]
_STEP_S = 2 * HOUR_S


class BeidouKlobuchar(Klobuchar):
    carrier_hz = 1_561_098_000

    def quantised(self) -> Ionosphere:
        return type(self)(tuple(layout("D1_SF1").rounded(self.values()).values()))

    def _pierce(self, sight: Sight) -> tuple[Floats, Floats, Floats]:
        latitude, longitude, azimuth, elevation = sight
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


class Bdgim(Ionosphere):
    """Spherical harmonics of the electron content: nine broadcast, and 17 predicted by a table."""

    name = "bdgim"
    carrier_hz = 1_575_420_000
    coefficient_names = tuple(f"ion{n}" for n in range(1, 10))

    def quantised(self) -> Ionosphere:
        return type(self)(tuple(layout("C1_P1").rounded(self.values()).values()))

    def _ground_delay_m(self, sight: Sight, day: int, after_s: Floats) -> Floats:
        # The prediction steps every two hours, by about a carrier cycle: blend over each step.
        steps, since_s = np.divmod(after_s, _STEP_S)
        weights = _predicted(day, steps)
        weights += (_predicted(day, steps - 1) - weights) * (1 - blend_weight(since_s))
        return np.maximum(self._delay_m(sight, after_s, weights), 0)

    def specified_delay_m(self, sight: Sight, day: int, after_s: Floats) -> Floats:
        """Return what a receiver works out, which has steps and may be negative."""
        return self._delay_m(sight, after_s, _predicted(day, after_s // _STEP_S))

    def _delay_m(self, sight: Sight, after_s: Floats, predicted: Floats) -> Floats:
        shell = 6378 / (6378 + 400) * np.cos(sight.elevation)
        sine, longitude = _sun_fixed(sight, np.arcsin(shell), after_s)
        harmonics = _BROADCAST_HARMONICS + _prediction()[0]
        content = 0 * sine
        for (n, m), weight in zip(harmonics, [*self.coefficients, *predicted], strict=True):
            q = abs(m)
            norm = math.sqrt((2 - (q == 0)) * (2 * n + 1) / math.perm(n + q, 2 * q)) * (-1) ** q
            wave = np.sin(q * longitude) if m < 0 else np.cos(q * longitude)
            content = content + weight * norm * lpmv(q, n, sine) * wave
        return content * (40.28e16 / self.carrier_hz**2) / np.sqrt(1 - shell**2)


def _sun_fixed(sight: Sight, zenith: Floats, after_s: Floats) -> tuple[Floats, Floats]:
    """Return the sine of the pierce point's magnetic latitude, and its longitude from the Sun."""
    latitude, longitude, azimuth, elevation = sight
    arc = math.pi / 2 - elevation - zenith
    north = np.sin(latitude) * np.cos(arc) + np.cos(latitude) * np.sin(arc) * np.cos(azimuth)
    across = np.sin(arc) * np.sin(azimuth) * np.cos(latitude)
    east = longitude + np.arctan2(across, np.cos(arc) - np.sin(latitude) * north) - _POLE_LONGITUDE
    pole_sin, pole_cos = math.sin(_POLE_LATITUDE), math.cos(_POLE_LATITUDE)
    level = np.sqrt(np.maximum(1 - north**2, 0)) * pole_cos
    sine = np.clip(pole_sin * north + level * np.cos(east), -1, 1)
    magnetic = np.arctan2(level * np.sin(east), pole_sin * sine - north)
    sun = math.pi * (1 - 2 * after_s / DAY_S) - _POLE_LONGITUDE
    return sine, magnetic - np.arctan2(np.sin(sun), pole_sin * np.cos(sun))


@cache
def _prediction() -> tuple[list[tuple[int, int]], Floats, Floats]:
    """Return the predicted harmonics, their Fourier terms in time, and the periods in days."""
    table = np.array([list(row.values()) for row in read_table(__file__, "bdgim_predicted")], float)
    periods = [list(row.values())[-1] for row in read_table(__file__, "bdgim_periods")]
    return [(int(n), int(m)) for n, m in table[:, 1:3]], table[:, 3:], np.array(periods, float)


def _predicted(day: int, steps: NDArray[Any]) -> Floats:
    """Return [harmonic, time] for two-hour steps counted from a day's start."""
    _, terms, periods = _prediction()
    angles = math.tau * (_BDT_EPOCH_MJD + day + (2 * steps + 1) / 24) / periods[:, None]
    return terms[:, :1] + terms[:, 1::2] @ np.cos(angles) + terms[:, 2::2] @ np.sin(angles)
