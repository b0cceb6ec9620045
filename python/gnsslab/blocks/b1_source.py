"""The BeiDou B1 source block."""

from collections import deque
from fractions import Fraction
from typing import Any

import pmt

from ..core.errors import InputError, log
from ..core.settings import takes
from ..core.values import Names, Number
from ..simulator.control import Command
from ..simulator.engine import Engine
from ..simulator.settings import SourceSettings
from ..systems import parse_satellites
from .runtime.base import TRUTH_TAG, WORK_DONE
from .runtime.messages import to_json, to_time
from .runtime.rendering_source import RenderingSource
from .runtime.time_line import SAMPLE_TAG


class b1_source(RenderingSource):
    """BeiDou B1I, B1C, a B1A stand-in and GPS L1 C/A, as one antenna receives them.

    Output: I + jQ with `center_freq` at 0 Hz, as `complex` or `sc16`. Message input: `control`.
    Message outputs: `truth`, once an epoch, and `status`. Without `duration_s` or a trajectory
    file it runs until it is stopped.
    """

    @takes(SourceSettings)
    def __init__(self, settings: SourceSettings) -> None:
        self._tx_time_s = settings.tx_time_s
        self._engine: Engine = Engine(settings)
        super().__init__("b1_source", self._engine, settings.output_type, settings.latency_s)
        self._sample = 0  # GNU Radio's own count restarts with the flowgraph
        self._commands: deque[dict[str, Any]] = deque()  # setters run on other threads
        self._listen("control", self._take)
        self.message_port_register_out(pmt.intern("truth"))

    def set_cn0_dbhz(self, cn0_dbhz: Number) -> None:
        """Set every signal's level, but for a B1A that has one of its own."""
        settings = self._engine.settings
        if signals := [one.name for one in settings.signals if settings.own_cn0_dbhz(one) is None]:
            self._commands.append({"cn0_dbhz": cn0_dbhz, "signals": signals})

    def set_muted_satellites(self, muted_satellites: Names) -> None:
        """Mute those satellites, and no others."""
        self._commands.append({"muted_satellites": muted_satellites})

    def set_echoes_on(self, echoes_on: bool) -> None:
        self._commands.append({"echoes_on": echoes_on})

    def _take(self, message: Any) -> None:
        try:
            keys = pmt.to_python(message)
            keys = dict([keys] if isinstance(keys, tuple) else keys)  # a pair, from a Qt widget
        except (RuntimeError, TypeError, ValueError):
            self._reject({}, "it is neither a dictionary nor a pair of key and value")
        else:
            self._commands.append(keys)
            self._obey_commands()

    def _obey_commands(self) -> None:
        while self._commands:
            keys = self._commands.popleft()
            try:
                sample, is_late = self._engine.control(_commands_in(keys), self._sample)
            except InputError as error:
                self._reject(keys, str(error))
            else:
                self._status("late" if is_late else "applied", sample=sample, **_id_of(keys))

    def _reject(self, keys: dict[str, Any], reason: str) -> None:
        if self._has_listeners("status"):
            self._status("rejected", reason=reason, **_id_of(keys))
        else:
            log.warning("b1_source skipped a command: %s", reason)

    def _begin(self) -> None:
        self._engine.warm_up(self._sample)
        super()._begin()

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        engine, out = self._engine, outputs[0]
        if engine.scenario.sample_count is not None:
            out = out[: engine.scenario.sample_count - self._sample]
        if len(out) == 0:
            self._status("finished")
            return WORK_DONE
        self._prepare_output(out)
        if self.nitems_written(0) == 0:
            self._tag_next({SAMPLE_TAG: self._sample})
            self._tag_description()
        if self._sample == 0:
            if self._tx_time_s is not None:
                self._tag_next({"tx_time": to_time(Fraction(self._tx_time_s))})
            self._status("started")

        self._obey_commands()
        clipped_before = engine.clipped_samples
        engine.render_into(self._sample, out)
        self._send_truth(len(out))
        self._sample += len(out)
        if engine.clipped_samples > clipped_before:
            self._status("clipping")
        return len(out)

    def _send_truth(self, count: int) -> None:
        engine, is_heard = self._engine, self._has_listeners("truth")
        if not (is_heard or self._is_recorded):
            return
        for sample, rows in engine.epochs(self._sample, count):
            if self._is_recorded:
                self._tag_next({TRUTH_TAG: to_json(rows)}, after=sample - self._sample)
            if is_heard:
                time_s = (engine.scenario.first_sample + sample) / engine.settings.samp_rate
                self._publish("truth", {"time_s": time_s, "sample": sample, "signals": rows})

    def _status(self, event: str, **details: Any) -> None:
        state = {
            "sample": self._sample,
            "clipped_samples": self._engine.clipped_samples,
            "backend": self._engine.backend.description,
        }
        super()._status(event, **state | details)


def _commands_in(keys: dict[str, Any]) -> list[Command]:
    if set(keys) != {"muted_satellites"}:
        return [Command.from_keywords(keys)]
    muted = parse_satellites("muted_satellites", keys["muted_satellites"])
    return [Command(mute=False), *([Command(mute=True, satellites=muted)] if muted else [])]


def _id_of(keys: dict[str, Any]) -> dict[str, Any]:
    return {"id": keys["id"]} if isinstance(keys.get("id"), int | float | str) else {}
