"""Works out what reaches an antenna, a plan ahead of the samples, on another thread."""

import math
from collections.abc import Sequence
from concurrent.futures import Future, wait

from ..core.workers import Workers
from ..geometry.live_antenna import Live
from .channels import Transmissions
from .geometry import Geometry, Knots, plan_span
from .live_geometry import LiveGeometry, Prediction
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
        self._overlays = Overlays(self._outputs[0].messages)
        self.forget()

    def forget(self) -> None:
        # By antenna, then by span.
        self._ahead: dict[object, dict[range, Future[Plans]]] = {}

    def finish(self) -> None:
        wait([plans for held in self._ahead.values() for plans in held.values()])

    def transmissions(self, output: Scenario, sample: int) -> Transmissions:
        """Return what is sent around a sample, and begin on the next."""
        span = plan_span(output, sample)
        end = output.first_sample + (output.sample_count or math.inf)
        wanted = [span, plan_span(output, span.stop)] if span.stop < end else [span]
        held = self._ahead.get(output.motion, {})
        if any(one not in held for one in wanted):
            held = {s: held[s] for s in held if s.stop >= span.start and s.start <= span.stop}
            for one in wanted:
                held[one] = held.get(one) or self._plan(output, one)
            self._ahead[output.motion] = held
        return held[span].result()[output]

    def _plan(self, output: Scenario, span: range) -> Future[Plans]:
        motion, overlays = output.motion, self._overlays
        prediction = Prediction(output, motion, span) if isinstance(motion, Live) else None

        def prepare() -> Plans:
            knots = Knots.of(output, span, prediction or motion)
            return {
                one: Transmissions(
                    one,
                    overlays,
                    LiveGeometry(one, knots, prediction) if prediction else Geometry(one, knots),
                )
                for one in self._outputs
                if one.motion is motion
            }

        return self._thread.submit(prepare)
