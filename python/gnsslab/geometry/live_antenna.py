"""An antenna on a lever arm of a vehicle whose states arrive during the run."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ..core.arrays import Floats
from .attitude import arm_in_ecef
from .live_motion import LiveMotion, LivePath, State

_FASTEST_TURN_RAD_S = 2 * math.tau  # so that a jump in the attitude is no jump in a range


class LiveAntenna:
    """The vehicle's path plus the arm's, so that an error in the first spoils no baseline."""

    duration_s: float = math.inf
    start: Fraction | None = None
    corrections: tuple[str, ...] = ()

    def __init__(self, vehicle: LiveMotion, angles: Floats, arm_m: Sequence[float]) -> None:
        self._vehicle, self._arm_m = vehicle, arm_m
        self._arm = LivePath(arm_in_ecef(vehicle.ecef(np.zeros(1)), angles, arm_m)[:, 0])

    def turn(self, vehicle: State, angles: Floats, now_s: float) -> None:
        """Take the attitude of a state that the vehicle has just taken."""
        arm = arm_in_ecef(vehicle.position_m[:, None], angles, self._arm_m)[:, 0]
        velocity = np.zeros(3)
        if before := self._arm.latest_before(vehicle.time_s):
            span_s, fastest = vehicle.time_s - before.time_s, _FASTEST_TURN_RAD_S * math.hypot(*arm)
            rate = (arm - before.position_m) / span_s
            velocity = rate * fastest / max(math.hypot(*rate), fastest)
            arm = before.position_m + velocity * span_s
        self._arm.add(State(vehicle.time_s, arm, velocity), now_s)

    def ecef(self, time_s: Floats) -> Floats:
        return np.reshape([self.about(one, one)[0] for one in time_s.tolist()], (-1, 3)).T

    def span(self, time_s: float) -> tuple[float, float]:
        begins, ends = zip(self._vehicle.span(time_s), self._arm.span(time_s), strict=True)
        return max(begins), min(ends)

    def about(self, time_s: float, origin_s: float) -> Floats:
        return self._vehicle.about(time_s, origin_s) + self._arm.about(time_s, origin_s)

    def forget_before(self, time_s: float) -> None:
        self._arm.forget_before(time_s)


Live = LiveMotion | LiveAntenna
