"""Works out what reaches an antenna, a plan ahead of the samples, on another thread."""

import math
from collections.abc import Sequence
from concurrent.futures import Future, wait

from ..core.workers import Workers
from ..geometry.live_antenna import Live
from .channels import Transmissions
from .geometry import PLAN_SEGMENTS, Geometry, knot_paths, plan_span
from .live_geometry import LIVE_PLAN_SEGMENTS, LiveGeometry, Prediction
from .overlays import Overlays
from .scenario import Scenario

Plans = dict[Scenario, Transmissions]


class Planner:
    """The outputs of one antenna share its geometry, and all share the messages."""

    def __init__(self, outputs: Sequence[Scenario]) -> None:
        self._outputs, self._thread = outputs, Workers(1, "gnsslab-planner")
        self.release()

    def release(self) -> None:
        """End the thread and free the plans. They come back when needed."""
        self._thread.release()
        self._overlays = Overlays(self._outputs[0].messages, len(self._outputs[0].every_link))
        self.forget()

    def forget(self) -> None:
        # By antenna, then by the plan's first sample.
        self._ahead: dict[object, dict[int, Future[Plans]]] = {}

    def finish(self) -> None:
        wait([plans for held in self._ahead.values() for plans in held.values()])

    def transmissions(self, output: Scenario, sample: int) -> Transmissions:
        """Return what is sent around a sample, and begin on the next."""
        segments = LIVE_PLAN_SEGMENTS if isinstance(output.motion, Live) else PLAN_SEGMENTS
        span = plan_span(output.settings.samp_rate, sample, segments)
        size, end = span.stop - span.start, output.first_sample + (output.sample_count or math.inf)
        wanted = [span.start, span.stop] if span.stop < end else [span.start]
        held = self._ahead.get(output.motion, {})
        if any(first not in held for first in wanted):
            held = {first: one for first, one in held.items() if abs(first - span.start) <= size}
            for first in wanted:
                if first not in held:
                    held[first] = self._plan(output, range(first, first + size, span.step))
            self._ahead[output.motion] = held
        return held[span.start].result()[output]

    def _plan(self, output: Scenario, span: range) -> Future[Plans]:
        motion, overlays = output.motion, self._overlays
        prediction = Prediction(output, motion, span) if isinstance(motion, Live) else None

        def prepare() -> Plans:
            paths = knot_paths(output, span, prediction)
            return {
                one: Transmissions(
                    one,
                    overlays,
                    LiveGeometry(one, span, paths, prediction)
                    if prediction
                    else Geometry(one, span, paths),
                )
                for one in self._outputs
                if one.motion is motion
            }

        return self._thread.submit(prepare)
