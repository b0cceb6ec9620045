"""What the simulators' source blocks share."""

import json
from collections.abc import Sequence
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
    """Has an output for each engine. They share one rate and back end."""

    def __init__(
        self, name: str, engines: Sequence[B1Engine | RdssEngine], output_type: str, latency_s: Any
    ) -> None:
        self._engines, self._samp_rate = engines, engines[0].settings.samp_rate
        buffer = buffer_samples(self._samp_rate, latency_s, engines[0].backend.name == "cuda")
        item = STREAM_ITEMS[choice("output_type", output_type, STREAM_ITEMS)]
        super().__init__(name, None, [item] * len(engines))
        self._locks: list[RingLock] = []
        self._is_recorded = False
        self._enlarge_output(buffer, len(engines))
        self.message_port_register_out(pmt.intern("status"))

    def _begin(self) -> None:
        self._watch_margin(self._samp_rate)
        # Truth costs time, so it is tagged only for a recording.
        self._is_recorded = self._supervisor.topology.feeds(self.alias(), "recording_sink")

    def _prepare_outputs(self, outputs: list[Any]) -> None:
        self._locks = self._locks or [RingLock(self._engines[0].backend, out) for out in outputs]

    def _tag_description(self) -> None:
        """Call this for the first sample after every start, as a restart drops the earlier tags."""
        for port, engine in enumerate(self._engines):
            tuning = {"rx_rate": self._samp_rate, "rx_freq": engine.settings.center_freq}
            self._tag_next(tuning | {METADATA_TAG: json.dumps(engine.metadata())}, port=port)

    def _end(self) -> None:
        while self._locks:
            self._locks.pop().release()
        for engine in self._engines:
            engine.release()
        if clipped := sum(engine.clipped_samples for engine in self._engines):
            log.warning("%s", clipping_warning(clipped))
