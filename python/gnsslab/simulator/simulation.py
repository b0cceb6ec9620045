"""A run of a scenario: an engine for each output, and the commands and states that all obey."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from numpy.typing import NDArray

from ..compute.backends import select_backend
from ..core.errors import InputError
from ..core.settings import takes
from ..core.values import choice, whole_number
from ..geometry.live_motion import BEFORE_THE_RUN
from ..io.formats import FORMATS
from ..io.live_input import LiveInput
from ..io.recording import TruthRow
from .control import Command, VehicleState
from .engine import Engine, Shared
from .live_geometry import HISTORY_S, true_time_s
from .outputs import check_output_names
from .planner import Planner
from .scenario import Scenario
from .scenario_file import warn_of_corrections
from .settings import SimulatorSettings
from .timeline import change_by

_FURTHEST_STATE_S = 3600


class Simulation:
    def __init__(self, settings: SimulatorSettings) -> None:
        self.settings, self.scenario = settings, Scenario(settings)
        warn_of_corrections(settings.scenario, self.scenario.vehicle.corrections)
        self.backend = select_backend(settings.backend, settings.threads, settings.devices)
        self.live_input, self.live_vehicle = LiveInput(), self.scenario.antennas.live_vehicle
        outputs = [*map(self.scenario.for_output, settings.chosen_outputs)] or [self.scenario]
        self._planner = Planner(outputs)
        self.engines = [
            Engine(settings, Shared(one, self._planner, self.backend)) for one in outputs
        ]

    @property
    def clipped_samples(self) -> int:
        return sum(engine.clipped_samples for engine in self.engines)

    def control(self, commands: Sequence[Command], rendered: int) -> tuple[int, bool]:
        """Obey all or none once `rendered` samples are out. Return the sample, and if late."""
        now = self.scenario.first_sample + rendered
        for command in commands:
            check_output_names(command.outputs, self.settings.outputs, "it")
        asked = [
            [
                change_by(one.at(engine.settings.output_name), engine.scenario, now)
                for one in commands
            ]
            for engine in self.engines
        ]
        if not all(any(one.links.any() for one in own) for own in zip(*asked, strict=True)):
            raise InputError("it applies to no signal of this run")
        if any(command.echoes_on for command in commands) and not self.settings.echoes:
            raise InputError("the scenario has no echoes to switch on")
        with ExitStack() as on_refusal:
            for engine, changes in zip(self.engines, asked, strict=True):
                timely = [one._replace(sample=max(one.sample, now)) for one in changes]
                engine.change(timely, now)
                on_refusal.callback(engine.undo, timely)
            on_refusal.pop_all()
        for command, change in zip(commands, timely, strict=True):
            keys = command.stored() | {"time_s": change.sample / self.settings.samp_rate}
            self.live_input.add("commands", {key: keys[key] for key in keys if key != "sample"})
        return timely[-1].sample - self.scenario.first_sample, asked[0][-1].sample < now

    def move(self, state: VehicleState, rendered: int) -> bool:
        """Follow a state once `rendered` samples are out. Return whether it is late."""
        if not self.live_vehicle:
            raise InputError('the antenna follows states only with trajectory="live"')
        if self.settings.states:
            raise InputError("the scenario has its own states; give states=[] to send others")
        now_s = true_time_s(self.scenario, self.scenario.first_sample + rendered)
        if abs(state.time_s - now_s) > _FURTHEST_STATE_S:
            raise InputError("time_s is over an hour from the stream's; count it from the start")
        self.scenario.antennas.follow(state, now_s if rendered else BEFORE_THE_RUN)
        self.live_input.add("states", state.stored() | ({"arrived_s": now_s} if rendered else {}))
        if not rendered:  # the antenna may yet begin anywhere
            self._planner.forget()
        elif not self.live_input.is_recorded:
            self.scenario.antennas.forget_before(now_s - HISTORY_S)
        for engine in self.engines:
            engine.forget_plan()
        return rendered > 0 and state.time_s < now_s


class B1Simulator:
    """BeiDou, GPS and Galileo samples and their truth, without GNU Radio. B1A is a stand-in.

    Samples are counted from the first of the run, and any range of them can be had in any order.
    Where the scenario has several outputs, `output` names the one that is meant.
    """

    @takes(SimulatorSettings)
    def __init__(self, settings: SimulatorSettings) -> None:
        self._simulation, self._lock = Simulation(settings), threading.Lock()

    @property
    def settings(self) -> dict[str, Any]:
        """The settings with every default resolved; they make the same samples again."""
        return self._simulation.scenario.resolved()

    @property
    def outputs(self) -> list[str]:
        """The names of the scenario's outputs, if it has any."""
        return [output.name for output in self._simulation.settings.chosen_outputs]

    @property
    def clipped_samples(self) -> int:
        """How many of the samples rendered so far had I or Q beyond full scale."""
        return self._simulation.clipped_samples

    def render(
        self, first: int, count: int, format: str = "cf32", output: str | None = None
    ) -> NDArray[Any]:
        """Return complex64 [count] for cf32, or integers [count, 2] for ci16 and ci8."""
        first, count = _checked_range(first, count)
        out = FORMATS[choice("format", format, FORMATS)].empty(count)
        with self._lock:
            self._engine_of(output).render_into(first, out)
        return out

    def truth(self, first: int = 0, count: int = 1, output: str | None = None) -> list[TruthRow]:
        """Return the truth file's rows for the epochs among those samples."""
        with self._lock:
            epochs = self._engine_of(output).epochs(*_checked_range(first, count))
            return [row for _, rows in epochs for row in rows]

    def _engine_of(self, output: str | None) -> Engine:
        if output is None and len(self.outputs) > 1:
            raise InputError(f"the scenario has several outputs; give output={self.outputs[0]!r}")
        if output is None:
            return self._simulation.engines[0]
        check_output_names([output], self._simulation.settings.chosen_outputs, "output")
        return self._simulation.engines[self.outputs.index(output)]


def _checked_range(first: int, count: int) -> tuple[int, int]:
    return whole_number("first", first, 0, 2**62), whole_number("count", count, 0, 2**62)
