"""Finds whether a moving receiver's errors are those of a clock that is steadily off."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from .truth import Truth

_WIDEST_S = 40  # beyond the difference of any two time scales
_LEAST_S = 0.002
_MOST_FIXES = 400
_SLOWEST_M_S = 0.2


class TimeOffset(NamedTuple):
    offset_s: float  # the log's times less the true ones
    before_m: float  # RMS
    after_m: float

    def text(self) -> str:
        cause = "the receiver's latency or clock"
        if abs(self.offset_s) > 0.9 and abs(self.offset_s - round(self.offset_s)) < 0.1:
            cause = "the log's time scale (--time-scale) and the receiver's leap seconds"
        return (
            f"A steady time offset would explain the error: with the log's times "
            f"{abs(self.offset_s):.3f} s {'earlier' if self.offset_s > 0 else 'later'}, it falls "
            f"from {self.before_m:.2f} m to {self.after_m:.2f} m RMS. Check {cause}."
        )


def steady_time_offset(time_s: Floats, logged: Floats, truth: Truth) -> TimeOffset | None:
    """Return the offset if it takes away half of the error. `logged` is ECEF at the true height."""
    chosen = slice(None, None, len(time_s) // _MOST_FIXES + 1)
    time_s, logged = time_s[chosen], logged[:, chosen]
    up = logged / np.linalg.norm(logged, axis=0)

    def level(vectors: Floats) -> Floats:
        return vectors - up * (up * vectors).sum(axis=0)

    def times(offset_s: float) -> Floats:
        return (time_s - offset_s).clip(truth.first_s - 1, truth.end_s + 1)

    def errors(offset_s: float) -> Floats:
        return level(logged - truth.position(times(offset_s)))

    if _rms(level(truth.velocity(time_s))) < _SLOWEST_M_S:
        return None
    offset_s: float = min(range(-_WIDEST_S, _WIDEST_S + 1), key=lambda s: _rms(errors(s)))
    for _ in range(4):
        velocity = level(truth.velocity(times(offset_s)))
        # Where the velocity changes enough, that tells the offset from a fixed error of position.
        change = velocity - velocity.mean(axis=1, keepdims=True)
        along = change if _rms(change) > 0.3 * _rms(velocity) else velocity
        if _rms(along) < _SLOWEST_M_S / 10:
            return None
        offset_s -= float((errors(offset_s) * along).sum() / (along**2).sum())
    found = TimeOffset(offset_s, _rms(errors(0)), _rms(errors(offset_s)))
    is_explained = found.after_m < found.before_m / 2 and len(time_s) >= 5
    return found if is_explained and _LEAST_S <= abs(offset_s) <= _WIDEST_S + 1 else None


def _rms(vectors: Floats) -> float:
    return float(np.sqrt((vectors**2).sum(axis=0).mean()))
