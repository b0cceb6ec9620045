"""What the predistorter and the amplifier model share: a cascade run over a stream."""

from typing import Any

import numpy as np
import pmt

from ...compute.backends import select_backend
from ...compute.predistort import make_evaluator
from ...compute.predistort.plan import Evaluator
from ...dpd.cascade import Cascade
from ...dpd.schedule import Schedule
from .base import Block
from .ring import RingLock

CHANGE_TAG = pmt.intern("dpd_coefficients")
# A call into Python costs 0.1 ms, so calls must be long. As the output multiple, this also makes
# the block upstream allocate a large buffer. Our forecast ignores it, so no tail is dropped.
_CALL_SAMPLES = {"cpu": 1 << 19, "cuda": 1 << 22}
PAST = 256  # more than any cascade reads
_BURST_EDGES = ((pmt.intern("tx_sob"), 0), (pmt.intern("tx_eob"), 1))


class PolynomialBlock(Block):
    """Output n belongs to input n, so tags keep their places."""

    _ports_needing_end = (0,)

    def __init__(
        self,
        name: str,
        cascade: Cascade,
        backend: str,
        threads: int | None,
        buffer: int | None = None,
    ) -> None:
        self._backend = select_backend(backend, threads)
        self._schedule = Schedule(cascade)
        self._evaluator: Evaluator | None = make_evaluator(self._backend)
        super().__init__(name, [np.complex64], [np.complex64])
        self.set_history(PAST + 1)
        self.set_max_noutput_items(buffer // 4 if buffer else _CALL_SAMPLES[self._backend.name])
        self.set_min_output_buffer(0, 3 * self.output_multiple())
        self._locks: list[RingLock] = []
        self._held = 0  # samples whose outputs wait for later ones
        self._input_has_ended = False

    def set_max_noutput_items(self, count: int) -> None:
        # The scheduler rounds the maximum down to the multiple, and would hang at zero.
        self.set_output_multiple(count)
        self.gateway.set_max_noutput_items(count)

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # Asking for more once the input has ended would end this block, with samples still held.
        is_waiting = self._held and not self._supervisor.topology.input_has_ended(self.alias())
        return [PAST + 1 + self._held * bool(is_waiting)]

    def _begin(self) -> None:
        self._held, self._input_has_ended = 0, False
        self._evaluator = self._evaluator or make_evaluator(self._backend)
        self._schedule.cascade.apply(self._evaluator, np.zeros(1, np.complex64))  # a warm-up

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        assert self._evaluator is not None
        window, out, read = inputs[0], outputs[0], self.nitems_read(0)
        self._locks = self._locks or [RingLock(self._backend, ring) for ring in (window, out)]
        available = len(window) - PAST
        edges = [
            tag.offset - read + shift
            for key, shift in _BURST_EDGES
            for tag in self.get_tags_in_range(0, read, read + available, key)
            if not pmt.is_false(tag.value)
        ]
        count, changes = self._schedule.advance(
            self._evaluator, window, PAST, edges, out, is_last=self._input_has_ended
        )
        self._held = 0 if count else available
        if self._held:  # this call's window may be older than the end, but the next call's is not
            self._input_has_ended = self._supervisor.topology.input_has_ended(self.alias())
        for index, latency in changes:
            self.add_item_tag(0, read + index, CHANGE_TAG, pmt.to_pmt({"latency_samples": latency}))
        return count

    def _end(self) -> None:
        locks, self._locks = self._locks, []
        for lock in locks:
            lock.release()
        self._evaluator = None
        self.set_max_output_buffer(0, -1)  # or GNU Radio 3.10.5 shrinks the buffer on restart
