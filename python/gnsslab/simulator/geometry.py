"""The direct paths over the samples of one render plan, as a cubic for each link and segment."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..compute._render import TILE_SAMPLES
from ..core.arrays import Flags, Floats
from ..geometry.live_antenna import Live
from ..geometry.motion import Motion
from ..geometry.propagation import Paths, azimuth_elevation
from .scenario import Scenario

SEGMENT_S = 0.1
LIVE_PLAN_SEGMENTS, PLAN_SEGMENTS, LONG_PLAN_SEGMENTS = 10, 60, 300


def segment_samples(samp_rate: float) -> int:
    return math.floor(SEGMENT_S * samp_rate / TILE_SAMPLES) * TILE_SAMPLES


def plan_span(scenario: Scenario, sample: int) -> range:
    """Return the first sample of each segment of the plan that holds a sample.

    With one signal, most of a plan's cost is the same at any length, so plans are long, except at
    the start, where a short run would wait for them.
    """
    settings, step = scenario.settings, segment_samples(scenario.settings.samp_rate)
    size = step * (LIVE_PLAN_SEGMENTS if isinstance(scenario.motion, Live) else PLAN_SEGMENTS)
    is_light = len(settings.every_signal) == 1 and not settings.echoes
    if is_light and size == step * PLAN_SEGMENTS and sample >= step * LONG_PLAN_SEGMENTS:
        size = step * LONG_PLAN_SEGMENTS
    first = sample - sample % size
    return range(first, first + size, step)


class Knots(NamedTuple):
    """An antenna's paths at each third of a segment."""

    span: range  # as `plan_span` gives it
    rows: list[int]  # of the scenario's `every_link`
    paths: Paths

    @classmethod
    def of(cls, scenario: Scenario, span: range, motion: Motion) -> "Knots":
        after_s = np.arange(3 * len(span) + 1) * (span.step / 3 / scenario.settings.samp_rate)
        return cls(span, *scenario.paths_near_view(span.start, after_s, motion))


class Geometry:
    """Has a row for each of an output's links that is on the air.

    Cubics are [..., row, segment, power], in samples since the segment began.
    """

    detour_m = 0  # the most that may yet be added to a range

    def __init__(self, scenario: Scenario, knots: Knots) -> None:
        settings, span = scenario.settings, knots.span
        self.segment_samples, self.segments = span.step, np.arange(len(span))
        self.first_sample, self.end_sample = span.start, span.stop

        on_air = _throughout(knots.paths.on_air, 4)[:, ::3]
        chosen = np.flatnonzero(np.isin(knots.rows, scenario.own_rows) & on_air.any(axis=1))
        self.link_indices = np.searchsorted(scenario.own_rows, np.take(knots.rows, chosen))
        self.links = [scenario.links[index] for index in self.link_indices]
        self.on_air = on_air[chosen]
        self._paths = paths = knots.paths.of(chosen)
        satellites = {link.satellite for link in scenario.links} if paths.outages else ()
        self.outages = [one for one in paths.outages if one.satellite in satellites]

        self.ionosphere_m = self._cubics(paths.ionosphere_m)
        neutral = self._cubics(paths.range_m, paths.troposphere_m)
        self.code_m, self.carrier_m = neutral + self.ionosphere_m, neutral - self.ionosphere_m

        # A cubic misses by a 24th of the fourth difference of its knots.
        misses = np.abs(np.diff(paths.range_m, 4))
        self.misfit_m = misses.max(initial=0, where=_throughout(paths.on_air, 5)) / 24

        self.in_sight, self.gain_db = self.on_air, np.zeros((*self.on_air.shape, 2))
        if settings.masks or settings.gain_by_elevation:
            azimuth, elevation = np.degrees(azimuth_elevation(paths.direction[..., ::3]))
            for mask in settings.masks:
                self.in_sight = self.in_sight & ~mask.hides(azimuth[:, :-1], elevation[:, :-1])
            gain = np.interp(elevation, *np.transpose(settings.gain_by_elevation or [[0, 0]]))
            self.gain_db = np.stack([gain[:, :-1], np.diff(gain) / span.step], axis=-1)

    @cached_property
    def direction(self) -> Floats:
        return self._cubics(self._paths.direction)

    @cached_property
    def troposphere_m(self) -> Floats:
        return self._cubics(self._paths.troposphere_m)

    def _cubics(self, *parts: Floats) -> Floats:
        """Fit the sum of those parts. Their rises are summed, which keeps a small one's digits."""
        size = float(self.segment_samples)
        first = sum(part[..., :-1:3] for part in parts)
        a, b, c = (sum(part[..., n::3] - part[..., :-1:3] for part in parts) for n in (1, 2, 3))
        return np.stack(
            [
                first,
                (9 * a - 4.5 * b + c) / size,
                (18 * b - 22.5 * a - 4.5 * c) / size**2,
                (13.5 * (a - b) + 4.5 * c) / size**3,
            ],
            axis=-1,
        )


def _throughout(flags: Flags, count: int) -> Flags:
    """Tell, from each knot on, whether so many in a row are set."""
    length = flags.shape[-1] - count + 1
    return np.logical_and.reduce([flags[..., n : n + length] for n in range(count)])
