"""GPS's ionosphere model."""

import math

import numpy as np

from ...core.arrays import Floats
from ...core.timescales import DAY_S, GPST
from ...geometry.atmosphere import Ionosphere, Klobuchar, Sight
from .ephemeris import layout


class GpsKlobuchar(Klobuchar):
    carrier_hz = 1_575_420_000

    def quantised(self) -> Ionosphere:
        return type(self)(tuple(layout("LN_P18").rounded(self.values()).values()))

    def _pierce(self, sight: Sight) -> tuple[Floats, Floats, Floats]:
        latitude, longitude, azimuth, elevation = sight
        up = elevation / math.pi
        arc = 0.0137 / (up + 0.11) - 0.022
        north = np.clip(latitude / math.pi + arc * np.cos(azimuth), -0.416, 0.416)
        east = longitude / math.pi + arc * np.sin(azimuth) / np.cos(math.pi * north)
        geomagnetic = north + 0.064 * np.cos(math.pi * (east - 1.617))
        return geomagnetic, east * DAY_S / 2 + GPST.ahead_s, 1 + 16 * (0.53 - up) ** 3

    def _daylight(self, from_peak_s: Floats, period_s: Floats) -> Floats:
        # The specification cuts the series off at 1.57, a step of 2%; here it runs to its zero.
        square = np.minimum((math.tau * from_peak_s / period_s) ** 2, 6 - math.sqrt(12))
        return 1 - square / 2 + square**2 / 24
