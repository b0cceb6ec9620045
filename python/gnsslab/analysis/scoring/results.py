"""A score's figures, and their limits."""

from collections.abc import Iterator
from typing import Any, TypedDict, cast

import numpy as np

from ...core.arrays import Floats
from .fixes import Fixes
from .ranges import Ranges
from .settings import ScoreSettings
from .truth import Truth

FORMAT_VERSION = 1


class Check(TypedDict):
    name: str
    passed: bool
    value: float | None
    limit: float | None
    detail: str


class Reacquisition(TypedDict):
    from_s: float
    until_s: float
    reacquisition_s: float | None  # None if no fix came before the next outage or the end


class SignalScore(TypedDict):
    satellite: str
    signal: str
    epochs: int
    range_mean_m: float | None
    range_median_m: float | None
    range_p95_m: float | None
    range_worst_m: float | None
    cn0_mean_db: float | None
    cn0_median_db: float | None
    cn0_p95_db: float | None
    cn0_worst_db: float | None


class Score(TypedDict):
    """docs/testing-a-receiver.md describes each key. What was not measured is None."""

    format_version: int
    passed: bool
    duration_s: float
    fixes: int
    ttff_s: float | None
    availability: float | None
    horizontal_median_m: float | None
    horizontal_p95_m: float | None
    horizontal_worst_m: float | None
    vertical_median_m: float | None
    vertical_p95_m: float | None
    vertical_worst_m: float | None
    speed_median_m_s: float | None
    speed_p95_m_s: float | None
    speed_worst_m_s: float | None
    time_offset_s: float | None
    outages: list[Reacquisition]
    signals: list[SignalScore]
    checks: list[Check]
    notes: list[str]


def make_score(truth: Truth, found: Fixes | Ranges, settings: ScoreSettings) -> Score:
    fixes, has_fixes = (found, True) if isinstance(found, Fixes) else (Fixes(), False)
    figures = {
        "format_version": FORMAT_VERSION,
        "passed": False,
        "duration_s": truth.end_s - truth.first_s,
        "fixes": len(fixes.time_s),
        "ttff_s": max(float(fixes.time_s[0]) - truth.first_s, 0) if len(fixes.time_s) else None,
        "availability": fixes.availability(truth) if has_fixes else None,
        **_sizes("horizontal", "m", fixes.horizontal_m),
        **_sizes("vertical", "m", fixes.error_m[2]),
        **_sizes("speed", "m_s", fixes.speed_error_m_s),
        "time_offset_s": fixes.time_offset_s,
        "outages": list(_reacquisitions(truth, fixes)) if has_fixes else [],
        "signals": list(_signals(found)) if isinstance(found, Ranges) else [],
        "checks": [],
        "notes": [*_bench_notes(truth), *found.notes],
    }
    score = cast(Score, figures)
    score["checks"] = [*_basic_checks(score, truth, has_fixes), *_limit_checks(score, settings)]
    for line, days in fixes.date_jumps[:1]:
        detail = f"on line {line} the date jumps by {days:+} days, while the time of day runs on"
        score["checks"].append(
            Check(name="dates", passed=False, value=days, limit=None, detail=detail)
        )
    score["passed"] = all(check["passed"] for check in score["checks"])
    return score


def _bench_notes(truth: Truth) -> Iterator[str]:
    if truth.underruns:
        yield (
            f"The radio had underruns: {truth.underruns}. Each breaks every signal and delays the "
            "rest of the run, so the receiver may not be to blame for a gap or an error."
        )


def _sizes(name: str, unit: str, errors: Floats, with_mean: bool = False) -> dict[str, Any]:
    errors = errors[~np.isnan(errors)]
    sizes = np.percentile(np.abs(errors), [50, 95, 100]).tolist() if len(errors) else [None] * 3
    figures = {"mean": float(errors.mean()) if len(errors) else None} if with_mean else {}
    figures |= zip(("median", "p95", "worst"), sizes, strict=True)
    return {f"{name}_{kind}_{unit}": value for kind, value in figures.items()}


