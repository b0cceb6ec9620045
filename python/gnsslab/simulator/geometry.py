"""The direct paths over the samples of one render plan, as a cubic for each link and segment."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..compute._render import TILE_SAMPLES
from ..core.arrays import Floats
from ..geometry.motion import Motion
from ..geometry.propagation import Paths, azimuth_elevation
from .scenario import Scenario

SEGMENT_S = 0.1
PLAN_SEGMENTS = 60

# From the rise at 1/3, 2/3 and 1 of a segment to the cubic's three upper coefficients.
_FROM_RISES = np.array([[9, -4.5, 1], [-22.5, 18, -4.5], [13.5, -13.5, 4.5]])


def segment_samples(samp_rate: float) -> int:
    return math.floor(SEGMENT_S * samp_rate / TILE_SAMPLES) * TILE_SAMPLES


def plan_span(samp_rate: float, sample: int, segments: int = PLAN_SEGMENTS) -> range:
    """Return the first sample of each segment of the plan that holds a sample."""
    step = segment_samples(samp_rate)
    first = sample - sample % (segments * step)
    return range(first, first + segments * step, step)


def knot_paths(scenario: Scenario, span: range, motion: Motion | None = None) -> Paths:
    knot_s = span.step / 3 / scenario.settings.samp_rate
    return scenario.every_path(span.start, np.arange(3 * len(span) + 1) * knot_s, motion)


class Geometry:
    """Has a row for each link on the air.

    Cubics are [..., row, segment, power], in samples since the segment began.
    """

    detour_m = 0  # the most that may yet be added to a range

    def __init__(self, scenario: Scenario, span: range, every_path: Paths) -> None:
        """`span` has the first sample of each segment, and `every_path` comes from `knot_paths`."""
        settings, paths = scenario.settings, every_path.of(scenario.own_rows)
        self.segment_samples, self.segments = span.step, np.arange(len(span))
        self.first_sample, self.end_sample = span.start, span.stop

        on_air = _by_segment(paths.on_air).all(axis=-1)
        self.link_indices = rows = np.flatnonzero(on_air.any(axis=1))
        self.links = [scenario.links[index] for index in rows]
        self.on_air = on_air[rows]
        satellites = {link.satellite for link in scenario.links} if paths.outages else ()
        self.outages = [one for one in paths.outages if one.satellite in satellites]

        self.direction = self._cubics(paths.direction[:, rows])
        self.troposphere_m = self._cubics(paths.troposphere_m[rows])
        self.ionosphere_m = self._cubics(paths.ionosphere_m[rows])
        neutral = self._cubics(paths.range_m[rows]) + self.troposphere_m
        self.code_m, self.carrier_m = neutral + self.ionosphere_m, neutral - self.ionosphere_m

        # A cubic misses by a 24th of the fourth difference of its knots.
        steady = sliding_window_view(paths.on_air[rows], 5, axis=-1).all(axis=-1)
        self.misfit_m = np.abs(np.diff(paths.range_m[rows], 4)[steady]).max(initial=0) / 24

        azimuth, elevation = np.degrees(azimuth_elevation(paths.direction[:, rows, ::3]))
        self.in_sight = self.on_air.copy()
        for mask in settings.masks:
            self.in_sight &= ~mask.hides(azimuth[:, :-1], elevation[:, :-1])
        gain = np.interp(elevation, *np.transpose(settings.gain_by_elevation or [[0, 0]]))
        self.gain_db = np.stack([gain[:, :-1], np.diff(gain) / self.segment_samples], axis=-1)

    def _cubics(self, knots: Floats) -> Floats:
        windows = _by_segment(knots)
        rises = windows[..., 1:] - windows[..., :1]
        upper = np.einsum("pk,...k->...p", _FROM_RISES, rises)
        per_sample = upper / float(self.segment_samples) ** np.arange(1, 4)
        return np.concatenate([windows[..., :1], per_sample], axis=-1)


def _by_segment(knots: Any) -> Any:
    return sliding_window_view(knots, 4, axis=-1)[..., ::3, :]
