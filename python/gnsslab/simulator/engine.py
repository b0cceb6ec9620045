"""The B1 simulator, on arrays."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..compute.backends import select_backend
from ..compute.render import make_renderer
from ..compute.render.plan import Renderer, RenderPlan
from ..core.errors import InputError, log
from ..core.settings import takes
from ..core.timescales import format_bdt, format_utc
from ..core.values import choice, whole_number
from ..core.workers import Workers
from ..geometry.atmosphere import BLEND_S
from ..io.formats import FORMATS
from ..io.recording import SCENARIO_KEY, TruthRow
from .channels import Transmissions, waveforms
from .control import Command
from .geometry import PLAN_SEGMENTS, Geometry, segment_samples
from .headroom import roomy_noise_dbfs
from .overlays import Overlays
from .rays import Rays
from .scenario import Scenario
from .scenario_file import warn_of_corrections
from .settings import SimulatorSettings
from .timeline import ConstantInterval, Timeline

_WORST_MISFIT_M = 0.002
_MOST_CLIPPED = 0.01
_HARMLESS_POWER = 0.1  # of full scale: Gaussian samples at this clip twice in 100,000
_TRIAL_SAMPLES = 1 << 15


class Prepared(NamedTuple):
    """Holds for the samples of its rays. A condition acts at any sample by ending one of these."""

    rays: Rays
    plan: RenderPlan


class Engine:
    """Renders any part of a scenario. Samples are counted from the first of the run."""

    def __init__(self, settings: SimulatorSettings) -> None:
        self.settings, self.scenario = settings, Scenario(settings)
        warn_of_corrections(settings.scenario, self.scenario.motion.corrections)
        self.timeline = Timeline(self.scenario)
        self.backend = select_backend(settings.backend, settings.threads, settings.devices)
        self.clipped_samples = 0
        self._plan_samples = PLAN_SEGMENTS * segment_samples(self.settings.samp_rate)
        self._warned: set[object] = set()
        self._planner = Workers(1, "gnsslab-planner")
        self.release()
        # Bad motion and a compiler's errors show now, not at the first sample.
        first = self.scenario.first_sample
        self.prepared(first).rays.check_speed(first + 1)
        self._renderer: Renderer | None = self.renderer

    def release(self) -> None:
        """Free the back end's memory and the planning thread. They come back when needed."""
        self._planner.release()
        self._renderer = None
        self._overlays = Overlays(self.scenario.messages, len(self.scenario.links))
        self._ahead: dict[int, Future[Transmissions]] = {}
        self._prepared: Prepared | None = None

    def warm_up(self, first: int) -> None:
        """Plan ahead and run once, so that a stream's samples from `first` come without delay."""
        sample = self.scenario.first_sample + first
        self.renderer.warm_up(self.prepared(sample).plan, sample)
        wait(self._ahead.values())  # a radio's FIFO is emptiest at the start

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

    def epochs(self, first: int, count: int) -> Iterator[tuple[int, list[TruthRow]]]:
        """Yield the sample and the rows of each truth epoch among those samples."""
        self._checked_start(first, count)
        for index in map(self.scenario.epoch_sample, self.scenario.epochs_among(first, count)):
            sample = self.scenario.first_sample + index
            yield index, self.prepared(sample).rays.truth(sample)

    def control(self, commands: Sequence[Command], rendered: int) -> tuple[int, bool]:
        """Obey all or none once `rendered` samples are out. Return the sample, and if late."""
        now = self.scenario.first_sample + rendered
        changes = [command.change(self.scenario, now) for command in commands]
        timely = [change._replace(sample=max(change.sample, now)) for change in changes]
        change, last = changes[-1], timely[-1].sample
        self.timeline.forget_before(now)
        before = self.timeline.interval(last)
        for one in timely:
            self.timeline.add(one)
        share, noise_dbfs = self._clipping(self.timeline.interval(last), now)
        # A stream that is beyond full scale already is meant for floats.
        if share > _MOST_CLIPPED and self._clipping(before, now)[0] <= _MOST_CLIPPED:
            for one in timely:
                self.timeline.remove(one)
            raise InputError(
                f"it would clip {share:.0%} of the samples; start with noise_dbfs at "
                f"{math.floor(noise_dbfs)} to leave room for it"
            )
        self._prepared = None
        return last - self.scenario.first_sample, change.sample < now

    def _clipping(self, interval: ConstantInterval, now: int) -> tuple[float, float]:
        """Try an interval's final levels on the present sky.

        Return the share of the samples that clip, and the noise level that would leave room.
        """
        sent = self._transmissions(now)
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
            sent = self._transmissions(sample)
            rays = Rays(self.scenario, sent.geometry, self.timeline.interval(sample))
            held = self._prepared = Prepared(rays, sent.along(rays))
        return held

    def _transmissions(self, sample: int) -> Transmissions:
        """Return what is sent around a sample, and begin on the next."""
        index = sample // self._plan_samples
        end = self.scenario.first_sample + (self.scenario.sample_count or math.inf)
        wanted = [index, index + 1] if (index + 1) * self._plan_samples < end else [index]
        if any(n not in self._ahead for n in wanted):
            self._ahead = {n: one for n, one in self._ahead.items() if abs(n - index) <= 1}
            for n in wanted:
                self._ahead[n] = self._ahead.get(n) or self._planner.submit(self._prepare, n)
        return self._ahead[index].result()

    def _prepare(self, index: int) -> Transmissions:
        return Transmissions(self.scenario, self._overlays, Geometry(self.scenario, index))

    def _checked_start(self, first: int, count: int) -> int:
        sample = self.scenario.first_sample + first
        if sample + count > self.scenario.covered_samples:
            end = math.ceil(self.scenario.time_of(sample + count))
            what = f"{format_bdt(end)}, which the run has reached"
            raise self.scenario.uncovered(what, self.scenario.time_of(self.scenario.first_sample))
        if (sample + count) / self.settings.samp_rate > self.scenario.motion.duration_s + 1e-3:
            raise InputError(f"the trajectory ends after {self.scenario.motion.duration_s:.10g} s")
        return sample

    def _warn(self, geometry: Geometry, sample: int, count: int) -> None:
        for outage in geometry.outages:
            if outage not in self._warned and self.scenario.time_of(sample + count) > outage.begin:
                self._warned.add(outage)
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


class B1Simulator:
    """BeiDou B1 and GPS L1 samples and their truth, without GNU Radio. B1A is a stand-in.

    Samples are counted from the first of the run, and any range of them can be had in any order.
    """

    @takes(SimulatorSettings)
    def __init__(self, settings: SimulatorSettings) -> None:
        self._engine = Engine(settings)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings with every default resolved; they make the same samples again."""
        return self._engine.scenario.resolved()

    @property
    def clipped_samples(self) -> int:
        """How many of the samples rendered so far had I or Q beyond full scale."""
        return self._engine.clipped_samples

    def render(self, first: int, count: int, format: str = "cf32") -> NDArray[Any]:
        """Return complex64 [count] for cf32, or integers [count, 2] for ci16 and ci8."""
        first, count = _checked_range(first, count)
        out = FORMATS[choice("format", format, FORMATS)].empty(count)
        self._engine.render_into(first, out)
        return out

    def truth(self, first: int = 0, count: int = 1) -> list[TruthRow]:
        """Return the truth file's rows for the epochs among those samples."""
        epochs = self._engine.epochs(*_checked_range(first, count))
        return [row for _, rows in epochs for row in rows]


def _checked_range(first: int, count: int) -> tuple[int, int]:
    return whole_number("first", first, 0, 2**62), whole_number("count", count, 0, 2**62)
