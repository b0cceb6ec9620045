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
from ..geometry.live_motion import BEFORE_THE_RUN, LiveMotion
from ..io.formats import FORMATS
from ..io.live_input import LiveInput
from ..io.recording import SCENARIO_KEY, TruthRow
from .channels import Transmissions, waveforms
from .control import Command, VehicleState
from .geometry import PLAN_SEGMENTS, Geometry, segment_samples
from .headroom import roomy_noise_dbfs
from .live_geometry import HISTORY_S, LIVE_PLAN_SEGMENTS, LiveGeometry, Prediction, true_time_s
from .overlays import Overlays
from .rays import Rays
from .scenario import Scenario
from .scenario_file import warn_of_corrections
from .settings import SimulatorSettings
from .timeline import ConstantInterval, Timeline, change_by

_WORST_MISFIT_M = 0.002
_MOST_CLIPPED = 0.01
_HARMLESS_POWER = 0.1  # of full scale: Gaussian samples at this clip twice in 100,000
_FURTHEST_STATE_S = 3600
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
        self.live_input = LiveInput()
        motion = self.scenario.motion
        self.live_motion = motion if isinstance(motion, LiveMotion) else None
        segments = LIVE_PLAN_SEGMENTS if self.live_motion else PLAN_SEGMENTS
        self._plan_samples = segments * segment_samples(self.settings.samp_rate)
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
        changes = [change_by(command, self.scenario, now) for command in commands]
        if not all(change.links.any() for change in changes):
            raise InputError("it applies to no signal of this run")
        if any(change.echoes_on for change in changes) and not self.settings.echoes:
            raise InputError("the scenario has no echoes to switch on")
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
        for command, one in zip(commands, timely, strict=True):
            keys = command.stored() | {"time_s": one.sample / self.settings.samp_rate}
            self.live_input.add("commands", {key: keys[key] for key in keys if key != "sample"})
        self._prepared = None
        return last - self.scenario.first_sample, change.sample < now

    def move(self, state: VehicleState, rendered: int) -> bool:
        """Follow a state once `rendered` samples are out. Return whether it is late."""
        motion = self.live_motion
        if not motion:
            raise InputError('the antenna follows states only with trajectory="live"')
        if self.settings.states:
            raise InputError("the scenario has its own states; give states=[] to send others")
        now_s = true_time_s(self.scenario, self.scenario.first_sample + rendered)
        if abs(state.time_s - now_s) > _FURTHEST_STATE_S:
            raise InputError("time_s is over an hour from the stream's; count it from the start")
        motion.add(state.in_ecef(), now_s if rendered else BEFORE_THE_RUN)
        self.live_input.add("states", state.stored() | ({"arrived_s": now_s} if rendered else {}))
        if not rendered:  # the antenna may yet begin anywhere
            self._ahead = {}
        elif not self.live_input.is_recorded:
            motion.forget_before(now_s - HISTORY_S)
        self._prepared = None
        return rendered > 0 and state.time_s < now_s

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
            moved = None
            if self.live_motion and isinstance(sent.geometry, LiveGeometry):
                moved = sent.geometry.displacement(self.live_motion, sample)
            rays = Rays(self.scenario, sent.geometry, self.timeline.interval(sample), moved)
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
                self._ahead[n] = self._ahead.get(n) or self._plan(n)
        return self._ahead[index].result()

    def _plan(self, index: int) -> Future[Transmissions]:
        scenario, overlays = self.scenario, self._overlays
        prediction = self.live_motion and Prediction(scenario, self.live_motion, index)

        def prepare() -> Transmissions:
            if prediction:
                return Transmissions(scenario, overlays, LiveGeometry(scenario, index, prediction))
            return Transmissions(scenario, overlays, Geometry(scenario, index))

        return self._planner.submit(prepare)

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


class B1Simulator:
    """BeiDou, GPS and Galileo samples and their truth, without GNU Radio. B1A is a stand-in.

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
