"""What holds at each sample: levels and switches, from the scenario and from live commands."""

import math
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Flags, Floats
from ..core.errors import InputError
from .conditions import Echo, RangeError, TimedRule
from .control import Command
from .scenario import Scenario

_MOST_CHANGES = 100_000


class Change(NamedTuple):
    """What is None stays as it is."""

    sample: int
    links: Flags
    cn0_dbhz: float | None = None
    ramp_samples: int = 0
    mute: bool | None = None
    echoes_on: bool | None = None


def change_by(command: Command, scenario: Scenario, now: int) -> Change:
    """`now` and the change's sample are counted from `start`."""
    sample = now
    if command.sample is not None:
        sample = scenario.first_sample + command.sample
    elif command.time_s is not None:
        sample = scenario.sample_at(command.time_s)
    links, ramp = command.selects(scenario.links), scenario.sample_at(command.ramp_s)
    return Change(sample, links, command.cn0_dbhz, ramp, command.mute, command.echoes_on)


class State(NamedTuple):
    """Arrays by link. A level heads straight for `final_dbhz`, and holds from `ramp_end` on."""

    final_dbhz: Floats
    db_per_sample: Floats
    ramp_end: NDArray[np.int64]
    muted: Flags
    echoes_on: Flags

    def slope(self, sample: int) -> Floats:
        return np.where(sample < self.ramp_end, self.db_per_sample, 0.0)

    def after(self, change: Change) -> "State":
        fields: dict[str, Any] = {"muted": change.mute, "echoes_on": change.echoes_on}
        if change.cn0_dbhz is not None:
            now = self.final_dbhz + self.slope(change.sample) * (change.sample - self.ramp_end)
            fields |= {
                "final_dbhz": change.cn0_dbhz,
                "db_per_sample": (change.cn0_dbhz - now) / max(change.ramp_samples, 1),
                "ramp_end": change.sample + change.ramp_samples,
            }
        return self._replace(
            **{
                name: np.where(change.links, value, getattr(self, name))
                for name, value in fields.items()
                if value is not None
            }
        )


class ConstantInterval(NamedTuple):
    """Samples over which nothing starts or stops."""

    first_sample: int
    end_sample: float
    state: State
    silent: Flags
    echoes: list[tuple[int, Echo, Flags]]  # with the number of each, from 1
    range_errors: list[tuple[RangeError, Flags]]


class Timeline:
    """Samples are counted from `start`."""

    def __init__(self, scenario: Scenario) -> None:
        settings, links, sample_at = scenario.settings, scenario.links, scenario.sample_at
        self._settings = settings
        rules = (*settings.outages, *settings.echoes, *settings.range_errors)
        self._selected = {rule: rule.selects(links) for rule in rules}
        self._spans = {
            rule: (
                sample_at(rule.from_s),
                math.inf if rule.until_s is None else sample_at(rule.until_s),
            )
            for rule in rules
        }
        self._edges = sorted({0, math.inf}.union(*self._spans.values()))
        self._changes: list[Change] = []
        self._states = [  # entry k follows the first k changes
            State(
                scenario.first_cn0_dbhz,
                np.zeros(len(links)),
                np.zeros(len(links), np.int64),
                np.array([link.satellite in settings.muted_satellites for link in links]),
                np.full(len(links), settings.echoes_on),
            )
        ]
        for level in settings.levels:
            sample, ramp = sample_at(level.time_s), sample_at(level.ramp_s)
            self.add(Change(sample, level.selects(links), level.cn0_dbhz, ramp))
        for command in settings.commands:
            self.add(change_by(command, scenario, 0))

    def add(self, change: Change) -> None:
        """Of changes at one sample, the last added wins."""
        if len(self._changes) >= _MOST_CHANGES:
            raise InputError(f"{_MOST_CHANGES:,} changes are already waiting")
        index = self._changes_until(change.sample)
        self._changes.insert(index, change)
        del self._states[index + 1 :]

    def remove(self, change: Change) -> None:
        index = next(n for n in reversed(range(len(self._changes))) if self._changes[n] is change)
        del self._changes[index], self._states[index + 1 :]

    def forget_before(self, sample: int) -> None:
        """Keep memory flat in a live run, which never looks back."""
        count = max(self._changes_until(sample) - 1, 0)
        self._state(count)
        del self._changes[:count], self._states[:count]

    def interval(self, sample: int) -> ConstantInterval:
        count, edge = self._changes_until(sample), bisect_right(self._edges, sample)
        state = self._state(count)
        edges = [
            *self._edges[edge - 1 : edge + 1],
            *(change.sample for change in self._changes[max(count - 1, 0) : count + 1]),
            *np.unique(state.ramp_end).tolist(),
        ]

        def holds(rule: TimedRule) -> bool:
            return self._spans[rule][0] <= sample < self._spans[rule][1]

        settings, selected = self._settings, self._selected
        outages = [selected[outage] for outage in settings.outages if holds(outage)]
        return ConstantInterval(
            int(max(edge for edge in edges if edge <= sample)),
            min(edge for edge in edges if edge > sample),
            state,
            np.logical_or.reduce([state.muted, *outages]),
            [
                (number, echo, selected[echo] & state.echoes_on)
                for number, echo in enumerate(settings.echoes, 1)
                if holds(echo)
            ],
            [(error, selected[error]) for error in settings.range_errors if holds(error)],
        )

    def _changes_until(self, sample: int) -> int:
        return bisect_right(self._changes, sample, key=lambda change: change.sample)

    def _state(self, count: int) -> State:
        while len(self._states) <= count:
            self._states.append(self._states[-1].after(self._changes[len(self._states) - 1]))
        return self._states[count]
