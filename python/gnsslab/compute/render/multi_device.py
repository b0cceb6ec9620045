"""Several devices, each rendering its own slice of time. Nothing is summed across them."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import describe, log
from ...core.workers import Workers
from .plan import Renderer, RenderPlan

Maker = Callable[[], Renderer]

_SHORTEST_TRIAL, _LONGEST_TRIAL = 1 << 17, 1 << 21  # samples
_JUDGED_S = 0.5  # of work, while running
_NEEDED_FACTOR = 1.1


class MultiDeviceRenderer(Renderer):
    def __init__(
        self,
        members: Sequence[Maker],
        spares: Sequence[Maker],
        samp_rate: float,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.members = [make() for make in members]
        self._spares, self._samp_rate, self._clock = list(spares), samp_rate, clock
        self._pool = Workers(len(members) + len(spares), "gnsslab-device")
        self._samples, self._busy_s = 0, 0.0

    def warm_up(self, plan: RenderPlan, first: int) -> None:
        for member in self.members:
            member.warm_up(plan, first)
        if self._spares and plan.segment_samples >= _SHORTEST_TRIAL:
            begin = first - (first - plan.first_sample) % plan.segment_samples
            trial = np.ones(min(_LONGEST_TRIAL, plan.segment_samples), np.complex64)
            while self._recruit(len(trial), self._timed(plan, begin, trial)[1]):
                self.members[-1].warm_up(plan, first)

    def render(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> int:
        clipped, busy_s = self._timed(plan, first, out)
        self._samples, self._busy_s = self._samples + len(out), self._busy_s + busy_s
        if self._busy_s > _JUDGED_S:
            self._recruit(self._samples, self._busy_s)
            self._samples, self._busy_s = 0, 0.0
        return clipped

    def start(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> bool:
        return len(self.members) == 1 and self.members[0].start(plan, first, out)

    def finish(self) -> None:
        self.members[0].finish()

    def _timed(self, plan: RenderPlan, first: int, out: NDArray[Any]) -> tuple[int, float]:
        began, count = self._clock(), len(self.members)
        cuts = pairwise(len(out) * n // count for n in range(count + 1))
        own, *others = [
            partial(member.render, plan, first + begin, out[begin:end])
            for member, (begin, end) in zip(self.members, cuts, strict=True)
        ]
        futures = [self._pool.submit(other) for other in others]
        try:
            clipped = own()
        finally:
            wait(futures)  # they write into the caller's buffer
        return clipped + sum(future.result() for future in futures), self._clock() - began

    def _recruit(self, samples: int, busy_s: float) -> bool:
        """Add a spare if that was too slow for real time, and tell whether one was added."""
        while self._spares and samples < _NEEDED_FACTOR * self._samp_rate * busy_s:
            self.finish()
            try:
                self.members.append(self._spares.pop(0)())
            except Exception as error:
                log.warning("another GPU is needed, but this one failed: %s", describe(error))
            else:
                return True
        return False
