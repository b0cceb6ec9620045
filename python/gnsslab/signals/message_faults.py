"""Deliberate faults in one signal's message. Times are BDT, as the bits leave the satellite."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..geometry.constellation import Constellation, Span
from ..geometry.ephemeris import Ephemeris
from .layouts import Layout


class MessageFields(NamedTuple):
    """What faults need to know about a signal's message."""

    layouts: Callable[[], Iterable[Layout]]
    cycle_s: int  # its data change only between cycles
    unhealthy: int  # the ephemeris's `health` for a satellite that must not be used
    alert_flags: tuple[str, ...]  # the one-bit fields that warn of its integrity


@dataclass(frozen=True)
class Fault:
    """Holds from `begin` to `end`. Without a field, `bits` are symbols of a frame, from 1."""

    label: str  # in the truth
    begin: float
    end: float
    field: str | None = None
    bits: Sequence[int] = ()  # with a field: bits of it, from 0 for the lowest
    offset: float = 0

    def holds_at(self, time_s: float) -> bool:
        return self.begin <= time_s < self.end


class WithHealth(Constellation):
    """Sends ephemerides, and so almanacs, with another health from given times on."""

    def __init__(
        self, real: Constellation, changes: Mapping[int, Sequence[tuple[float, int]]]
    ) -> None:
        """`changes` has each PRN's times and healths, in order."""
        self.prns, self.coverage = real.prns, real.coverage
        self._real, self._changes = real, changes

    def spans(self, prn: int, begin: int, end: int) -> list[Span]:
        return self._real.spans(prn, begin, end)

    def ephemeris_at(self, prn: int, time_s: int) -> Ephemeris:
        ephemeris = self._real.ephemeris_at(prn, time_s)
        healths = [health for begin, health in self._changes.get(prn, ()) if begin <= time_s]
        return replace(ephemeris, health=healths[-1]) if healths else ephemeris
