"""Motion that is made from a vehicle's states while they arrive.

The path is the sum of two piecewise cubics. The *target* joins the states, and runs on beyond the
last. When a state moves the target at the present moment, the *blend* takes up the difference and
fades out. Nothing before a state's arrival changes, so the states and their arrivals give the
same path again.
"""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from fractions import Fraction
from statistics import median_low
from typing import NamedTuple

import numpy as np
import pymap3d

from ..core.arrays import Floats
from ..core.errors import InputError
from .motion import Place

TOP_SPEED_M_S, TOP_ACCELERATION_M_S2 = 20_000, 1000
BEFORE_THE_RUN = -math.inf
_SHORTEST_INTERVAL_S = 0.0009
_MOST_WAITING = 200_000
_FARTHEST_M = 100_000
# What rounding and a sender's integrator may leave between its positions and its velocities.
_SLACK_M, _SLACK_M_S = 0.5, 25
_ACCELERATES_S = 1.0  # beyond the last state; then the velocity is held
_BLEND_S, _GENTLE_BLEND_S, _GENTLE_M_S2 = 0.1, 5.0, 20
_ZERO = np.zeros(3)

# A time, and [power, axis] in the seconds since. The collector passes over plain tuples.
Cubic = tuple[float, Floats]


class State(NamedTuple):
    """In ECEF."""

    time_s: float
    position_m: Floats
    velocity_m_s: Floats
    acceleration_m_s2: Floats | None = None


def shifted(cubic: Floats, by: float) -> Floats:
    """Return the coefficients [power, ...] of a cubic, about an origin that much later."""
    weights = [1, by, by * by, by**3, 0, 1, 2 * by, 3 * by * by, 0, 0, 1, 3 * by, 0, 0, 0, 1]
    return np.array(weights).reshape(4, 4) @ cubic


def joining(first: State, second: State) -> Cubic:
    """Return the cubic that has the position and the velocity of both."""
    span = second.time_s - first.time_s
    ends = (second.position_m - first.position_m) / span, first.velocity_m_s, second.velocity_m_s
    weights = [[3 / span, -2 / span, -1 / span], [-2 / span**2, span**-2, span**-2]]
    return first.time_s, np.array([first.position_m, first.velocity_m_s, *np.dot(weights, ends)])


def _steady(time_s: float, position: Floats, velocity: Floats, pull: Floats = _ZERO) -> Cubic:
    return time_s, np.array([position, velocity, pull / 2, _ZERO])


def _size(vector: Floats) -> float:
    return math.hypot(*vector.tolist())


class _Pieces:
    def __init__(self, cubic: Cubic) -> None:
        self._begins, self._cubics = [-math.inf], [cubic]

    def span(self, time_s: float) -> tuple[float, float]:
        index = bisect_right(self._begins, time_s)
        return self._begins[index - 1], min(self._begins[index : index + 1], default=math.inf)

    def about(self, time_s: float, origin_s: float) -> Floats:
        own_s, cubic = self._cubics[bisect_right(self._begins, time_s) - 1]
        return shifted(cubic, origin_s - own_s)

    def replace(self, from_s: float, until_s: float, pieces: list[tuple[float, Cubic]]) -> None:
        """`pieces` have the times at which they begin, which may be before `from_s`."""
        kept = {max(begin_s, from_s): cubic for begin_s, cubic in pieces}
        old = slice(bisect_left(self._begins, from_s), bisect_left(self._begins, until_s))
        # In this order, another thread that looks into the past always finds its cubic.
        self._cubics[old], self._begins[old] = kept.values(), kept

    def forget_before(self, time_s: float) -> None:
        old = slice(1, max(bisect_right(self._begins, time_s) - 1, 1))
        del self._begins[old], self._cubics[old]


