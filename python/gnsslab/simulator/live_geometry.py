"""Geometry for live motion, which cannot be planned ahead.

Each plan is made for a *predicted* path, in good time. The antenna's displacement from that is
added to each range just before the samples are rendered. Both paths are smooth, so ranges are.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pymap3d

from ..core.arrays import Floats
from ..geometry.atmosphere import saastamoinen_delay_m
from ..geometry.live_antenna import Live
from ..geometry.live_motion import State, joining, shifted
from .geometry import LIVE_PLAN_SEGMENTS, Geometry, Knots
from .scenario import Scenario

HISTORY_S = 4.0  # a plan's prediction looks back three plans at most


class Displacement(NamedTuple):
    """What the antenna's displacement adds over some samples of one segment, as [row, power]."""

    first_sample: int
    end_sample: int
    range_m: Floats  # with the troposphere's part
    troposphere_m: Floats


def true_time_s(scenario: Scenario, sample: int) -> float:
    return float(scenario.true_time_s(np.array(sample / scenario.settings.samp_rate)))


class Prediction:
    """A cubic between a plan's ends, each foreseen from the motion two plans before it."""

    duration_s = math.inf
    start: Fraction | None = None
    corrections: tuple[str, ...] = ()

    def __init__(self, scenario: Scenario, motion: Live, span: range) -> None:
        def foreseen(sample: int) -> State:
            # That sample has been rendered by now, so no later state changes it.
            then_s = true_time_s(scenario, max(sample - 2 * (span.stop - span.start) - 1, -1))
            time_s = true_time_s(scenario, sample)
            position, velocity = motion.about(then_s, then_s)[:2]
            return State(time_s, position + velocity * (time_s - then_s), velocity)

        last = foreseen(span.stop)
        self._first_s, self._cubic = joining(foreseen(span.start), last)
        self._span_s = last.time_s - self._first_s

    def about(self, origin_s: float) -> Floats:
        return shifted(self._cubic, origin_s - self._first_s)

    def ecef(self, time_s: Floats) -> Floats:
        since_s = np.clip(time_s - self._first_s, -1, self._span_s + 1)
        return np.polynomial.polynomial.polyval(since_s, self._cubic)


class LiveGeometry(Geometry):
    # The displacement is at most two plans at twice the top speed.
    detour_m = 300_000

    def __init__(self, scenario: Scenario, knots: Knots, prediction: Prediction) -> None:
        super().__init__(scenario, knots)
        self._scenario, self._prediction = scenario, prediction
        size, rate = self.segment_samples, scenario.settings.samp_rate
        samples = self.first_sample + size * np.arange(LIVE_PLAN_SEGMENTS + 1)
        self._edges_s = scenario.true_time_s(samples / rate)
        places = prediction.ecef(self._edges_s)
        latitude, longitude, height_m = pymap3d.ecef2geodetic(*places, deg=False)

        def at_edges(cubics: Floats) -> Floats:
            last = cubics[..., -1:, :] @ float(size) ** np.arange(4)
            return np.concatenate([cubics[..., 0], last], axis=-1)

        def in_ecef(east: Floats, north: Floats, up: Floats) -> Floats:
            return np.array(pymap3d.enu2uvw(east, north, up, latitude, longitude, deg=False))

        high, low = (saastamoinen_delay_m(latitude, height_m + m, np.array(1)) for m in (10, -10))
        thinning = at_edges(self.troposphere_m) * (high - low) / (10 * (high + low))
        troposphere = in_ecef(0 * thinning, 0 * thinning, thinning)
        orbiting = self.link_indices < len(scenario.sky_links)  # manual channels keep their delay
        sight = in_ecef(*at_edges(self.direction)) * orbiting[:, None]
        # [edge, axis, row]: the range's gradient for each row, then the troposphere's.
        self._gradients = np.concatenate([troposphere - sight, troposphere], 1).transpose(2, 0, 1)

    def displacement(self, motion: Live, sample: int) -> Displacement:
        """No bit of this depends on what arrives after that sample."""
        segment = (sample - self.first_sample) // self.segment_samples
        first = self.first_sample + segment * self.segment_samples
        first_s, end_s = self._edges_s[segment : segment + 2].tolist()
        time_s = true_time_s(self._scenario, sample)
        from_s, until_s = motion.span(time_s)
        origin_s = max(from_s, first_s)
        away = motion.about(time_s, origin_s) - self._prediction.about(origin_s)

        gradient, last = self._gradients[segment : segment + 2]
        turning = (last - gradient) / (end_s - first_s)
        added_m = away @ (gradient + turning * (origin_s - first_s))
        added_m[1:] += away[:-1] @ turning
        sample_s = (end_s - first_s) / self.segment_samples
        per_sample = shifted(added_m, first_s - origin_s).T * sample_s ** np.arange(4)

        def sample_at(moment_s: float) -> int:
            """Return the first sample at or after a moment, within the segment."""
            if not first_s < moment_s < end_s:
                return first + self.segment_samples * (moment_s >= end_s)
            found = first + math.floor((moment_s - first_s) / sample_s) - 1
            while true_time_s(self._scenario, found) < moment_s:
                found += 1
            return found

        rows = len(self.links)
        return Displacement(
            sample_at(from_s), sample_at(until_s), per_sample[:rows], per_sample[rows:]
        )
