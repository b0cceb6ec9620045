"""The BeiDou B1 source block."""

import json
from typing import Any

import pmt

from ..errors import log
from ..files.formats import clipping_warning
from ..simulator.engine import Engine
from ..values import choice
from .base import METADATA_TAG, STREAM_ITEMS, WORK_DONE, Block
from .ring import RingLock


class b1_source(Block):
    """BeiDou B1I, B1C and a B1A stand-in, as an antenna at one place receives them.

    Output: I + jQ with `center_freq` at 0 Hz, as `complex` or `sc16`. Message outputs: `truth`,
    once an epoch, and `status`. Without `duration_s` it runs until it is stopped.

    Settings: samp_rate, center_freq, bandwidth, signals, satellites, b1c_satellites, nav, start,
    offset_s, duration_s, position, mask_deg, ionosphere, troposphere, cn0_dbhz, b1a_cn0_dbhz,
    noise, noise_dbfs, seed, truth_rate_hz, backend, threads. See docs/b1-source.md.
    """

    def __init__(self, *, output_type: str = "complex", **settings: Any) -> None:
        item = STREAM_ITEMS[choice("output_type", output_type, STREAM_ITEMS)]
        self._engine = Engine(**settings)
        super().__init__("b1_source", None, [item])
        self._sample = 0  # GNU Radio's own count restarts with the flowgraph
        self._lock: RingLock | None = None
        for port in ("truth", "status"):
            self.message_port_register_out(pmt.intern(port))
        self._enlarge_output(self._engine.settings.samp_rate)

    def _begin(self) -> None:
        self._engine.warm_up(self._sample)

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        engine, out = self._engine, outputs[0]
        if engine.scenario.sample_count is not None:
            out = out[: engine.scenario.sample_count - self._sample]
        if len(out) == 0:
            self._status("finished")
            return WORK_DONE
        self._lock = self._lock or RingLock(engine.backend, out)
        if self._sample == 0:
            self._announce()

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

    def _end(self) -> None:
        lock, self._lock = self._lock, None
        if lock:
            lock.release()
        self._engine.release()
        if self._engine.clipped_samples:
            log.warning("%s", clipping_warning(self._engine.clipped_samples))

    def _announce(self) -> None:
        settings = self._engine.settings
        tags = {
            "rx_rate": settings.samp_rate,
            "rx_freq": settings.center_freq,
            METADATA_TAG: json.dumps(self._engine.metadata()),
        }
        self._tag_next(tags)
        self._status("started")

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