class LivePath:
    """Is at `rest` until it is given a state."""

    def __init__(self, rest: Floats) -> None:
        self._target = _Pieces(_steady(0, rest, _ZERO))
        self._blend = _Pieces(_steady(0, _ZERO, _ZERO))
        self._states: list[State] = []  # the last that has passed, and those ahead
        self._intervals_s: deque[float] = deque(maxlen=15)
        self.missing_states = 0

    @property
    def known_until_s(self) -> float:
        return self._states[-1].time_s if self._states else math.inf

    def latest_before(self, time_s: float) -> State | None:
        return next((one for one in reversed(self._states) if one.time_s < time_s), None)

    def span(self, time_s: float) -> tuple[float, float]:
        """Return when the cubic that holds at a time begins, and when it ends so far."""
        begins, ends = zip(self._target.span(time_s), self._blend.span(time_s), strict=True)
        return max(begins), min(ends)

    def about(self, time_s: float, origin_s: float) -> Floats:
        """Return the cubic that holds at a time as [power, axis], in seconds since the origin."""
        return self._target.about(time_s, origin_s) + self._blend.about(time_s, origin_s)

    def forget_before(self, time_s: float) -> None:
        self._target.forget_before(time_s)
        self._blend.forget_before(time_s)

    def add(self, state: State, now_s: float) -> None:
        """Follow a state from `now_s` on, which never goes back. An impossible one raises."""
        states = self._states
        del states[: max(bisect_right(states, now_s, key=lambda one: one.time_s) - 1, 0)]
        if len(states) >= _MOST_WAITING:
            raise InputError(f"{_MOST_WAITING:,} states are already waiting")
        index = bisect_right(states, state.time_s, key=lambda one: one.time_s)
        before = states[index - 1] if index else None
        after = states[index] if index < len(states) else None
        if after and after.time_s <= now_s:  # overtaken on the way
            self.missing_states = max(self.missing_states - 1, 0)
            return
        for first, second in ((before, state), (state, after)):
            if first and second:
                self._check(first, second)
        if not before and now_s > BEFORE_THE_RUN:
            before = self._setting_out(state, now_s)

        pieces = _pieces_around(before, state, after)
        from_s = max(pieces[0][0], now_s)
        if from_s == now_s > BEFORE_THE_RUN:
            origin_s, cubic = next(one for begin_s, one in reversed(pieces) if begin_s <= now_s)
            self._blend_away(self.about(now_s, now_s) - shifted(cubic, now_s - origin_s), now_s)
        self._target.replace(from_s, after.time_s if after else math.inf, pieces)
        if after:
            self.missing_states = max(self.missing_states - 1, 0)
        elif states:
            self._count_missing(state.time_s - states[-1].time_s)
        states.insert(index, state)

    def _check(self, first: State, second: State) -> None:
        """Raise InputError if one state cannot follow the other."""

    def _setting_out(self, state: State, now_s: float) -> State | None:
        """Return the antenna's own state, if it can reach the first from there in good time."""
        if state.time_s < now_s + 1:
            return None
        here = State(now_s, *self.about(now_s, now_s)[:2])
        try:
            self._check(here, state)
        except InputError:
            return None
        return here

    def _blend_away(self, error: Floats, now_s: float) -> None:
        away_m, speed_m_s = _size(error[0]), _size(error[1])
        if away_m > _FARTHEST_M:
            raise InputError(
                f"the antenna is {away_m / 1e3:,.0f} km from there; start the run with a position "
                "near the first state"
            )

        def needed_s(pull_m_s2: float) -> float:
            return max(math.sqrt(6 * away_m / pull_m_s2), 4 * speed_m_s / pull_m_s2)

        gentle_s = min(needed_s(_GENTLE_M_S2), _GENTLE_BLEND_S)
        end_s = now_s + max(_BLEND_S, gentle_s, needed_s(TOP_ACCELERATION_M_S2))
        fading = joining(State(now_s, error[0], error[1]), State(end_s, _ZERO, _ZERO))
        self._blend.replace(now_s, math.inf, [(now_s, fading), (end_s, _steady(0, _ZERO, _ZERO))])

    def _count_missing(self, interval_s: float) -> None:
        self._intervals_s.append(interval_s)
        self.missing_states += max(round(interval_s / median_low(self._intervals_s)) - 1, 0)


class LiveMotion(LivePath):
    """A vehicle that stands at `place` until it is given a state."""

    duration_s: float = math.inf
    start: Fraction | None = None
    corrections: tuple[str, ...] = ()

    def __init__(self, place: Place) -> None:
        super().__init__(np.array(pymap3d.geodetic2ecef(*place), float))

    def ecef(self, time_s: Floats) -> Floats:
        return np.reshape([self.about(one, one)[0] for one in time_s.tolist()], (-1, 3)).T

    def _check(self, first: State, second: State) -> None:
        _check_step(first, second)


def _pieces_around(
    before: State | None, state: State, after: State | None
) -> list[tuple[float, Cubic]]:
    time_s, position, velocity, pull = state
    if before:
        first = before.time_s, joining(before, state)
    else:
        first = -math.inf, _steady(time_s, position, velocity)
    if after:
        return [first, (time_s, joining(state, after))]
    if pull is None:
        pull = _ZERO
        if before and time_s - before.time_s < _ACCELERATES_S:
            pull = (velocity - before.velocity_m_s) / (time_s - before.time_s)
    onward, end_s = _steady(time_s, position, velocity, pull), time_s + _ACCELERATES_S
    return [
        first,
        (time_s, onward),
        (end_s, _steady(end_s, *shifted(onward[1], _ACCELERATES_S)[:2])),
    ]


def _check_step(first: State, second: State) -> None:
    span_s = second.time_s - first.time_s
    if span_s < _SHORTEST_INTERVAL_S:
        raise InputError("another state has that time; keep them 1 ms apart or more")
    if _size(second.velocity_m_s - first.velocity_m_s) > TOP_ACCELERATION_M_S2 * span_s:
        raise InputError(f"the velocity changes by over {TOP_ACCELERATION_M_S2} m/s in a second")
    travelled = (first.velocity_m_s + second.velocity_m_s) * (span_s / 2)
    jump_m = _size(second.position_m - first.position_m - travelled)
    reach_m = min(_SLACK_M, _SLACK_M_S * span_s) + TOP_ACCELERATION_M_S2 * span_s**2 / 4
    if jump_m > min(reach_m, _FARTHEST_M):
        raise InputError(
            f"the position jumps by {jump_m:.2g} m, which the velocities do not explain; check "
            "their axes, and time_s"
        )
