"""Looks at the whole recording, so that nothing between the measured windows passes unseen."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ...signals.signal import Link
from .checks import FAIL, INCONCLUSIVE, PASS, Check, Findings
from .link import LinkInWindow
from .replica import Replica
from .truth import RecordedRun, TruthFile, Window

_LINKS_TRIED = 3
_PREDICTABLE_S = 60  # from an epoch, for a still antenna


class _Result(NamedTuple):
    verdict: str
    detail: str = ""
    excused_s: float = 0  # of which the truth says too little


def check_continuity(findings: Findings, truth: TruthFile) -> Check:
    """Follow the strongest signal through every interval of the truth."""
    run, silent = findings.recorded, findings.levels.first_silent_sample
    if run.has_noise and silent is not None:
        return Check("continuity", FAIL, f"the noise stops at {silent / run.samp_rate:.3f} s")
    replicas = lru_cache(1)(partial(Replica, run=run))
    doubts = [
        f"the truth has no epoch from {first / run.samp_rate:.6g} to {end / run.samp_rate:.6g} s"
        for first, end in truth.missing()
    ]
    unpredicted_s = 0.0
    for window in truth.intervals():
        verdict, detail, excused_s = _follow(findings, window, replicas)
        if verdict == FAIL:
            return Check("continuity", FAIL, f"{detail}: samples are missing or replaced")
        doubts += [detail] * (verdict == INCONCLUSIVE and not doubts)
        unpredicted_s += excused_s
    if doubts:
        return Check("continuity", INCONCLUSIVE, doubts[0])
    detail = "the strongest signal is there throughout"
    if unpredicted_s:
        detail += f", but for {unpredicted_s:.3g} s in which the scenario changes it"
    return Check("continuity", PASS, detail)


def _follow(findings: Findings, window: Window, replicas: Callable[[Link], Replica]) -> _Result:
    """A fault in the samples takes every signal with it, so try others where one is lost."""
    run, results = findings.recorded, []
    for link in _best_links(run, window):
        lost_s = LinkInWindow(run, window, link, replicas(link)).first_loss_s()
        results.append(_judge(findings, window, link, lost_s))
        if results[-1].verdict == PASS:
            break
    first, last = results[0], results[-1]
    if last.verdict != PASS:
        return first
    if first.verdict == FAIL:
        return _Result(INCONCLUSIVE, f"{first.detail}, alone, perhaps through a live command")
    return last


def _best_links(run: RecordedRun, window: Window) -> Iterator[Link]:
    def merit(link: Link) -> tuple[float, float]:
        steady_s = min(_steady_s(run, window, link), window.length_s)
        cn0_dbhz = max(row.cn0_dbhz for row in window.epoch[link].values())
        # A long code, or a second component, costs time and adds nothing.
        return steady_s, round(cn0_dbhz) - 5 * np.log10(link.signal.period_s)

    yield from sorted(window.epoch, key=merit, reverse=True)[:_LINKS_TRIED]


def _steady_s(run: RecordedRun, window: Window, link: Link) -> float:
    """Return for how long after the window's epoch that epoch describes the link."""
    row = next(iter(window.epoch[link].values()))
    has_left = any(link not in epoch for epoch in window.after) and run.may_set(row)
    if has_left or run.fading_db_s(link, window.time_s) > 1:
        return 0
    return run.calm(link, window.time_s)[1] - window.time_s


def _judge(findings: Findings, window: Window, link: Link, lost_s: float | None) -> _Result:
    run, name = findings.recorded, f"{link.satellite} {link.signal.name}"
    start_s = window.first_sample / run.samp_rate
    if lost_s is None:
        return _Result(INCONCLUSIVE, f"no signal is strong enough to follow after {start_s:.6g} s")
    if math.isinf(lost_s) or any(
        one.link == link and one.time_s == window.time_s and one.length_s > 0.9 * window.length_s
        for one in findings.measurements
    ):
        return _Result(PASS)
    if lost_s > _steady_s(run, window, link):
        return _Result(PASS, "", window.length_s - lost_s)
    lost = f"{name} is lost by {start_s + lost_s:.3f} s"
    levels = {
        max((round(row.cn0_dbhz) for row in epoch.get(link, {}).values()), default=None)
        for epoch in (window.epoch, *window.after)
    }
    if len(levels) > 1:
        return _Result(INCONCLUSIVE, f"{lost}, perhaps through a live command")
    if run.is_moving or lost_s > _PREDICTABLE_S:
        return _Result(INCONCLUSIVE, f"{lost}, unless the truth has too few epochs for the motion")
    return _Result(FAIL, lost)
