"""Reads the names of signals and satellites."""

import re
from collections.abc import Iterable
from typing import Any

from ..core.errors import InputError
from ..core.values import choice, items
from .signal import Signal
from .system import System


def parse_signals(value: Any, options: Iterable[Signal]) -> tuple[Signal, ...]:
    """Return the options that are named, in their own order."""
    by_name = {signal.name: signal for signal in options}
    named = {choice("signals", getattr(item, "name", item), by_name) for item in items(value)}
    return tuple(signal for name, signal in by_name.items() if name in named)


class SatelliteList(tuple[str, ...]):
    """Every satellite that a list covers, in order.

    Those in `named` are asked for one by one. A range or a system covers whichever there are.
    """

    named: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()

    def as_given(self) -> list[str]:
        return [*self.groups, *self.named]


def parse_satellites(
    name: str, value: Any, systems: Iterable[System], unlettered: System | None = None
) -> SatelliteList:
    """Read a list such as 'C19,g5,E01-E12,GPS'.

    A bare number is a PRN of `unlettered`, or of the only system.
    """
    by_letter = {system.letter: system for system in sorted(systems, key=lambda s: s.letter)}
    by_name = {system.name.upper(): system for system in by_letter.values()}
    bare = unlettered.letter if unlettered else "".join(by_letter)
    named, groups = set(), {}
    for item in items(re.sub(r"\s*-\s*", "-", value) if isinstance(value, str) else value):
        text = str(item).strip().upper()
        if system := by_name.get(text):
            groups[system.name] = [*map(system.satellite_name, system.prns)]
            continue
        match = re.fullmatch(r"([A-Z]?)([0-9]{1,3})(?:\s*-\s*\1?([0-9]{1,3}))?", text)
        system = by_letter.get(match[1] or bare) if match else None
        prns = range(int(match[2]), int(match[3] or match[2]) + 1) if match else range(0)
        if not (match and system and prns and {*prns} <= {*system.prns}):
            spans = (
                f"{one.name} PRNs run from 1 to {one.prns[-1]}, written like {one.letter}01"
                for one in by_letter.values()
            )
            raise InputError(
                f"{name} holds '{item}', which is no satellite of these signals, nor a range of "
                f"them or a system; {'; '.join(spans)}"
            )
        names = [*map(system.satellite_name, prns)]
        if match[3]:
            groups[f"{names[0]}-{names[-1]}"] = names
        else:
            named.add(names[0])
    found = SatelliteList(sorted(named.union(*groups.values())))
    found.named, found.groups = tuple(sorted(named)), tuple(sorted(groups))
    return found
