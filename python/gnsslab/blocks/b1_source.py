"""The GNSS source block."""

import math
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import pmt

from ..core.errors import InputError, log
from ..core.settings import takes
from ..core.values import Names, Number
from ..geometry.motion import geodetic
from ..simulator.control import Command, VehicleState
from ..simulator.live_geometry import true_time_s
from ..simulator.settings import SourceSettings
from ..simulator.simulation import Simulation
from ..systems import parse_satellites
from .runtime.base import LIVE_INPUT_TAG, TRUTH_TAG, WORK_DONE
from .runtime.json_lines import JsonLines, Request
from .runtime.messages import to_json, to_time
from .runtime.rendering_source import RenderingSource
from .runtime.time_line import SAMPLE_TAG

Reply = Callable[[dict[str, Any]], None]
_MOST_WAITING = 200_000


class b1_source(RenderingSource):
    """BeiDou, GPS and Galileo signals, as an antenna receives them. B1A is a stand-in.

    Output: I + jQ with `center_freq` at 0 Hz, as `complex` or `sc16`. A scenario with `outputs`
    has a port for each. Message inputs: `control`, and `motion` for a live trajectory. Message
    outputs: `truth`, once an epoch, and `status`. Without `duration_s` or a trajectory file it runs
    until it is stopped.
    """

    @takes(SourceSettings)
    def __init__(self, settings: SourceSettings) -> None:
        self._tx_time_s = settings.tx_time_s
        self._simulation = simulation = Simulation(settings)
        foreseen = 0 if simulation.live_vehicle else simulation.scenario.sample_count or math.inf
        super().__init__(
            "b1_source", simulation.engines, settings.output_type, settings.latency_s, foreseen
        )
        self._sample = 0  # GNU Radio's own count restarts with the flowgraph
        self._waiting: deque[tuple[Request, str, Reply | None]] = deque()  # from any thread
        self._counts = dict.fromkeys(("states", "late_states", "rejected_states"), 0)
        self._extrapolated_s, self._tagged_entries, self._is_warm = 0.0, 0, False
        for port in ("control", "motion"):
            self._listen(port, partial(self._take, port, JsonLines()))
        self.message_port_register_out(pmt.intern("truth"))

    @property
    def outputs(self) -> list[str]:
        """The names of the scenario's outputs, if it has any, in the order of the ports."""
        return [output.name for output in self._simulation.settings.chosen_outputs]

    @takes(Command)
    def command(self, command: Command) -> None:
        """Change levels or switches, from any thread. `status` answers, as it does `control`."""
        self._submit(command.stored() | {"id": command.id}, "control")

    @takes(VehicleState)
    def move(self, state: VehicleState) -> None:
        """Give a live trajectory a state, from any thread. `status` answers it."""
        self._submit(state.stored() | {"id": state.id}, "motion")

    def set_cn0_dbhz(self, cn0_dbhz: Number) -> None:
        """Set every signal's level, but for a B1A that has one of its own."""
        settings = self._simulation.settings
        if signals := [s.name for s in settings.every_signal if settings.own_cn0_dbhz(s) is None]:
            self._submit({"cn0_dbhz": cn0_dbhz, "signals": signals}, "control")

    def set_muted_satellites(self, muted_satellites: Names) -> None:
        """Mute those satellites, and no others."""
        self._submit({"muted_satellites": muted_satellites}, "control")

    def set_echoes_on(self, echoes_on: bool) -> None:
        self._submit({"echoes_on": echoes_on}, "control")

    def _submit(self, request: Request, port: str, reply: Reply | None = None) -> None:
        """It is obeyed before the next samples. `reply` gets the answer in place of `status`."""
        if len(self._waiting) >= _MOST_WAITING:
            raise InputError(f"{_MOST_WAITING:,} commands and states wait for the source to run")
        self._waiting.append((request, port, reply))

    def _take(self, port: str, lines: JsonLines, message: Any) -> None:
        self._obey_waiting()
        for request in lines.in_message(message):
            self._obey(request, port, None)

    def _obey_waiting(self) -> None:
        for _ in range(len(self._waiting)):
            self._obey(*self._waiting.popleft())

    def _obey(self, request: Request, port: str, reply: Reply | None) -> None:
        try:
            answer = self._applied(request, port)
        except InputError as error:
            reason = str(error).encode(errors="backslashreplace").decode()
            answer = {"event": "rejected", "reason": reason}
            self._counts["rejected_states"] += port == "motion"
            if not (reply or self._has_listeners("status")):
                if port == "motion":
                    advice = "connect `status` to hear of others"
                    self._warn_once(f"b1_source skipped a state: {reason}; {advice}", port)
                else:
                    log.warning("b1_source skipped a command: %s", reason)
        answer = self._state() | answer | _id_of(request)
        if reply:
            reply(answer)
        elif self._has_listeners("status"):
            self._publish("status", answer)

    def _applied(self, request: Request, port: str) -> dict[str, Any]:
        if isinstance(request, InputError):
            raise request
        if request.keys() <= {"id"}:
            return {"event": "time"}
        if port == "motion":
            sample = self._sample
            is_late = self._simulation.move(VehicleState.from_keywords(request), sample)
            self._counts["states"] += 1
            self._counts["late_states"] += is_late
            self._is_warm &= sample > 0
        else:
            sample, is_late = self._simulation.control(_commands_in(request), self._sample)
        return {"event": "late" if is_late else "applied", "sample": sample}

    def _begin(self) -> None:
        self._warm_up()
        super()._begin()
        self._simulation.live_input.is_recorded |= self._is_recorded
        self._tagged_entries = 0

    def _warm_up(self) -> None:
        for engine in self._simulation.engines:
            engine.warm_up(self._sample)
        self._is_warm = True

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        simulation, scenario, count = self._simulation, self._simulation.scenario, len(outputs[0])
        if scenario.sample_count is not None:
            count = min(count, scenario.sample_count - self._sample)
        if count == 0:
            self._status("finished")
            return WORK_DONE
        self._prepare_outputs(outputs)
        if self.nitems_written(0) == 0:
            self._tag_every_output({SAMPLE_TAG: self._sample})
            self._tag_description()
        if self._sample == 0:
            if self._tx_time_s is not None:
                self._tag_every_output({"tx_time": to_time(Fraction(self._tx_time_s))})
            self._status("started")

        self._obey_waiting()
        if not self._is_warm:  # the first states have moved the antenna
            self._warm_up()
        if self._is_recorded:
            self._tag_live_input()
        count = self._start_ahead(outputs, count)
        clipped_before = simulation.clipped_samples
        for engine, out in zip(simulation.engines, outputs, strict=True):
            engine.render_into(self._sample, out[:count])
        self._send_truth(count)
        self._sample += count
        if vehicle := simulation.live_vehicle:
            beyond_s = max(self._stream_time_s(self._sample) - vehicle.known_until_s, 0)
            self._extrapolated_s += min(beyond_s, count / self._samp_rate)
        if simulation.clipped_samples > clipped_before:
            self._status("clipping")
        return count

    def _start_ahead(self, outputs: list[Any], room: int) -> int:
        """Give a GPU the next call's samples now, and return how many this call gives."""
        count, ahead = self._calls.call(room)
        started = [
            engine.start(self._sample + count - ahead, out[count - ahead : count])
            for engine, out in zip(self._simulation.engines, outputs, strict=True)
            if ahead
        ]
        return count - ahead if any(started) else count

    def _stream_time_s(self, sample: int) -> float:
        scenario = self._simulation.scenario
        return true_time_s(scenario, scenario.first_sample + sample)

    def _tag_every_output(self, tags: dict[str, Any]) -> None:
        for port in range(len(self._simulation.engines)):
            self._tag_next(tags, port=port)

    def _tag_live_input(self) -> None:
        live_input = self._simulation.live_input
        if live_input.count > self._tagged_entries:
            self._tag_every_output(
                {LIVE_INPUT_TAG: to_json(live_input.since(self._tagged_entries))}
            )
            self._tagged_entries = live_input.count

    def _send_truth(self, count: int) -> None:
        engines, is_heard = self._simulation.engines, self._has_listeners("truth")
        if not (is_heard or self._is_recorded):
            return
        for epoch in zip(*(engine.epochs(self._sample, count) for engine in engines), strict=True):
            sample, by_port = epoch[0][0], [rows for _, rows in epoch]
            for port, rows in enumerate(by_port if self._is_recorded else ()):
                self._tag_next({TRUTH_TAG: to_json(rows)}, sample - self._sample, port)
            if is_heard:
                self._publish("truth", self._truth_message(sample, by_port))

    def _truth_message(self, sample: int, by_port: list[list[Any]]) -> dict[str, Any]:
        scenario = self._simulation.scenario
        for name, rows in zip(self.outputs, by_port, strict=False):
            for row in rows:
                row["output"] = name
        place = geodetic(scenario.motion.ecef(np.array([self._stream_time_s(sample)])))
        return {
            "time_s": (scenario.first_sample + sample) / self._samp_rate,
            "sample": sample,
            "position": place[:, 0].tolist(),
            "signals": [row for rows in by_port for row in rows],
        }

    def _state(self) -> dict[str, Any]:
        simulation = self._simulation
        state = {
            "sample": self._sample,
            "stream_time_s": self._stream_time_s(self._sample),
            "clipped_samples": simulation.clipped_samples,
            "backend": simulation.backend.description,
        }
        if vehicle := simulation.live_vehicle:
            state |= self._counts
            state.update(missing_states=vehicle.missing_states, extrapolated_s=self._extrapolated_s)
        return state

    def _status(self, event: str, **details: Any) -> None:
        super()._status(event, **self._state() | details)


def _commands_in(keys: dict[str, Any]) -> list[Command]:
    if set(keys) != {"muted_satellites"}:
        return [Command.from_keywords(keys)]
    muted = parse_satellites("muted_satellites", keys["muted_satellites"])
    return [
        Command(mute=False),
        *([Command(mute=True, satellites=muted.as_given())] if muted else []),
    ]


def _id_of(request: Request) -> dict[str, Any]:
    """Return the id, if both a PMT and JSON can carry it."""
    given = request.get("id") if isinstance(request, dict) else None
    if isinstance(given, str):
        return {"id": given.encode(errors="backslashreplace").decode()}
    return {"id": given} if isinstance(given, int | float) and abs(given) < 2**63 else {}
