"""Compares a receiver's log with the bursts that a recording holds."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from .metadata import SentBurst
from .receiver_log import Report
from .settings import ScoreSettings

# A report may be this far outside its burst, since some receivers log when they finish decoding.
_WINDOW_S = 0.1
_SAME_TIME_S = 1e-6
_MOST_BINS = 10


class Bin(TypedDict):
    """Bursts from `low` up to `high`."""

    low: float
    high: float
    sent: int
    lost: int


class Score(TypedDict):
    sent: int
    received: int
    lost: int
    loss: float
    false: int
    duplicates: int
    mislabelled: int  # received, but under another code or subcarrier
    crc_failures: int
    time_offset_s: float | None  # the median of the log's times less the true ones
    timing_error_p95_s: float | None
    timing_error_max_s: float | None
    loss_by_load: list[Bin]
    loss_by_cn0: list[Bin]
    lost_ids: list[str]
    failed: list[str]  # the limits that were exceeded
    passed: bool | None  # None if a limit cannot be judged


class Scored(NamedTuple):
    score: Score
    times_s: NDArray[Any]  # of the bursts received, if the log has times
    errors_s: NDArray[Any]


def score_reports(
    sent: Sequence[SentBurst], reports: Sequence[Report], settings: ScoreSettings
) -> Scored:
    sent = sorted(sent)
    good = [report for report in reports if report.crc_ok]
    matched, false = _match(sent, good)
    counted = np.array([n for n, burst in enumerate(sent) if burst.is_whole], int)
    is_lost = np.array([n not in matched for n in counted.tolist()], bool)
    best = {n: matched[n][0] for n in counted[~is_lost].tolist()}

    timed = [(sent[n].time_s, report.time_s) for n, report in best.items()]
    times, logged = np.array([pair for pair in timed if not math.isnan(pair[1])]).reshape(-1, 2).T
    offset_s = float(np.median(logged - times)) if len(times) else None
    errors = logged - times - (offset_s if offset_s and settings.own_clock else 0)
    p95_s = float(np.percentile(np.abs(errors), 95)) if len(errors) else None
    loss, duplicates = float(is_lost.mean()), len(good) - false - len(matched)
    limits = {
        "max_loss": (loss, settings.max_loss),
        "max_false": (false, settings.max_false),
        "max_duplicates": (duplicates, settings.max_duplicates),
        "max_timing_error_s": (p95_s or 0, settings.max_timing_error_s),
    }
    failed = [name for name, (value, most) in limits.items() if most is not None and value > most]
    is_undecided = settings.max_timing_error_s is not None and p95_s is None
    score: Score = {
        "sent": len(counted),
        "received": len(best),
        "lost": int(is_lost.sum()),
        "loss": loss,
        "false": false,
        "duplicates": duplicates,
        "mislabelled": sum(_mismatches(sent[n], report) > 0 for n, report in best.items()),
        "crc_failures": len(reports) - len(good),
        "time_offset_s": offset_s,
        "timing_error_p95_s": p95_s,
        "timing_error_max_s": float(np.abs(errors).max()) if len(errors) else None,
        "loss_by_load": _bins(_loads(sent)[counted], is_lost),
        "loss_by_cn0": _bins(np.array([sent[n].cn0_dbhz for n in counted]), is_lost),
        "lost_ids": [sent[n].id for n in counted[is_lost]],
        "failed": failed,
        "passed": None if is_undecided and not failed else not failed,
    }
    return Scored(score, times, errors)


def _mismatches(burst: SentBurst, report: Report) -> int:
    return (abs(report.code - burst.code) > 0) + (abs(report.subcarrier - burst.subcarrier) > 0)


def _match(sent: Sequence[SentBurst], reports: list[Report]) -> tuple[dict[int, list[Report]], int]:
    """Return the reports of each burst, best first, and how many are of none.

    The payload says which burst. Where several share one, code, subcarrier and time decide.
    """
    carriers: dict[bytes, list[int]] = defaultdict(list)
    for n, burst in enumerate(sent):
        carriers[burst.payload].append(n)
    offsets = [
        report.time_s - sent[carriers[report.payload][0]].time_s
        for report in reports
        if len(carriers[report.payload]) == 1 and not math.isnan(report.time_s)
    ]
    offset_s = float(np.median(offsets)) if offsets else 0.0
    longest_s = max(burst.duration_s for burst in sent)
    matched: dict[int, list[Report]] = {}

    def misfit(n: int, report: Report) -> tuple[int, float, bool]:
        apart = abs(report.time_s - offset_s - sent[n].time_s) // _SAME_TIME_S
        return _mismatches(sent[n], report), 0 if math.isnan(apart) else apart, n in matched

    false = 0
    for report in reports:
        near, time_s = carriers[report.payload], report.time_s - offset_s
        if not math.isnan(time_s):
            first = bisect_left(near, time_s - longest_s - _WINDOW_S, key=lambda n: sent[n].time_s)
            last = bisect_right(near, time_s + _WINDOW_S, key=lambda n: sent[n].time_s)
            near = [n for n in near[first:last] if time_s <= sent[n].end_s + _WINDOW_S]
        if near:
            matched.setdefault(min((misfit(n, report), n) for n in near)[1], []).append(report)
        else:
            false += 1
    for n, its in matched.items():
        its[:] = [its[k] for _, k in sorted((misfit(n, one), k) for k, one in enumerate(its))]
    return matched, false


def _loads(sent: Sequence[SentBurst]) -> NDArray[Any]:
    """Return the mean number of bursts on the air during each, itself included."""
    starts, ends = np.array([(burst.time_s, burst.end_s) for burst in sent]).T
    edges = np.concatenate([starts, ends])
    order = np.argsort(edges, kind="stable")
    on_air = np.cumsum(np.where(order < len(sent), 1, -1))
    airtime = np.empty(len(edges))
    airtime[order] = np.cumsum(np.append(0, on_air[:-1] * np.diff(edges[order])))
    return np.asarray((airtime[len(sent) :] - airtime[: len(sent)]) / (ends - starts))


def _bins(measures: NDArray[Any], is_lost: NDArray[Any]) -> list[Bin]:
    wholes = np.floor(measures + 1e-6).astype(int)
    lowest, width = int(wholes.min()), math.ceil((np.ptp(wholes) + 1) / _MOST_BINS)
    lows = lowest + (wholes - lowest) // width * width
    return [
        Bin(low=low, high=low + width, sent=int(inside.sum()), lost=int(is_lost[inside].sum()))
        for low in np.unique(lows).tolist()
        for inside in [lows == low]
    ]