def _reacquisitions(truth: Truth, fixes: Fixes) -> Iterator[Reacquisition]:
    following_s = [*(one.from_s for one in truth.outages[1:]), np.inf]
    for outage, before_s in zip(truth.outages, following_s, strict=False):
        if outage.until_s < truth.end_s:
            wait_s = fixes.reacquisition_s(outage, before_s)
            yield Reacquisition(
                from_s=outage.from_s,
                until_s=outage.until_s,
                reacquisition_s=None if wait_s is None else float(wait_s),
            )


def _signals(ranges: Ranges) -> Iterator[dict[str, Any]]:
    for (satellite, signal), (time_s, range_m, cn0_db) in ranges.errors.items():
        yield {
            "satellite": satellite,
            "signal": signal,
            "epochs": len(time_s),
            **_sizes("range", "m", range_m, with_mean=True),
            **_sizes("cn0", "db", cn0_db, with_mean=True),
        }


def _basic_checks(score: Score, truth: Truth, has_fixes: bool) -> Iterator[Check]:
    """These hold whatever the limits."""
    name, singular, count = "fixes", "fix", score["fixes"]
    if not has_fixes:
        name, singular = "observations", "observation"
        count = sum(one["epochs"] for one in score["signals"])
    detail = f"the log has {count or 'no'} {singular if count == 1 else name} of this run"
    yield Check(name=name, passed=count > 0, value=count, limit=None, detail=detail)
    if truth.ineffective:
        detail = f"the run did not test what it was meant to: {'; '.join(truth.ineffective)}"
        yield Check(name="conditions", passed=False, value=None, limit=None, detail=detail)


def _limit_checks(score: Score, settings: ScoreSettings) -> Iterator[Check]:
    """A limit on something that the log or the run lacks fails, since it has tested nothing."""
    waits = [one["reacquisition_s"] for one in score["outages"]]
    wait_s = None if None in waits else max(cast(list[float], waits), default=None)
    no_wait = "no fix came after an outage" if waits else "the run has no outage that ends"
    range_m, cn0_db = (_worst(score, key) for key in ("range_p95_m", "cn0_p95_db"))
    # Each with its value, limit and unit, and why it may have no value.
    limits: dict[str, tuple[float | None, float | None, str, str]] = {
        "time to first fix": (score["ttff_s"], settings.max_ttff_s, " s", ""),
        "availability": (score["availability"], settings.min_availability, "", ""),
        "horizontal error": (score["horizontal_p95_m"], settings.max_horizontal_m, " m", ""),
        "vertical error": (score["vertical_p95_m"], settings.max_vertical_m, " m", "heights"),
        "speed error": (score["speed_p95_m_s"], settings.max_speed_error_m_s, " m/s", "speeds"),
        "reacquisition": (wait_s, settings.max_reacquisition_s, " s", ""),
        "range error": (range_m, settings.max_range_error_m, " m", "three RINEX ranges at once"),
        "C/N0 error": (cn0_db, settings.max_cn0_error_db, " dB", "RINEX signal strengths"),
    }
    for name, (value, limit, unit, needed) in limits.items():
        if limit is None:
            continue
        if value is None:
            is_waiting = name == "reacquisition" and score["fixes"]
            passed, detail = False, no_wait if is_waiting else f"the log lacks {needed or 'fixes'}"
        else:
            is_floor = name == "availability"
            passed = round(value, 9) >= limit if is_floor else round(value, 9) <= limit
            bound = "least" if is_floor else "most"
            detail = f"{value:.3f}{unit}, against at {bound} {limit:g}{unit}"
        yield Check(name=name, passed=passed, value=value, limit=limit, detail=detail)


def _worst(score: Score, key: str) -> float | None:
    values = (cast(dict[str, Any], one)[key] for one in score["signals"])
    return max((value for value in values if value is not None), default=None)
