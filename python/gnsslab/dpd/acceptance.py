"""Decides whether coefficients are good, and remembers the best so far."""

from dataclasses import replace

import numpy as np

from .coefficients import PASS_THROUGH, Coefficients, Progress, Score
from .fitting import values_of

_POWER_TOLERANCE_DB = 1.0
_ACLR_TOLERANCE_DB = 1.0
# Of NMSE. Two captures differ in noise and signal; a capture and a prediction from it do not.
_MEASURED_TOLERANCE_DB = 1.0
_PREDICTED_TOLERANCE_DB = 0.25
_PERFECT_DB = -100.0  # below this, differences are rounding
SMALLEST_STEP = 1 / 16
_IN_USE_FAILED = "the coefficients in use have made things worse: "


def review(previous: Coefficients | None, score: Score) -> tuple[Progress, str]:
    """Return the progress that a capture shows, and any reason to give up what made it."""
    in_use = replace(previous or PASS_THROUGH, progress=None)
    earlier = previous.progress if previous else None
    if earlier is None:
        objection = objection_to(score, score) if previous else ""
        if objection:  # no capture has shown how passing through does, so anything may better it
            unknown = Score(0.0, None, 0.0, 0.0, 0.0)
            return Progress(1, 1.0, PASS_THROUGH, unknown), _IN_USE_FAILED + objection
        return Progress(1, 1.0, in_use, score), ""

    progress = replace(earlier, iteration=earlier.iteration + 1)
    # The amplifier or its drive may have changed, so the last good ones are always scored afresh.
    if not np.array_equal(values_of(in_use), values_of(earlier.last_good)):
        objection = objection_to(score, earlier.last_good_score, _MEASURED_TOLERANCE_DB)
        if objection:
            step = max(earlier.step / 2, SMALLEST_STEP)
            return replace(progress, step=step), _IN_USE_FAILED + objection
        if score.nmse_db > earlier.last_good_score.nmse_db:
            return progress, ""
    return replace(progress, last_good=in_use, last_good_score=score), ""


def objection_to(
    score: Score, baseline: Score, tolerance_db: float = _PREDICTED_TOLERANCE_DB
) -> str:
    """Return what speaks against a score. Each test is written so that NaN fails it."""
    if not abs(score.power_db) <= _POWER_TOLERANCE_DB:
        return f"output power moves by {score.power_db:+.1f} dB"
    if not score.nmse_db <= max(baseline.nmse_db, _PERFECT_DB) + tolerance_db:
        return f"NMSE goes from {baseline.nmse_db:.1f} to {score.nmse_db:.1f} dB"
    was, now = baseline.aclr_db, score.aclr_db
    if was is None or now is None:
        return ""
    if not now <= max(was, _PERFECT_DB) + _ACLR_TOLERANCE_DB:
        return f"ACLR goes from {was:.1f} to {now:.1f} dB"
    return ""
