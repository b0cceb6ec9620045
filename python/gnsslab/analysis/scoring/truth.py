"""What a run gave the receiver: the antenna's track, its outages and each signal's range."""

import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import Flags, Floats
from ...core.errors import InputError
from ...core.timescales import DAY_S, format_utc
from ...geometry.motion import velocity_m_s
from ...io.recording import TruthRow
from ...io.trajectory.layout import LoggedRun
from ...simulator.geometry import PLAN_SEGMENTS, Geometry, segment_samples
from ...simulator.past_run import PastRun
from ...simulator.rays import Rays
from ...simulator.sky import look
from ...simulator.timeline import Timeline

FEWEST_SATELLITES = 4
INEFFECTIVE_KEY = "gnsslab:ineffective"


class Outage(NamedTuple):
    """A time in which the scenario silences so many satellites that the rest give no fix."""

    from_s: float
    until_s: float


class Truth:
    """Times are true seconds since the scenario's start, as the track's are."""

    def __init__(self, run: PastRun) -> None:
        self.run, self.scenario = run, run.scenario
        self.first_s, self.end_s = map(self.time_s, (run.samples.start, run.samples.stop))
        stated = run.fields.get(INEFFECTIVE_KEY) or []
        stated = stated if isinstance(stated, list) else [stated]
        self.ineffective = list(dict.fromkeys([*map(str, stated), *self.scenario.ineffective]))
        self._timeline = Timeline(self.scenario)
        self._rays: Rays | None = None
        self.outages = list(self._outages())

    @property
    def logged_run(self) -> LoggedRun:
        """A receiver applies the run's leap seconds, even where it logs a date of other years."""
        samples, midnights_s = self.run.samples, self.scenario.leap_midnights_s
        first_s, end_s = (math.floor(self.scenario.time_of(n)) for n in (samples[0], samples[-1]))
        passed = [-(2**62) for one in midnights_s if one < first_s - DAY_S]
        near = [one for one in midnights_s if first_s - DAY_S <= one < end_s + DAY_S]
        return LoggedRun(first_s, (*passed, *near))

    def time_s(self, sample: int) -> float:
        clock_s = np.array([sample / self.scenario.settings.samp_rate])
        return float(self.scenario.true_time_s(clock_s)[0])

    def position(self, time_s: Floats) -> Floats:
        return self.scenario.motion.ecef(time_s)

    def velocity(self, time_s: Floats) -> Floats:
        return velocity_m_s(self.scenario.motion, time_s)

    def sample_at(self, bdt_s: Fraction) -> int:
        """Return the sample at which the simulated receiver's clock shows that time."""
        return round((bdt_s - self.scenario.start) * self.scenario.samp_rate)

    def signals(self, sample: int) -> dict[tuple[str, str], TruthRow]:
        """Return the first path of each signal, by satellite and signal."""
        scenario, rays = self.scenario, self._rays
        if rays is None or not rays.first_sample <= sample < rays.end_sample:
            index = sample // (PLAN_SEGMENTS * segment_samples(scenario.settings.samp_rate))
            is_held = rays and rays.geometry.first_sample <= sample < rays.geometry.end_sample
            geometry = rays.geometry if rays and is_held else Geometry(scenario, index)
            rays = self._rays = Rays(scenario, geometry, self._timeline.interval(sample))
        rows = sorted(rays.truth(sample), key=lambda row: -row["pseudorange_m"])
        return {(row["satellite"], row["signal"]): row for row in rows}

    def another_time(self, log: Path, first_s: float, last_s: float) -> InputError:
        times = (first_s, last_s, self.first_s, self.end_s)
        try:
            texts = [format_utc(round(self.scenario.start + Fraction(one))) for one in times]
        except OverflowError:
            return InputError(f"log '{log}' has times beyond any calendar; check their unit")
        return InputError(
            "log '{}' is from another time: it spans {} to {}, and the run {} to {}; give the log "
            "of this run, or its --time-scale or --epoch".format(log, *texts)
        )

    def _outages(self) -> Iterator[Outage]:
        sample, end = self.run.samples.start, self.run.samples.stop
        began, silent = None, np.zeros(len(self.scenario.links), bool)
        while sample < end:
            interval = self._timeline.interval(sample)
            if (interval.silent != silent).any():
                silent = interval.silent
                if not (silent.any() and self._leaves_no_fix(sample, silent)):
                    if began is not None:
                        yield Outage(self.time_s(began), self.time_s(sample))
                    began = None
                elif began is None:
                    began = sample
            sample = int(min(interval.end_sample, end))
        if began is not None:
            yield Outage(self.time_s(began), self.end_s)

    def _leaves_no_fix(self, sample: int, silent: Flags) -> bool:
        heard = look(self.scenario, sample, np.zeros(1)).in_sight[:, 0] & ~silent
        links = self.scenario.links
        return len({links[n].satellite for n in np.flatnonzero(heard)}) < FEWEST_SATELLITES
