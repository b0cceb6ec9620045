"""Decides whether coefficients are good, and remembers the best so far.

The amplifier may have changed since the last capture, so old and new coefficients are always
compared on the present one.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .coefficients import PASS_THROUGH, Coefficients, Progress, Score
from .fitting import values_of

_POWER_TOLERANCE_DB = 1.0
_ACLR_TOLERANCE_DB = 1.0
_IN_USE_TOLERANCE_DB = 1.0  # of NMSE, as is the next
_UPDATE_TOLERANCE_DB = 0.25
_CHANGED_AMPLIFIER_DB = 3.0
_PERFECT_DB = -100.0  # below this, differences are rounding
SMALLEST_STEP = 1 / 16
_IN_USE_FAILED = "the coefficients in use have made things worse: "


def review(
    previous: Coefficients | None, score: Score, predict: Callable[[Coefficients], Score]
) -> tuple[Progress, str]:
    """Return the progress that a capture shows, and any reason to give up what made it.

    `predict` scores other coefficients on the amplifier of this capture.
    """
    in_use = replace(previous or PASS_THROUGH, progress=None)
    earlier = previous.progress if previous else None
    if earlier is None:
        objection = objection_to(score, score) if previous else ""
        if objection:  # no capture has shown how passing through does, so anything may better it
            unknown = Score(0.0, math.nan, 0.0, 0.0, 0.0)
            return Progress(1, 1.0, PASS_THROUGH, unknown), _IN_USE_FAILED + objection
        return Progress(1, 1.0, in_use, score), ""

    progress = replace(earlier, iteration=earlier.iteration + 1)
    if np.array_equal(values_of(in_use), values_of(earlier.last_good)):
        return replace(progress, last_good=in_use, last_good_score=score), ""
    rival = predict(earlier.last_good)
    objection = objection_to(score, rival, _IN_USE_TOLERANCE_DB)
    # If the last good ones no longer do as they did, they are stale, and an update does better.
    is_stale = abs(rival.nmse_db - earlier.last_good_score.nmse_db) > _CHANGED_AMPLIFIER_DB
    if objection and (not is_stale or objection_to(score, score)):
        step = max(earlier.step / 2, SMALLEST_STEP)
        return replace(progress, step=step), _IN_USE_FAILED + objection
    progress = replace(progress, step=min(2 * earlier.step, 1.0))
    if score.nmse_db > rival.nmse_db:
        return replace(progress, last_good_score=rival), ""
    return replace(progress, last_good=in_use, last_good_score=score), ""


def objection_to(score: Score, baseline: Score, tolerance_db: float = _UPDATE_TOLERANCE_DB) -> str:
    """Return what speaks against a score. An NMSE or a power of NaN does."""
    if not abs(score.power_db) <= _POWER_TOLERANCE_DB:
        return f"output power moves by {score.power_db:+.1f} dB"
    if not score.nmse_db <= max(baseline.nmse_db, _PERFECT_DB) + tolerance_db:
        return f"NMSE goes from {baseline.nmse_db:.1f} to {score.nmse_db:.1f} dB"
    if score.aclr_db > max(baseline.aclr_db, _PERFECT_DB) + _ACLR_TOLERANCE_DB:
        return f"ACLR goes from {baseline.aclr_db:.1f} to {score.aclr_db:.1f} dB"
    return ""
