"""From satellite to antenna: direction, range and the delays along the way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pymap3d
from numpy.typing import NDArray

from .atmosphere import BLEND_S, Klobuchar, blend_weight, saastamoinen_delay_m
from .constellation import Constellation, Span
from .ephemeris import EARTH_RAD_S, LIGHT_M_S, Ephemeris, Floats, Orbits, turn_about_z
from .timescales import DAY_S

MAX_BLENDED_STEP_M = 10.0


class Place(NamedTuple):
    latitude_deg: float
    longitude_deg: float
    height_m: float


class Outage(NamedTuple):
    """A change of set too large to blend, which silences a satellite for BLEND_S."""

    prn: int
    begin: int
    step_m: float


@dataclass(frozen=True)
class Paths:
    """Every array ends in [satellite, time]."""

    on_air: NDArray[np.bool_]
    direction: Floats  # east, north, up
    b1i_range_m: Floats  # with satellite clock and group delay, without atmosphere
    b1c_range_m: Floats
    b1i_ionosphere_m: Floats
    troposphere_m: Floats
    outages: list[Outage]


def azimuth_elevation(direction: Floats) -> tuple[Floats, Floats]:
    east, north, up = direction
    return np.arctan2(east, north) % math.tau, np.arctan2(up, np.hypot(east, north))


@dataclass(frozen=True)
class Sky:
    """What an antenna at a fixed place receives."""

    constellation: Constellation
    prns: tuple[int, ...]
    place: Place
    start_s: int  # a change of set up to this time is not blended: no receiver has the old one
    mask_deg: float
    keep_unhealthy: bool
    ionosphere: Klobuchar | None
    troposphere: bool

    def paths(self, whole_s: int, after_s: Floats) -> Paths:
        """Return the paths of signals that arrive `after_s` (rising) after BDT `whole_s`."""
        vacuum, usable, silenced = self._follow_sets(whole_s, after_s)
        azimuth, elevation = azimuth_elevation(vacuum[:3])
        on_air = usable & (elevation >= math.radians(self.mask_deg))
        outages = []
        for row, outage, during in silenced:
            if (on_air[row] & during).any():
                outages.append(outage)
            on_air[row] &= ~during

        latitude, longitude = (math.radians(angle) for angle in self.place[:2])
        ionosphere = troposphere = np.zeros_like(elevation)
        if self.ionosphere:
            day_s = whole_s % DAY_S + after_s
            ionosphere = self.ionosphere.delay_m(
                latitude, longitude, self.place.height_m, azimuth, elevation, day_s
            )
        if self.troposphere:
            troposphere = saastamoinen_delay_m(latitude, self.place.height_m, elevation)
        return Paths(on_air, vacuum[:3], vacuum[3], vacuum[4], ionosphere, troposphere, outages)

    def _follow_sets(
        self, whole_s: int, after_s: Floats
    ) -> tuple[Floats, NDArray[np.bool_], list[tuple[int, Outage, NDArray[np.bool_]]]]:
        """Join each satellite's sets into one path, blending where one follows another."""
        begin = max(whole_s + math.floor(after_s[0]) - BLEND_S, self.start_s)
        end = whole_s + math.ceil(after_s[-1])
        rows = [
            (row, span)
            for row, prn in enumerate(self.prns)
            for span in self.constellation.spans(prn, begin, end)
        ]
        vacuum = np.zeros((5, len(self.prns), len(after_s)))
        usable = np.zeros(vacuum.shape[1:], bool)
        silenced: list[tuple[int, Outage, NDArray[np.bool_]]] = []
        if not rows:
            return vacuum, usable, silenced

        by_set = self._vacuum([span.ephemeris for _, span in rows], whole_s, after_s)
        for index, (row, span) in enumerate(rows):
            since_s = (whole_s - span.begin) + after_s
            sent = (since_s >= 0) & (since_s < span.end - span.begin)
            path = by_set[:, index]
            before_row, before = rows[index - 1]
            changing = sent & (since_s < BLEND_S)
            if before_row == row and before.end == span.begin and changing.any():
                step_m = self._step_m(before, span)
                if abs(step_m) > MAX_BLENDED_STEP_M:
                    silenced.append((row, Outage(self.prns[row], span.begin, step_m), changing))
                else:
                    path = path + (1 - blend_weight(since_s)) * (by_set[:, index - 1] - path)
            np.copyto(vacuum[:, row], path, where=sent)
            usable[row] |= sent & (self.keep_unhealthy or not span.ephemeris.SatH1)
        return vacuum, usable, silenced

    def _step_m(self, old: Span, new: Span) -> float:
        ranges = self._vacuum([old.ephemeris, new.ephemeris], new.begin, np.zeros(1))[3, :, 0]
        return float(ranges[1] - ranges[0])

    def _vacuum(self, sets: Sequence[Ephemeris], whole_s: int, after_s: Floats) -> Floats:
        """Return east, north, up, B1I range and B1C range, each as [set, time]."""
        orbits = Orbits(sets)
        antenna = np.array(pymap3d.geodetic2ecef(*self.place))[:, None, None]
        flight_s = np.full((len(sets), len(after_s)), 0.1)
        for _ in range(3):  # each pass gains five digits
            (x, y, z), clock_s = orbits.states(whole_s, after_s - flight_s)
            sight = np.array([*turn_about_z(x, y, EARTH_RAD_S * flight_s), z]) - antenna
            range_m = np.sqrt((sight**2).sum(axis=0))
            flight_s = range_m / LIGHT_M_S
        x, y, z = sight / range_m
        direction = pymap3d.ecef2enuv(x, y, z, self.place.latitude_deg, self.place.longitude_deg)
        delays = (orbits.sets.TGD1, orbits.sets.TGDB1Cp)
        return np.array([*direction, *(range_m - LIGHT_M_S * (clock_s - tgd) for tgd in delays)])
