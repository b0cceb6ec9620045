"""What the simulators' source blocks share."""

import json
from typing import Any

import pmt

from ...core.errors import log
from ...core.values import choice
from ...io.formats import clipping_warning
from ...rdss.engine import Engine as RdssEngine
from ...simulator.engine import Engine as B1Engine
from .base import METADATA_TAG, STREAM_ITEMS, Block
from .real_time import buffer_samples
from .ring import RingLock


class RenderingSource(Block):
    def __init__(
        self, name: str, engine: B1Engine | RdssEngine, output_type: str, latency_s: Any
    ) -> None:
        buffer = buffer_samples(engine.settings.samp_rate, latency_s, engine.backend.name == "cuda")
        super().__init__(
            name, None, [STREAM_ITEMS[choice("output_type", output_type, STREAM_ITEMS)]]
        )
        self._engine = engine
        self._lock: RingLock | None = None
        self._is_recorded = False
        self._enlarge_output(buffer)
        self.message_port_register_out(pmt.intern("status"))

    def _begin(self) -> None:
        self._watch_margin(self._engine.settings.samp_rate)
        # Truth costs time, so it is tagged only for a recording.
        self._is_recorded = self._supervisor.topology.feeds(self.alias(), "recording_sink")

    def _prepare_output(self, out: Any) -> None:
        self._lock = self._lock or RingLock(self._engine.backend, out)

    def _tag_description(self) -> None:
        """Call this for the first sample after every start, as a restart drops the earlier tags."""
        settings, metadata = self._engine.settings, json.dumps(self._engine.metadata())
        self._tag_next(
            {"rx_rate": settings.samp_rate, "rx_freq": settings.center_freq, METADATA_TAG: metadata}
        )

    def _end(self) -> None:
        lock, self._lock = self._lock, None
        if lock:
            lock.release()
        self._engine.release()
        if self._engine.clipped_samples:
            log.warning("%s", clipping_warning(self._engine.clipped_samples))
