"""What the simulators' source blocks share."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pmt

from ...core.errors import log
from ...core.values import choice
from ...io.formats import clipping_warning
from ...rdss.engine import Engine as RdssEngine
from ...simulator.engine import Engine as B1Engine
from .base import METADATA_TAG, STREAM_ITEMS, Block
from .call_sizes import CallSizes
from .real_time import buffer_samples
from .ring import RingLock


class RenderingSource(Block):
    """Has an output for each engine. They share one rate and back end."""

    def __init__(
        self,
        name: str,
        engines: Sequence[B1Engine | RdssEngine],
        output_type: str,
        latency_s: Any,
        foreseen_samples: float = 0,
    ) -> None:
        """`foreseen_samples` need no live input. For many, a GPU's buffer may be longer."""
        self._engines, self._samp_rate = engines, engines[0].settings.samp_rate
        on_gpu = engines[0].backend.name == "cuda"
        buffer = buffer_samples(self._samp_rate, latency_s, on_gpu)
        item: Any = STREAM_ITEMS[choice("output_type", output_type, STREAM_ITEMS)]
        super().__init__(name, None, [item] * len(engines))
        self._locks: list[RingLock] = []
        self._is_recorded = False
        sample_bytes = np.dtype(item).itemsize * len(engines)
        may_grow = on_gpu and latency_s is None
        self._calls = CallSizes(buffer, sample_bytes, foreseen_samples if may_grow else 0)
        self._enlarge_output(buffer, len(engines))
        self.message_port_register_out(pmt.intern("status"))

    def _note_reader(self, kind: str) -> None:
        """Called for each block that is connected to an output."""
        before = self._calls.buffer
        self._calls.note_reader(kind)
        if self._calls.buffer != before:  # or it would undo a size that the user has set
            self._enlarge_output(self._calls.buffer, len(self._engines))

    def _begin(self) -> None:
        messages = self._supervisor.topology.messages
        self._calls.is_steered = any(edge.target == self.alias() for edge in messages)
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
        for engine in self._engines:
            engine.release()  # first, as it may still be writing to the buffers
        while self._locks:
            self._locks.pop().release()
        if clipped := sum(engine.clipped_samples for engine in self._engines):
            log.warning("%s", clipping_warning(clipped))
