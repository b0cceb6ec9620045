"""From satellite to antenna: direction, range and the delays along the way."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pymap3d
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..core.timescales import DAY_S
from .atmosphere import BLEND_S, Ionosphere, Sight, blend_weight, saastamoinen_delay_m
from .constellation import Constellation, Span
from .ephemeris import Ephemeris, Orbits
from .light_time import length, lines_of_sight
from .motion import Motion

MAX_BLENDED_STEP_M = 10.0
GROUND_MASK_DEG = 5.0
SPACE_M = 100_000
_EARTH_M = 6_350_000
# Bounds on how fast a satellite rises, and on what a round Earth and no light time get wrong.
_RISING_RAD_S, _ROUGH_RAD = 5e-4, 0.01
# The ellipsoid's axes, with the air that no ray gets through unbent.
_OPAQUE_AXES_M = np.array([6_378_137, 6_378_137, 6_356_752]) + 50_000.0
_PATH_ARRAYS = ("on_air", "direction", "range_m", "ionosphere_m", "troposphere_m")

Spans = list[tuple[int, Span]]  # each with its PRN, in order


class Outage(NamedTuple):
    """A change of ephemeris too large to blend, which silences a satellite for BLEND_S."""

    satellite: str
    begin: int
    step_m: float


class Carrier(NamedTuple):
    """What delays one signal differently from its satellite's others."""

    frequency_hz: int
    group_delay_s: Callable[[Ephemeris], float]
    ionosphere: Ionosphere | None


class Transmitter(NamedTuple):
    satellite: str
    prn: int
    carrier: Carrier


@dataclass(frozen=True)
class Paths:
    """Every array ends in [link, time]."""

    on_air: NDArray[np.bool_]
    direction: Floats  # east, north, up
    range_m: Floats  # with satellite clock and group delay, without atmosphere
    ionosphere_m: Floats
    troposphere_m: Floats
    outages: list[Outage]

    def of(self, links: NDArray[np.intp]) -> "Paths":
        arrays = {name: getattr(self, name)[..., links, :] for name in _PATH_ARRAYS}
        return Paths(**arrays, outages=self.outages)

    @staticmethod
    def joined(parts: Sequence["Paths"]) -> "Paths":
        arrays = {
            name: np.concatenate([getattr(p, name) for p in parts], -2) for name in _PATH_ARRAYS
        }
        return Paths(**arrays, outages=[outage for part in parts for outage in part.outages])


def azimuth_elevation(direction: Floats) -> tuple[Floats, Floats]:
    east, north, up = direction
    return np.arctan2(east, north) % math.tau, np.arctan2(up, np.hypot(east, north))


