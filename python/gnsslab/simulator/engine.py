"""Renders one output of a scenario, on arrays."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..compute.backends import Backend, select_backend
from ..compute.render import make_renderer
from ..compute.render.plan import Renderer, RenderPlan
from ..core.errors import InputError, log
from ..core.timescales import format_bdt, format_utc
from ..geometry.atmosphere import BLEND_S
from ..geometry.live_antenna import Live
from ..io.formats import FORMATS
from ..io.recording import SCENARIO_KEY, TruthRow
from .channels import waveforms
from .geometry import Geometry
from .headroom import roomy_noise_dbfs
from .live_geometry import LiveGeometry
from .planner import Planner
from .rays import Rays
from .scenario import Scenario
from .settings import SimulatorSettings
from .timeline import Change, ConstantInterval, Timeline

_WORST_MISFIT_M = 0.002
_MOST_CLIPPED = 0.01
_HARMLESS_POWER = 0.1  # of full scale: Gaussian samples at this clip twice in 100,000
_TRIAL_SAMPLES = 1 << 15


class Prepared(NamedTuple):
    """Holds for the samples of its rays. A condition acts at any sample by ending one of these."""

    rays: Rays
    plan: RenderPlan


class Shared(NamedTuple):
    """What an engine is given when it is one of several."""

    scenario: Scenario
    planner: Planner
    backend: Backend


class Engine:
    """Renders any part of one output. Samples are counted from the first of the run."""

    def __init__(self, settings: SimulatorSettings, shared: Shared | None = None) -> None:
        if not shared:
            scenario = Scenario(settings)
            backend = select_backend(settings.backend, settings.threads, settings.devices)
            shared = Shared(scenario, Planner([scenario]), backend)
        self.scenario, self._planner, self.backend = shared
        self.settings, self.timeline = self.scenario.settings, Timeline(self.scenario)
        self.clipped_samples = 0
        self._warned: set[object] = set()
        self._prepared: Prepared | None = None
        self._renderer: Renderer | None = None
        # Bad motion and a compiler's errors show now, not at the first sample.
        first = self.scenario.first_sample
        self.prepared(first).rays.check_speed(first + 1)
        self._renderer = self.renderer

    def release(self) -> None:
        """Free the back end's memory and the planning thread. They come back when needed."""
        if self._renderer:
            self._renderer.finish()
        self._planner.release()
        self._renderer = self._prepared = None

    def forget_plan(self) -> None:
        """Call this when the motion has changed."""
        self._prepared = None

    def warm_up(self, first: int) -> None:
        """Plan ahead and run once, so that a stream's samples from `first` come without delay."""
        sample = self.scenario.first_sample + first
        self.renderer.warm_up(self.prepared(sample).plan, sample)
        self._planner.finish()  # a radio's FIFO is emptiest at the start

    @property
    def renderer(self) -> Renderer:
        self._renderer = self._renderer or make_renderer(
            self.backend, waveforms(self.scenario), self.settings.samp_rate
        )
        return self._renderer

    def render_into(self, first: int, out: NDArray[Any]) -> None:
        sample = self._checked_start(first, len(out))
        while len(out):
            rays, plan = self.prepared(sample)
            count = min(len(out), rays.end_sample - sample)
            rays.check_speed(sample + count)
            self._warn(rays.geometry, sample, count)
            self.clipped_samples += self.renderer.render(plan, sample, out[:count])
            sample, out = sample + count, out[count:]

    def start(self, first: int, out: NDArray[Any]) -> bool:
        """Begin on samples that `render_into` will put in the same memory, if they are planned."""
        sample = self.scenario.first_sample + first
        if not self._prepared or sample < self._prepared.rays.first_sample:
            return False
        rays, plan = self._prepared
        count = int(min(len(out), rays.end_sample - sample, rays.too_fast - sample))
        return count > 0 and self.renderer.start(plan, sample, out[:count])

    def epochs(self, first: int, count: int) -> Iterator[tuple[int, list[TruthRow]]]:
        """Yield the sample and the rows of each truth epoch among those samples."""
        self._checked_start(first, count)
        for index in map(self.scenario.epoch_sample, self.scenario.epochs_among(first, count)):
            sample = self.scenario.first_sample + index
            yield index, self.prepared(sample).rays.truth(sample)

    def change(self, changes: Sequence[Change], now: int) -> None:
        """Make all or none. Samples are counted from `start`, and none lies before `now`."""
        self.timeline.forget_before(now)
        before = self.timeline.interval(changes[-1].sample)
        for one in changes:
            self.timeline.add(one)
        self._prepared = None
        share, noise_dbfs = self._clipping(self.timeline.interval(changes[-1].sample), now)
        # A stream that is beyond full scale already is meant for floats.
        if share > _MOST_CLIPPED and self._clipping(before, now)[0] <= _MOST_CLIPPED:
            self.undo(changes)
            raise InputError(
                f"it would clip {share:.0%} of the samples; start with noise_dbfs at "
                f"{math.floor(noise_dbfs)} to leave room for it"
            )

    def undo(self, changes: Sequence[Change]) -> None:
        for one in changes:
            self.timeline.remove(one)

    def _clipping(self, interval: ConstantInterval, now: int) -> tuple[float, float]:
        """Try an interval's final levels on the present sky.

        Return the share of the samples that clip, and the noise level that would leave room.
        """
        sent = self._planner.transmissions(self.scenario, now)
        first = now - now % sent.geometry.segment_samples
        state = interval.state._replace(db_per_sample=0 * interval.state.db_per_sample)
        trial = interval._replace(
            first_sample=first, end_sample=first + 1, state=state, range_errors=[]
        )
        rays, samp_rate = Rays(self.scenario, sent.geometry, trial), self.settings.samp_rate
        total_hz = float((10 ** (rays.cn0_dbhz[:, 0, 0] / 10)).sum())
        clipped = 0
        if 10 ** (self.scenario.noise_dbfs / 10) * (1 + total_hz / samp_rate) > _HARMLESS_POWER:
            rays.check_speed(first + 1)
            out = FORMATS["cf32"].empty(_TRIAL_SAMPLES)
            clipped = self.renderer.render(sent.along(rays), first, out)
        return clipped / _TRIAL_SAMPLES, roomy_noise_dbfs(total_hz, samp_rate)

    def metadata(self) -> dict[str, dict[str, Any]]:
        """Return the SigMF fields that describe the run."""
        scenario = self.scenario
        return {
            "global": {
                "core:sample_rate": self.settings.samp_rate,
                "core:description": scenario.description(),
                SCENARIO_KEY: scenario.resolved(),
                "gnsslab:ineffective": scenario.ineffective,
            },
            "capture": {
                "core:frequency": self.settings.center_freq,
                "core:datetime": format_utc(
                    scenario.time_of(scenario.first_sample), scenario.leap_midnights_s
                ),
            },
        }

    def prepared(self, sample: int) -> Prepared:
        """Return the plan that holds a sample counted from `start`."""
        held = self._prepared
        if held is None or not held.rays.first_sample <= sample < held.rays.end_sample:
            sent = self._planner.transmissions(self.scenario, sample)
            motion, moved = self.scenario.motion, None
            if isinstance(sent.geometry, LiveGeometry) and isinstance(motion, Live):
                moved = sent.geometry.displacement(motion, sample)
            rays = Rays(self.scenario, sent.geometry, self.timeline.interval(sample), moved)
            held = self._prepared = Prepared(rays, sent.along(rays))
        return held

    def _checked_start(self, first: int, count: int) -> int:
        sample = self.scenario.first_sample + first
        if sample + count > self.scenario.covered_samples:
            end = math.ceil(self.scenario.time_of(sample + count))
            what = f"{format_bdt(end)}, which the run has reached"
            raise self.scenario.uncovered(what, self.scenario.time_of(self.scenario.first_sample))
        antennas = self.scenario.antennas
        if (sample + count) / self.settings.samp_rate > antennas.duration_s + 1e-3:
            raise InputError(f"{antennas.ending} ends after {antennas.duration_s:.10g} s")
        return sample

    def _warn(self, geometry: Geometry, sample: int, count: int) -> None:
        for outage in geometry.outages:
            which = outage.satellite, outage.begin
            if which not in self._warned and self.scenario.time_of(sample + count) > outage.begin:
                self._warned.add(which)
                log.warning(
                    "%s is off the air for %d s from %s: its range steps by %.1f m with the new "
                    "ephemeris",
                    outage.satellite,
                    BLEND_S,
                    format_bdt(outage.begin),
                    outage.step_m,
                )
        if geometry.misfit_m > _WORST_MISFIT_M and "misfit" not in self._warned:
            self._warned.add("misfit")
            log.warning(
                "the motion turns too fast to be followed exactly: ranges miss it by about %.2g m, "
                "in the samples and the truth alike",
                geometry.misfit_m,
            )
        segment = (sample - geometry.first_sample) // geometry.segment_samples
        if "empty" not in self._warned and not geometry.on_air[:, segment].any():
            self._warned.add("empty")
            log.warning(
                "no satellite is in view %.1f s after the start", sample / self.settings.samp_rate
            )
