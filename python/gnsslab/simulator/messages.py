"""What each signal of each satellite broadcasts, with the scenario's health flags and errors."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise

from ..core.errors import InputError
from ..core.values import check_names
from ..signals.layouts import Field
from ..signals.message_faults import Fault, WithHealth
from ..signals.signal import Link, Signal
from ..signals.system import Broadcast
from .conditions import MessageError
from .settings import ScenarioSettings


@cache
def message_fields(signal: Signal) -> dict[str, Field]:
    """Return the fields by name. Of two with one name, the ephemeris's comes first and wins."""
    layouts = list(signal.fields.layouts()) if signal.fields else []
    return {name: field for one in reversed(layouts) for name, field in one.fields.items()}


class Messages:
    def __init__(
        self,
        settings: ScenarioSettings,
        start: Fraction,
        broadcasts: Mapping[str, Broadcast],
        links: Sequence[Link],
    ) -> None:
        self._settings, self._start = settings, start
        for number, error in enumerate(settings.message_errors, 1):
            try:
                _check(error, [link for link in links if error.applies_to(link)])
            except InputError as problem:
                raise InputError(f"entry {number} of message_errors: {problem}") from None
        self._faults = {link: (*self._errors(link), *self._alerts(link)) for link in links}
        self._healths = {link: self._flag_changes(link, "healthy") for link in links}
        self._broadcasts: dict[Link, Broadcast] = {}
        for signal in {link.signal for link in links}:
            broadcast, ours = (
                broadcasts[signal.system.letter],
                [k for k in links if k.signal is signal],
            )
            if signal.fields and settings.health:
                bad = signal.fields.unhealthy
                changes = {k.prn: [(t, bad * (not ok)) for t, ok in self._healths[k]] for k in ours}
                broadcast = replace(
                    broadcast, constellation=WithHealth(broadcast.constellation, changes)
                )
            self._broadcasts |= {k: replace(broadcast, faults=self._faults[k]) for k in ours}

    def broadcast(self, link: Link) -> Broadcast:
        return self._broadcasts[link]

    def truth(self, link: Link, sent_s: float) -> str:
        """Return the faults in the bits that left at that BDT, such as "unhealthy+error2"."""
        healthy = [True, *(state for time_s, state in self._healths[link] if time_s <= sent_s)][-1]
        labels = dict.fromkeys(one.label for one in self._faults[link] if one.holds_at(sent_s))
        return "+".join([*["unhealthy"] * (not healthy), *labels]) or "ok"

    def next_boundary(
        self, signal: Signal, time_s: float | None, is_symbols: bool = False
    ) -> float:
        """Return the BDT of the first frame or cycle that leaves at or after a scenario's time."""
        if not time_s:  # what is under way at the start is included
            return math.inf if time_s is None else -math.inf
        step_s = signal.fields.cycle_s if signal.fields and not is_symbols else signal.frame_s
        offset_s = signal.system.time_scale.offset_s
        return math.ceil((self._start + Fraction(time_s) + offset_s) / step_s) * step_s - offset_s

    def _errors(self, link: Link) -> Iterator[Fault]:
        for number, one in enumerate(self._settings.message_errors, 1):
            if one.applies_to(link) and can_act_on(one, link.signal):
                span = (
                    self.next_boundary(link.signal, t, not one.field)
                    for t in (one.from_s, one.until_s)
                )
                yield Fault(
                    f"error{number}", next(span), next(span), one.field, one.bits, one.offset
                )

    def _alerts(self, link: Link) -> Iterator[Fault]:
        changes = [*self._flag_changes(link, "alert"), (math.inf, False)]
        for (begin, is_on), (end, _) in pairwise(changes):
            for flag in link.signal.fields.alert_flags if link.signal.fields and is_on else ():
                yield Fault("alert", begin, end, flag, [0])

    def _flag_changes(self, link: Link, flag: str) -> list[tuple[float, bool]]:
        return [
            (self.next_boundary(link.signal, one.time_s), getattr(one, flag))
            for one in sorted(self._settings.health, key=lambda one: one.time_s)
            if link.signal.fields and one.applies_to(link) and getattr(one, flag) is not None
        ]


def can_act_on(error: MessageError, signal: Signal) -> bool:
    return not error.field or error.field in message_fields(signal)


def _check(error: MessageError, links: Sequence[Link]) -> None:
    known = {name for link in links for name in message_fields(link.signal)}
    if error.field and known:
        check_names([error.field], known, "field")
    for signal, prn in links:
        if not error.field:
            bits, what = range(1, signal.frame_periods // signal.symbol_periods(prn) + 1), "a frame"
        elif field := message_fields(signal).get(error.field):
            bits, what, step = range(field.whole_bits), field.name, abs(field.scale)
            if error.offset and not step / 2 < abs(error.offset) < step * 2**field.whole_bits:
                raise InputError(
                    f"{signal.name}'s {what} has steps of {step:.3g} and spans "
                    f"{step * 2**field.whole_bits:.3g}; give an offset between those"
                )
        else:
            continue
        if any(bit not in bits for bit in error.bits):
            raise InputError(
                f"the bits of {what} of {signal.name} run from {bits[0]} to {bits[-1]}"
            )