@dataclass(frozen=True)
class Sky:
    """What an antenna receives from one system."""

    constellation: Constellation
    links: Sequence[Transmitter]
    start: Fraction  # a new ephemeris up to this time is not blended: no receiver has the old one
    mask_deg: float | None
    kept_if_unhealthy: Collection[int]  # PRNs
    troposphere: bool

    @cached_property
    def prns(self) -> list[int]:
        return sorted({link.prn for link in self.links})

    @cached_property
    def _carriers(self) -> list[Carrier]:
        return list(dict.fromkeys(link.carrier for link in self.links))

    def paths(self, motion: Motion, whole_s: int, after_s: Floats) -> Paths:
        """Return the paths of signals that arrive `after_s` (rising) after BDT `whole_s`."""
        antenna = self._antenna(motion, whole_s, after_s)
        return self._paths(motion, antenna, self._spans(whole_s, after_s), whole_s, after_s)

    def paths_near_view(
        self, motion: Motion, whole_s: int, after_s: Floats
    ) -> tuple[list[int], Paths]:
        """Like `paths`, less most of the links that stay out of view. Also say which are left."""
        antenna, spans = self._antenna(motion, whole_s, after_s), self._spans(whole_s, after_s)
        prns = self._near_view(antenna, spans, whole_s, after_s) or {*self.prns}
        kept = [n for n, link in enumerate(self.links) if link.prn in prns]
        fewer = replace(self, links=[self.links[n] for n in kept])
        spans = [one for one in spans if one[0] in prns]
        return kept, fewer._paths(motion, antenna, spans, whole_s, after_s)

    def _near_view(self, antenna: Floats, spans: Spans, whole_s: int, after_s: Floats) -> set[int]:
        first, radius_m = antenna[:, :1], length(antenna)
        if not spans or radius_m.max() > _EARTH_M + SPACE_M:
            return {*self.prns}
        orbits = Orbits.of(tuple(span.ephemeris for _, span in spans))
        sight = orbits.states(whole_s, after_s[:1])[0][..., 0] - first
        elevation = np.arcsin(np.clip(first[:, 0] @ sight / (radius_m[0] * length(sight)), -1, 1))
        travel_rad = 2 * length(antenna - first).max() / _EARTH_M
        elevation += _ROUGH_RAD + _RISING_RAD_S * (after_s[-1] - after_s[0]) + travel_rad
        lowest = math.radians(GROUND_MASK_DEG if self.mask_deg is None else self.mask_deg)
        return {prn for (prn, _), is_up in zip(spans, elevation > lowest, strict=True) if is_up}

    def _spans(self, whole_s: int, after_s: Floats) -> Spans:
        begin = max(whole_s + math.floor(after_s[0]) - BLEND_S, math.floor(self.start))
        end = max(whole_s + math.ceil(after_s[-1]), begin)
        return [
            (prn, one) for prn in self.prns for one in self.constellation.spans(prn, begin, end)
        ]

    def _paths(
        self, motion: Motion, antenna: Floats, spans: Spans, whole_s: int, after_s: Floats
    ) -> Paths:
        latitude, longitude, height_m = pymap3d.ecef2geodetic(*antenna, deg=False)
        vacuum, usable, silenced = self._follow_ephemerides(
            motion, antenna, spans, whole_s, after_s
        )
        direction = np.array(pymap3d.ecef2enuv(*vacuum[:3], latitude, longitude, deg=False))
        azimuth, elevation = azimuth_elevation(direction)
        on_air = usable & self._in_view(antenna, height_m, vacuum[:3], elevation)
        outages = []
        for row, outage, during in silenced:
            if (on_air[row] & during).any():
                outages.append(outage)
            on_air[row] &= ~during

        rows = [self.prns.index(link.prn) for link in self.links]
        ionosphere, troposphere = np.zeros((2, len(rows), len(after_s)))
        sight, (day, day_s) = Sight(latitude, longitude, azimuth, elevation), divmod(whole_s, DAY_S)
        models = {carrier.ionosphere for carrier in self._carriers if carrier.ionosphere}
        delays_m = {one: one.delay_m(sight, height_m, day, day_s + after_s) for one in models}
        for index, (row, link) in enumerate(zip(rows, self.links, strict=True)):
            if model := link.carrier.ionosphere:
                scale = (model.carrier_hz / link.carrier.frequency_hz) ** 2
                ionosphere[index] = delays_m[model][row] * scale
        if self.troposphere:
            troposphere = saastamoinen_delay_m(latitude, height_m, elevation)[rows]
        range_m = vacuum[[3 + self._carriers.index(link.carrier) for link in self.links], rows]
        return Paths(on_air[rows], direction[:, rows], range_m, ionosphere, troposphere, outages)

    def would_be_in_view(
        self, motion: Motion, ephemerides: Sequence[Ephemeris], whole_s: int, after_s: Floats
    ) -> NDArray[np.bool_]:
        """Return [ephemeris, time], whether or not they are valid then."""
        antenna = self._antenna(motion, whole_s, after_s)
        latitude, longitude, height_m = pymap3d.ecef2geodetic(*antenna, deg=False)
        sight = self._vacuum(ephemerides, antenna, whole_s, after_s)[:3]
        direction = np.array(pymap3d.ecef2enuv(*sight, latitude, longitude, deg=False))
        return self._in_view(antenna, height_m, sight, azimuth_elevation(direction)[1])

    def _antenna(self, motion: Motion, whole_s: int, after_s: Floats) -> Floats:
        return motion.ecef(float(whole_s - self.start) + after_s)

    def _in_view(
        self, antenna: Floats, height_m: Floats, sight: Floats, elevation: Floats
    ) -> NDArray[np.bool_]:
        """On the ground the mask decides. In space the Earth hides too, and no mask is needed."""
        in_space = height_m > SPACE_M
        usual_deg = np.where(in_space, -90, GROUND_MASK_DEG)
        above = elevation >= np.radians(usual_deg if self.mask_deg is None else self.mask_deg)
        if not np.any(in_space):
            return above
        # Scaled so that the Earth is the unit sphere.
        here, way = (vector / _OPAQUE_AXES_M[:, None, None] for vector in (antenna[:, None], sight))
        along = (here * way).sum(axis=0)
        hits = (along < 0) & (along**2 > (way**2).sum(axis=0) * ((here**2).sum(axis=0) - 1))
        return above & ~(hits & in_space)

    def _follow_ephemerides(
        self, motion: Motion, antenna: Floats, spans: Spans, whole_s: int, after_s: Floats
    ) -> tuple[Floats, NDArray[np.bool_], list[tuple[int, Outage, NDArray[np.bool_]]]]:
        """Join each satellite's ephemerides into one path, blending where one follows another."""
        first_s = math.floor(self.start)
        rows = [(self.prns.index(prn), span) for prn, span in spans]
        vacuum = np.zeros((3 + len(self._carriers), len(self.prns), len(after_s)))
        usable = np.zeros(vacuum.shape[1:], bool)
        silenced: list[tuple[int, Outage, NDArray[np.bool_]]] = []
        if not rows:
            return vacuum, usable, silenced

        by_span = self._vacuum([span.ephemeris for _, span in rows], antenna, whole_s, after_s)
        for index, (row, span) in enumerate(rows):
            since_s = (whole_s - span.begin) + after_s
            # A receiver whose clock is ahead begins a little before `start`.
            sent = ((since_s >= 0) | (span.begin <= first_s)) & (since_s < span.end - span.begin)
            path = by_span[:, index]
            before_row, before = rows[index - 1]
            changing = sent & (since_s < BLEND_S)
            if before_row == row and before.end == span.begin and changing.any():
                step_m = self._step_m(motion, before, span)
                if abs(step_m) > MAX_BLENDED_STEP_M:
                    name = next(one.satellite for one in self.links if one.prn == self.prns[row])
                    silenced.append((row, Outage(name, span.begin, step_m), changing))
                else:
                    path = path + (1 - blend_weight(since_s)) * (by_span[:, index - 1] - path)
            np.copyto(vacuum[:, row], path, where=sent)
            usable[row] |= sent & (
                self.prns[row] in self.kept_if_unhealthy or not span.ephemeris.health
            )
        return vacuum, usable, silenced

    def _step_m(self, motion: Motion, old: Span, new: Span) -> float:
        moment = (new.begin, np.zeros(1))
        ranges = self._vacuum(
            [old.ephemeris, new.ephemeris], self._antenna(motion, *moment), *moment
        )[3]
        return float(ranges[1, 0] - ranges[0, 0])

    def _vacuum(
        self, ephemerides: Sequence[Ephemeris], antenna: Floats, whole_s: int, after_s: Floats
    ) -> Floats:
        """Return the Earth-fixed direction, then each signal's range, all as [ephemeris, time]."""
        sight, clock_s = lines_of_sight(Orbits.of(tuple(ephemerides)), antenna, whole_s, after_s)
        range_m = length(sight)
        delays_s = np.array(
            [[[carrier.group_delay_s(one)] for one in ephemerides] for carrier in self._carriers]
        )
        return np.concatenate([sight / range_m, range_m - LIGHT_M_S * (clock_s - delays_s)])
