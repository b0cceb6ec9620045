"""What a scenario's sky holds, worked out without samples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import numpy as np

from ..core.arrays import Flags, Floats
from ..core.timescales import HOUR_S, format_utc
from ..geometry.propagation import GROUND_MASK_DEG, azimuth_elevation
from .scenario import Scenario
from .timeline import Timeline

FORMAT_VERSION = 1
_MOST_STEPS = 720
_FINEST_S = 1


class View(NamedTuple):
    """Every array ends in [link, time]."""

    in_sight: Flags  # on the air, and behind no wall
    direction: Floats  # east, north, up


class Pass(TypedDict):
    """A satellite's time in sight. Its direction is that at the beginning."""

    satellite: str
    signals: list[str]
    rises_s: float | None  # None if it is in sight when the run begins
    sets_s: float | None
    azimuth_deg: float
    elevation_deg: float
    highest_deg: float


class SkyEpoch(TypedDict):
    time_s: float
    satellites: int  # in sight, and not silenced
    gdop: float | None
    pdop: float | None
    hdop: float | None
    vdop: float | None


class SkySummary(TypedDict):
    format_version: int
    start: str
    passes: list[Pass]
    epochs: list[SkyEpoch]


def look(scenario: Scenario, sample: int, after_s: Floats) -> View:
    paths = scenario.paths(sample, after_s)
    return View(paths.on_air & ~_behind_walls(scenario, paths.direction), paths.direction)


def _behind_walls(scenario: Scenario, direction: Floats) -> Flags:
    angles, hidden = np.degrees(azimuth_elevation(direction)), np.zeros(direction.shape[1:], bool)
    for wall in scenario.settings.masks:
        hidden |= wall.hides(*angles)
    return hidden


@dataclass
class SkySurvey:
    """Arrays end in [satellite, time]. Times are since `start`."""

    scenario: Scenario
    time_s: Floats
    rows: dict[str, list[int]]  # each satellite's links
    in_sight: Flags
    is_heard: Flags
    direction: Floats

    @classmethod
    def of(cls, scenario: Scenario) -> "SkySurvey":
        """A run with no end is surveyed for an hour."""
        rate, first = scenario.settings.samp_rate, scenario.first_sample
        count = scenario.sample_count or min(HOUR_S * rate, scenario.covered_samples - first)
        steps = min(math.ceil(count / rate / _FINEST_S), _MOST_STEPS)
        after_s = np.minimum(np.linspace(0, count, steps + 1), count - 1) / rate
        # Each call works out every ephemeris of its span at every time, so spans are kept short.
        pieces = np.array_split(after_s, min(math.ceil(count / rate / (2 * HOUR_S)), steps))
        views = [look(scenario, first, piece) for piece in pieces]
        in_sight, direction = (np.concatenate(parts, -1) for parts in zip(*views, strict=True))
        timeline = Timeline(scenario)
        silent = [timeline.interval(first + round(one * rate)).silent for one in after_s]
        rows: dict[str, list[int]] = {}
        for row, link in enumerate(scenario.links):
            rows.setdefault(link.satellite, []).append(row)
        rows = dict(sorted(rows.items()))
        in_sight, is_heard = (
            np.array([by_link[own].any(axis=0) for own in rows.values()])
            for by_link in (in_sight, in_sight & ~np.transpose(silent))
        )
        direction = direction[:, [own[0] for own in rows.values()]]
        return cls(scenario, first / rate + after_s, rows, in_sight, is_heard, direction)

    def summary(self) -> SkySummary:
        return SkySummary(
            format_version=FORMAT_VERSION,
            start=format_utc(self.scenario.start),
            passes=list(self._passes()),
            epochs=list(self._epochs()),
        )

    def _passes(self) -> Iterator[Pass]:
        azimuth, elevation = np.degrees(azimuth_elevation(self.direction))
        for n, (name, links) in enumerate(self.rows.items()):
            edges = np.flatnonzero(np.diff(self.in_sight[n], prepend=False, append=False))
            for begin, end in edges.reshape(-1, 2).tolist():
                yield Pass(
                    satellite=name,
                    signals=[self.scenario.links[row].signal.name for row in links],
                    rises_s=self._change_s(n, begin - 1),
                    sets_s=self._change_s(n, end - 1),
                    azimuth_deg=float(azimuth[n, begin]),
                    elevation_deg=float(elevation[n, begin]),
                    highest_deg=float(elevation[n, begin:end].max()),
                )

    def _change_s(self, row: int, step: int) -> float | None:
        """Return when a satellite rose or set, given the step after which it did."""
        if not 0 <= step < len(self.time_s) - 1:
            return None
        settings, (begin_s, end_s) = self.scenario.settings, self.time_s[step : step + 2]
        share = np.linspace(0, 1, min(math.ceil((end_s - begin_s) / _FINEST_S), 120) + 1)
        first, last = self.direction[:, row, step : step + 2].T[..., None]
        direction = first + share * (last - first)
        mask_deg = GROUND_MASK_DEG if settings.mask_deg is None else settings.mask_deg
        is_above = np.degrees(azimuth_elevation(direction)[1]) >= mask_deg
        in_sight = is_above & ~_behind_walls(self.scenario, direction)
        if (in_sight[[0, -1]] != self.in_sight[row, step : step + 2]).any():
            # The cause is the Earth's limb or an ephemeris, which takes longer to find.
            view = look(self.scenario, self.scenario.sample_at(begin_s), share * (end_s - begin_s))
            in_sight = view.in_sight[list(self.rows.values())[row]].any(axis=0)
        same = np.count_nonzero(in_sight == self.in_sight[row, step])
        return float(begin_s + (same - 0.5) * share[1] * (end_s - begin_s))

    def _epochs(self) -> Iterator[SkyEpoch]:
        """The receiver is taken to solve for one clock for each system."""
        orbiting = {link.satellite for link in self.scenario.sky_links}
        has_orbit = np.array([name in orbiting for name in self.rows])
        letters = np.array([name[0] for name in self.rows])
        for n, time_s in enumerate(self.time_s.tolist()):
            used = self.is_heard[:, n] & has_orbit
            clocks = letters[used, None] == np.unique(letters[used])
            design = np.hstack([self.direction[:, used, n].T, clocks])
            dops: list[float | None] = [None] * 4
            if used.any() and np.linalg.matrix_rank(design, 1e-6) == design.shape[1]:
                east, north, up, clock = np.diag(np.linalg.inv(design.T @ design))[:4]
                level = east + north
                dops = np.sqrt([level + up + clock, level + up, level, up]).tolist()
            yield SkyEpoch(
                time_s=time_s,
                satellites=int(self.is_heard[:, n].sum()),
                gdop=dops[0],
                pdop=dops[1],
                hdop=dops[2],
                vdop=dops[3],
            )
