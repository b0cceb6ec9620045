"""Finds the conditions that can have no effect, with which a test would pass untested."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Flags, Floats
from ..core.timescales import DAY_S
from ..signals.signal import Signal
from ..signals.system import LEAP_NOTICE_S
from .conditions import AtOutputs, Health, Level, MessageError, RangeError, Rule, TimedRule
from .messages import can_act_on

if TYPE_CHECKING:
    from .scenario import Scenario

Condition = Level | Health | TimedRule

_STEP_S = 120


def ineffective_conditions(scenario: "Scenario") -> list[str]:
    return list(_Search(scenario).problems())


class _Search:
    def __init__(self, scenario: "Scenario") -> None:
        self._scenario, self._settings = scenario, scenario.settings
        self._first_s = self._settings.offset_s
        self._end_s = self._first_s + (scenario.duration_s or math.inf)

    def problems(self) -> Iterator[str]:
        scenario, settings = self._scenario, self._settings
        for name in ("levels", "outages", "echoes", "range_errors", "health", "message_errors"):
            for number, rule in enumerate(getattr(settings, name), 1):
                if reason := self._reason(rule):
                    yield f"entry {number} of {name} has no effect: {reason}"
        if stray := sum(not self._selected(one).any() for one in settings.commands):
            yield f"commands that apply to no signal of this run have no effect: {stray:,}"
        sending = {one.satellite for one in scenario.every_link}
        if absent := set(settings.muted_satellites.named) - sending:
            yield f"muted, but not in this run: {','.join(sorted(absent))}"
        has_arm = any(output.antenna[0] for output in settings.outputs)
        if (settings.attitude_deg or settings.attitude_file) and not has_arm:
            yield "the attitude has no effect: no output has a lever_arm_m"
        stand_apart = settings.outputs and all(output.position for output in settings.outputs)
        if settings.trajectory and stand_apart:
            yield "the trajectory has no effect: every output has a position of its own"
        if (
            settings.leap_second
            and settings.leap_second - scenario.start - LEAP_NOTICE_S > self._end_s
        ):
            yield "leap_second has no effect: it is announced 150 days ahead, after the run's end"

    def _selected(self, rule: Rule) -> Flags:
        """Return the links on which a rule acts in any output."""
        links = self._scenario.every_link
        if not (isinstance(rule, AtOutputs) and rule.outputs):
            return rule.selects(links)
        own = [one.signals for one in self._settings.outputs if one.name in rule.outputs]
        return rule.at(None).selects(links) & [any(k.signal in s for s in own) for k in links]

    def _reason(self, rule: Condition) -> str | None:
        links, selected = self._scenario.every_link, self._selected(rule)
        if not selected.any():
            return "it applies to no signal of this run"
        if isinstance(rule, RangeError) and not (rule.step_m or rule.rate_m_s):
            return "its step and its rate are both 0"
        signals = {link.signal for link, on in zip(links, selected, strict=True) if on}
        spans = {one: self._span_s(rule, one) for one in signals if _has_fields(rule, one)}
        if not spans:
            return "the messages of its signals have no such field"
        begin_s = max(min(begin for begin, _ in spans.values()), self._first_s)
        end_s = min(max(end for _, end in spans.values()), self._end_s)
        if begin_s >= end_s:
            is_in_message = isinstance(rule, Health | MessageError)
            what = "no frame or cycle of the message begins" if is_in_message else "no sample lies"
            return f"{what} both in its time and in the run"
        if not self._is_seen(selected & [link.signal in spans for link in links], begin_s, end_s):
            return "none of its satellites is in view in its time"
        return None

    def _span_s(self, rule: Condition, signal: Signal) -> tuple[float, float]:
        times = (rule.from_s, rule.until_s) if isinstance(rule, TimedRule) else (rule.time_s, None)
        if not isinstance(rule, Health | MessageError):
            return times[0], math.inf if times[1] is None else times[1]
        is_symbols = isinstance(rule, MessageError) and not rule.field
        begin, end = (self._scenario.messages.next_boundary(signal, t, is_symbols) for t in times)
        return begin - float(self._scenario.start), end - float(self._scenario.start)

    def _is_seen(self, selected: Flags, begin_s: float, end_s: float) -> bool:
        """Look on a coarse grid, with the points either side, so that a doubt raises no alarm."""
        if begin_s <= self._first_s and self._on_air_at_first[selected].any():
            return True
        time_s, on_air = self._grid
        first, last = np.searchsorted(time_s, (begin_s, end_s))
        is_beyond = time_s[-1] < min(end_s - 1, begin_s + DAY_S - 1)
        return bool(is_beyond or on_air[selected, max(first - 1, 0) : last + 1].any())

    @cached_property
    def _on_air_at_first(self) -> Flags:
        return self._scenario.every_path(self._scenario.first_sample, np.zeros(1)).on_air

    @cached_property
    def _grid(self) -> tuple[Floats, Flags]:
        length_s = min(self._end_s - self._first_s, DAY_S)
        after_s = np.linspace(0, length_s, math.ceil(length_s / _STEP_S) + 1)
        paths = self._scenario.every_path(self._scenario.first_sample, after_s)
        return self._first_s + after_s, paths.on_air


def _has_fields(rule: Condition, signal: Signal) -> bool:
    if isinstance(rule, Health):
        return bool(signal.fields and (rule.healthy is not None or signal.fields.alert_flags))
    return not isinstance(rule, MessageError) or can_act_on(rule, signal)
