"""Renders bursts that are all known in advance, as a schedule's are."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

from numpy.typing import NDArray

from ..compute.render.plan import RenderPlan
from ..core.workers import Workers
from .bursts import Burst
from .engine import Engine
from .on_air import RINGING_SAMPLES


class ScheduledStream:
    """The next chunk's bursts are coded and planned on a second thread while this one renders."""

    def __init__(self, engine: Engine, bursts: Iterable[Burst]) -> None:
        self._engine, self._waiting = engine, deque(sorted(bursts))
        self._planner = Workers(1, "gnsslab-bursts")
        self._ahead: Future[RenderPlan] | None = None

    def fill(self, first: int, chunk: NDArray[Any]) -> None:
        """Call this for chunks in order, none longer than the one before."""
        count = len(chunk)
        plan = self._ahead.result() if self._ahead else self._plan(first, count)
        self._ahead = self._planner.submit(self._plan, first + count, count)
        self._engine.render_plan(plan, first, chunk)

    def close(self) -> None:
        self._planner.release()

    def _plan(self, first: int, count: int) -> RenderPlan:
        begun = []
        while self._waiting and self._waiting[0].sample - RINGING_SAMPLES < first + count:
            begun.append(self._waiting.popleft())
        self._engine.on_air.add(begun)
        return self._engine.on_air.plan(first, count)
