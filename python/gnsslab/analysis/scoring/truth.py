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
from ...simulator.geometry import Geometry, Knots, plan_span
from ...simulator.past_run import PastRun
from ...simulator.rays import Rays
from ...simulator.scenario import Scenario
from ...simulator.sky import look
from ...simulator.timeline import Timeline

FEWEST_SATELLITES = 4
INEFFECTIVE_KEY = "gnsslab:ineffective"


class Outage(NamedTuple):
    """A time in which the scenario silences so many satellites that the rest give no fix."""

    from_s: float
    until_s: float


class _Band:
    """One output of the antenna."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.timeline = scenario, Timeline(scenario)
        self._rays: Rays | None = None

    def truth(self, sample: int) -> list[TruthRow]:
        scenario, rays = self.scenario, self._rays
        if rays is None or not rays.first_sample <= sample < rays.end_sample:
            if rays and rays.geometry.first_sample <= sample < rays.geometry.end_sample:
                geometry = rays.geometry
            else:
                knots = Knots.of(scenario, plan_span(scenario, sample), scenario.motion)
                geometry = Geometry(scenario, knots)
            rays = self._rays = Rays(scenario, geometry, self.timeline.interval(sample))
        return rays.truth(sample)

    def heard(self, sample: int, silent: Flags) -> set[str]:
        in_sight = look(self.scenario, sample, np.zeros(1)).in_sight[:, 0]
        return {self.scenario.links[n].satellite for n in np.flatnonzero(in_sight & ~silent)}


class Truth:
    """Times are true seconds since the scenario's start, as the track's are.

    A receiver hears all the outputs of its antenna, whichever of them names the run.
    """

    def __init__(self, run: PastRun) -> None:
        self.run, self.scenario = run, run.scenario
        self.first_s, self.end_s = map(self.time_s, (run.samples.start, run.samples.stop))
        stated = run.fields.get(INEFFECTIVE_KEY) or []
        stated = stated if isinstance(stated, list) else [stated]
        self.ineffective = list(dict.fromkeys([*map(str, stated), *self.scenario.ineffective]))
        self.underruns = run.fields.get("gnsslab:underruns")
        outputs = [*map(self.scenario.for_output, self.scenario.settings.outputs)] or [
            self.scenario
        ]
        self._bands = [_Band(one) for one in outputs if one.motion is self.scenario.motion]
        self.sent = [
            *dict.fromkeys(s for one in self._bands for s in one.scenario.settings.signals)
        ]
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
        rows = [row for band in self._bands for row in band.truth(sample)]
        rows.sort(key=lambda row: -row["pseudorange_m"])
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
        began, last = None, np.zeros(0, bool)
        while sample < end:
            intervals = [band.timeline.interval(sample) for band in self._bands]
            silent = [one.silent for one in intervals]
            if not np.array_equal(np.concatenate(silent), last):
                last = np.concatenate(silent)
                if not (last.any() and self._leaves_no_fix(sample, silent)):
                    if began is not None:
                        yield Outage(self.time_s(began), self.time_s(sample))
                    began = None
                elif began is None:
                    began = sample
            sample = int(min(end, *(one.end_sample for one in intervals)))
        if began is not None:
            yield Outage(self.time_s(began), self.end_s)

    def _leaves_no_fix(self, sample: int, silent: list[Flags]) -> bool:
        heard = (band.heard(sample, own) for band, own in zip(self._bands, silent, strict=True))
        return len(set().union(*heard)) < FEWEST_SATELLITES
