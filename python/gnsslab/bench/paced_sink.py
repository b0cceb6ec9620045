"""A stand-in for a radio: it drains a finite FIFO by the clock."""

import time
from typing import Any

import numpy as np

from ..blocks.runtime.base import Block

_PACKET_S = 0.002


class Fifo:
    """It begins to drain at the first sample, and again after each underrun."""

    def __init__(self, samp_rate: float, capacity_s: float) -> None:
        self._samp_rate, self._capacity_s = samp_rate, capacity_s
        self.underruns = self._samples = 0
        self.lowest_s = capacity_s  # since it was first full
        self._first_plays: float | None = None
        self._has_filled = False
        self._pauses: list[tuple[int, float]] = []  # before which sample, and for how long

    @property
    def has_begun(self) -> bool:
        return self._first_plays is not None

    def plays_at(self, sample: int) -> float:
        assert self._first_plays is not None
        return self._first_plays + sample / self._samp_rate

    def played_at(self, sample: int) -> float:
        """For a sample that may have left before an underrun."""
        return self.plays_at(sample) - sum(length for at, length in self._pauses if at > sample)

    def offer(self, count: int, now: float) -> int:
        """Return how many of those samples fit."""
        if self._first_plays is None:
            self._first_plays = now
        held_s = self.plays_at(self._samples) - now
        if self._has_filled:
            self.lowest_s = min(self.lowest_s, held_s)
        if held_s < -1e-9:
            self.underruns += 1
            self._first_plays -= held_s
            self._pauses.append((self._samples, -held_s))
            self.lowest_s = held_s = 0
        taken = min(count, max(int((self._capacity_s - held_s) * self._samp_rate), 0))
        self._has_filled |= taken < count
        self._samples += taken
        return taken


class PacedSink(Block):
    def __init__(self, samp_rate: float, capacity_s: float) -> None:
        super().__init__("paced_sink", [np.complex64], None)
        self.fifo = Fifo(samp_rate, capacity_s)

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        taken = self.fifo.offer(len(inputs[0]), time.perf_counter())
        if taken < len(inputs[0]):
            time.sleep(_PACKET_S)
            taken += self.fifo.offer(len(inputs[0]) - taken, time.perf_counter())
        return taken
