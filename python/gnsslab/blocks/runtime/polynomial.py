"""What the predistorter and the amplifier model share: a cascade run over a stream."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pmt

from ...compute.backends import select_backend
from ...compute.predistort import make_evaluator
from ...compute.predistort.plan import Evaluator
from ...core.errors import log
from ...dpd.cascade import Cascade
from ...dpd.coefficients import Coefficients
from ...dpd.schedule import Schedule
from .base import Block
from .ring import RingLock

CHANGE_TAG = pmt.intern("dpd_coefficients")
# A call into Python costs 0.1 ms, so calls must be long. As the output multiple, this also makes
# the block upstream allocate a large buffer. Our forecast ignores it, so no tail is dropped.
_CALL_SAMPLES = {"cpu": 1 << 19, "cuda": 1 << 22}
_PAST = 256  # more than any cascade reads
_BURST_EDGES = ((pmt.intern("tx_sob"), 0), (pmt.intern("tx_eob"), 1))
# GNU Radio does not tell a Python block that its input has ended. Samples that wait for later ones
# are put out once none has come for this long.
_END_OF_INPUT_S = 0.5


class PolynomialBlock(Block):
    """Output n belongs to input n, so tags keep their places."""

    def __init__(
        self,
        name: str,
        stages: Sequence[Coefficients],
        backend: str,
        threads: int | None,
        buffer: int | None = None,
    ) -> None:
        self._backend = select_backend(backend, threads)
        self._schedule = Schedule(Cascade(stages))
        self._evaluator: Evaluator | None = make_evaluator(self._backend)
        super().__init__(name, [np.complex64], [np.complex64])
        self.set_history(_PAST + 1)
        self.set_max_noutput_items(buffer // 4 if buffer else _CALL_SAMPLES[self._backend.name])
        self.set_min_output_buffer(0, 3 * self.output_multiple())
        self._locks: list[RingLock] = []
        self._starved_since: float | None = None
        self._flushed_at: int | None = None

    def set_max_noutput_items(self, count: int) -> None:
        # The scheduler rounds the maximum down to the multiple, and would hang at zero.
        self.set_output_multiple(count)
        self.gateway.set_max_noutput_items(count)

    def _begin(self) -> None:
        self._starved_since = None
        self._evaluator = self._evaluator or make_evaluator(self._backend)
        self._schedule.cascade.apply(self._evaluator, np.zeros(1, np.complex64))  # a warm-up

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        assert self._evaluator is not None
        window, out, read = inputs[0], outputs[0], self.nitems_read(0)
        self._locks = self._locks or [RingLock(self._backend, ring) for ring in (window, out)]
        available = len(window) - _PAST
        edges = [
            tag.offset - read + shift
            for key, shift in _BURST_EDGES
            for tag in self.get_tags_in_range(0, read, read + available, key)
            if not pmt.is_false(tag.value)
        ]
        advance = partial(self._schedule.advance, self._evaluator, window, _PAST, edges, out)
        count, changes = advance()
        if count:
            self._note_progress()
        elif self._input_has_ended():
            count, changes = advance(is_last=True)
            self._flushed_at = self._schedule.sample
        for index, latency in changes:
            self.add_item_tag(0, read + index, CHANGE_TAG, pmt.to_pmt({"latency_samples": latency}))
        return count

    def _input_has_ended(self) -> bool:
        """Wait a little for input. The scheduler would end the block if it did the waiting."""
        now = time.monotonic()
        self._starved_since = self._starved_since or now
        waited = now - self._starved_since
        time.sleep(min(max(waited / 2, 2e-4), 5e-3))
        return waited > _END_OF_INPUT_S

    def _note_progress(self) -> None:
        if self._flushed_at is not None:
            log.warning(
                "%s: the input paused at sample %d, and lead taps took that for its end; mark the "
                "ends of bursts with tx_eob",
                self._name,
                self._flushed_at,
            )
        self._starved_since = self._flushed_at = None

    def _end(self) -> None:
        locks, self._locks = self._locks, []
        for lock in locks:
            lock.release()
        self._evaluator = None
        self.set_max_output_buffer(0, -1)  # or GNU Radio 3.10.5 shrinks the buffer on restart
