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


def parse_satellites(
    name: str, value: Any, systems: Iterable[System], unlettered: System | None = None
) -> tuple[str, ...]:
    """Return the names in a list such as 'C19,g5'.

    A bare number is a PRN of `unlettered`, or of the only system.
    """
    by_letter = {system.letter: system for system in sorted(systems, key=lambda s: s.letter)}
    bare = unlettered.letter if unlettered else "".join(by_letter)
    found = set()
    for item in items(value):
        match = re.fullmatch(r"([A-Z]?)([0-9]{1,3})", str(item).strip().upper())
        system = by_letter.get(match[1] or bare) if match else None
        if not match or not system or int(match[2]) not in system.prns:
            spans = (
                f"{one.name} PRNs run from 1 to {one.prns[-1]}, written like {one.letter}01"
                for one in by_letter.values()
            )
            raise InputError(
                f"{name} holds '{item}', which is no satellite of these signals; {'; '.join(spans)}"
            )
        found.add(system.satellite_name(int(match[2])))
    return tuple(sorted(found))
