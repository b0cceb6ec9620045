"""The BeiDou B1 source block."""

from typing import Any

import pmt

from ..simulator.engine import Engine
from .base import SAMPLE_TAG, WORK_DONE
from .rendering_source import RenderingSource


class b1_source(RenderingSource):
    """BeiDou B1I, B1C and a B1A stand-in, as an antenna at one place receives them.

    Output: I + jQ with `center_freq` at 0 Hz, as `complex` or `sc16`. Message outputs: `truth`,
    once an epoch, and `status`. Without `duration_s` it runs until it is stopped.

    Settings: samp_rate, center_freq, bandwidth, signals, satellites, b1c_satellites, nav, start,
    offset_s, duration_s, position, mask_deg, ionosphere, troposphere, cn0_dbhz, b1a_cn0_dbhz,
    noise, noise_dbfs, seed, truth_rate_hz, backend, threads. See docs/b1-source.md.
    """

    def __init__(self, *, output_type: str = "complex", **settings: Any) -> None:
        self._engine: Engine = Engine(**settings)
        super().__init__("b1_source", self._engine, output_type)
        self._sample = 0  # GNU Radio's own count restarts with the flowgraph
        for port in ("truth", "status"):
            self.message_port_register_out(pmt.intern(port))

    def _begin(self) -> None:
        self._engine.warm_up(self._sample)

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
        if self._sample == 0:
            self._tag_description()
            self._status("started")

        clipped_before = engine.clipped_samples
        engine.render_into(self._sample, out)
        if self._has_listeners("truth"):
            for sample, rows in engine.epochs(self._sample, len(out)):
                time_s = (engine.scenario.first_sample + sample) / engine.settings.samp_rate
                self._publish("truth", {"time_s": time_s, "sample": sample, "signals": rows})
        self._sample += len(out)
        if engine.clipped_samples > clipped_before:
            self._status("clipping")
        return len(out)

    def _status(self, event: str) -> None:
        self._publish(
            "status",
            {
                "event": event,
                "sample": self._sample,
                "clipped_samples": self._engine.clipped_samples,
                "backend": self._engine.backend.description,
            },
        )
