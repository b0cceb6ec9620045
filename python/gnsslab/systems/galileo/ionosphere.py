"""NTCM-G, the closed-form one of Galileo's two ionosphere models."""

import math

import numpy as np

from ...core.arrays import Floats
from ...core.timescales import DAY_S, HOUR_S, calendar_time
from ...geometry.atmosphere import Ionosphere, Sight, blend_weight
from .ephemeris import layout

_POLE_LATITUDE, _POLE_LONGITUDE = math.radians(79.74), math.radians(-71.78)


class Ntcm(Ionosphere):
    name = "ntcm"
    carrier_hz = 1_575_420_000
    coefficient_names = ("ai0", "ai1", "ai2")

    def quantised(self) -> Ionosphere:
        return type(self)(tuple(layout("IN_W5").rounded(self.values()).values()))

    def _ground_delay_m(self, sight: Sight, day: int, after_s: Floats) -> Floats:
        # The model steps with the day of the year: blend over each midnight.
        days, day_s = np.divmod(after_s, DAY_S)
        today, yesterday = (
            self.slant_tecu(sight, _day_of_year(day + days.astype(int) - back), day_s / HOUR_S)
            for back in (0, 1)
        )
        tecu = today + (yesterday - today) * (1 - blend_weight(day_s))
        return tecu * (40.3e16 / self.carrier_hz**2)

    def slant_tecu(self, sight: Sight, day: Floats, hours: Floats) -> Floats:
        """Return the electron content that a receiver works out, on that day of the year."""
        latitude, longitude, azimuth, elevation = sight
        shell = 6371 / 6821
        arc = math.pi / 2 - elevation - np.arcsin(shell * np.cos(elevation))
        sine = np.sin(latitude) * np.cos(arc) + np.cos(latitude) * np.sin(arc) * np.cos(azimuth)
        north = np.arcsin(np.clip(sine, -1, 1))
        east = longitude + np.arcsin(np.clip(np.sin(arc) * np.sin(azimuth) / np.cos(north), -1, 1))
        across = np.cos(north) * math.cos(_POLE_LATITUDE) * np.cos(east - _POLE_LONGITUDE)
        magnetic = np.arcsin(np.clip(sine * math.sin(_POLE_LATITUDE) + across, -1, 1))

        local = math.tau * hours / 24 + east
        daily = (
            0.92519 * np.cos(local - math.tau * 14 / 24)
            + 0.16951 * np.cos(2 * local)
            + 0.00443 * np.sin(2 * local)
            + 0.06626 * np.cos(3 * local)
            + 0.00899 * np.sin(3 * local)
        )
        declination = math.radians(23.44) * np.sin(np.radians(0.9856 * (day - 80.7)))
        noon = np.cos(north - declination)
        sun = noon + 0.4 + (noon - 2 / math.pi * north * np.sin(declination)) * daily
        year = math.tau / 365.25
        season = 1 + 0.21289 * np.cos(year * (day - 18)) - 0.15414 * np.cos(2 * year * (day - 6))
        field, degrees = 1 - 0.38439 * np.cos(magnetic), np.degrees(magnetic)
        crests = 1 + 1.14023 * np.exp(-((degrees - 16) ** 2) / 288)
        crests += 1.20556 * np.exp(-((degrees + 10) ** 2) / 338)
        a0, a1, a2 = self.coefficients
        flux = math.sqrt(a0**2 + 1633.33 * a1**2 + 4_802_000 * a2**2 + 3266.67 * a0 * a2)
        slant = (1 - (shell * np.sin(0.9782 * (math.pi / 2 - elevation))) ** 2) ** -0.5
        return sun * season * field * crests * (1.41808 + 0.13985 * flux) * slant


def _day_of_year(days: np.ndarray) -> Floats:
    known = {day: calendar_time(day * DAY_S).timetuple().tm_yday for day in set(days.tolist())}
    return np.array([known[day] for day in days.tolist()], float)
