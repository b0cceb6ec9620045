"""Which data set each satellite sends at a given time."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..core.constants import EARTH_RAD_S, LIGHT_M_S
from ..core.tables import read_table
from ..core.timescales import SYSTEM_OFFSET_S, WEEK_S
from .atmosphere import BLEND_S
from .ephemeris import Ephemeris, Orbits

HOUR_S = 3600
VALID_S = 2 * HOUR_S  # either side of toe
CHANGE_GRID_S = 30  # D1, D2 and LNAV change their data only between whole cycles

# How long before its toe a set takes over. BeiDou's do so at toe, as on the real satellites.
# GPS's come every two hours, so the nearest is sent, which post-processors also choose.
_LEAD_S = {"C": 0, "G": HOUR_S}
_MOST_DISAGREEMENT_M = 30  # real sets in a row agree within about 6 m
_NOMINAL = {"C": ("bds3_nominal", HOUR_S), "G": ("gps_nominal", 2 * HOUR_S)}


@dataclass(frozen=True)
class Span:
    """A set and the BDT seconds [begin, end) for which it is sent."""

    ephemeris: Ephemeris
    begin: int
    end: int


class Constellation(ABC):
    """The satellites of one system."""

    system: str
    prns: tuple[int, ...]
    coverage: tuple[tuple[int, float], ...]  # the periods in which any satellite has a set

    @abstractmethod
    def spans(self, prn: int, begin: int, end: int) -> list[Span]:
        """Return the spans that touch [begin, end], in order."""

    @abstractmethod
    def set_at(self, prn: int, time_s: int) -> Ephemeris:
        """Return the set sent at that time or, where there is none, the nearest."""


class RecordedConstellation(Constellation):
    """Sets of one system from navigation files."""

    def __init__(self, sets: Iterable[Ephemeris]) -> None:
        by_prn: dict[int, dict[int, Ephemeris]] = defaultdict(dict)
        # Of records with one toe an unhealthy one wins, whatever the order of the files.
        for one in sorted(set(sets), key=lambda one: (one.toe, one.SatH1, repr(one))):
            by_prn[one.prn][one.toe] = one
            self.system = one.system
        self._spans = {prn: _schedule(by_toe.values()) for prn, by_toe in by_prn.items()}
        self.prns = tuple(sorted(by_prn))

        periods: list[tuple[int, float]] = []
        for begin, end in sorted((s.begin, s.end) for row in self._spans.values() for s in row):
            if periods and begin <= periods[-1][1]:
                periods[-1] = (periods[-1][0], max(end, periods[-1][1]))
            else:
                periods.append((begin, end))
        self.coverage = tuple(periods)

    def first_full_hour(self) -> int:
        """Return the first toe that is well supplied: files often open with a few old sets."""
        counts = Counter(span.ephemeris.toe for row in self._spans.values() for span in row)
        return min(toe for toe, count in counts.items() if 2 * count >= max(counts.values()))

    def spans(self, prn: int, begin: int, end: int) -> list[Span]:
        row = self._spans[prn]
        first = bisect_right(row, begin, key=lambda span: span.end)
        return row[first : bisect_right(row, end, key=lambda span: span.begin)]

    def set_at(self, prn: int, time_s: int) -> Ephemeris:
        row = self._spans[prn]
        after = bisect_right(row, time_s, key=lambda span: span.begin)
        neighbours = row[max(after - 1, 0) : after + 1]
        return min(neighbours, key=lambda s: max(s.begin - time_s, time_s + 1 - s.end)).ephemeris


def _schedule(sets: Iterable[Ephemeris]) -> list[Span]:
    spans: list[Span] = []
    for one in sets:
        due = one.toe + -one.week_and_second(one.toe)[1] % CHANGE_GRID_S
        begin = due - VALID_S
        if spans and spans[-1].end >= begin:
            begin = min(due - _LEAD_S[one.system], spans[-1].end)
            if begin - spans[-1].begin < BLEND_S:
                continue  # the change before it has not finished blending
            spans[-1] = replace(spans[-1], end=begin)
        spans.append(Span(one, begin, due + VALID_S))
    return spans


def disagreements(sets: Iterable[Ephemeris]) -> list[tuple[Ephemeris, Ephemeris, float]]:
    """Return healthy sets in a row that differ in orbit and clock, and by how many metres."""
    healthy = sorted({one for one in sets if not one.SatH1}, key=lambda one: (one.prn, one.toe))
    pairs = [(a, b) for a, b in pairwise(healthy) if a.prn == b.prn and b.toe - a.toe < 3 * HOUR_S]
    if not pairs:
        return []
    midway_s = np.array([[(a.toe + b.toe) / 2] for a, b in pairs])
    old, new = (Orbits(side).states(0, midway_s) for side in zip(*pairs, strict=True))
    apart_m = np.linalg.norm(new[0] - old[0], axis=0) + LIGHT_M_S * np.abs(new[1] - old[1])
    return [(*pairs[n], apart_m[n, 0]) for n in np.flatnonzero(apart_m > _MOST_DISAGREEMENT_M)]


class NominalConstellation(Constellation):
    """BDS-3 or GPS on circular orbits, with new sets as often as the real satellites have."""

    _TABLE_WEEK = 897

    def __init__(self, quantise: Callable[[Ephemeris], Ephemeris], system: str = "C") -> None:
        self.system, self._quantise = system, quantise
        table, self._interval_s = _NOMINAL[system]
        epoch = self._TABLE_WEEK * WEEK_S - SYSTEM_OFFSET_S[system] % WEEK_S
        self._slots = {}
        for row in read_table(__file__, table):
            slot = Ephemeris(
                system=system,
                prn=int(row["prn"]),
                toe=epoch,
                toc=epoch,
                sqrtA=math.sqrt(float(row["a_m"])),
                i0=math.radians(float(row["i0_deg"])),
                Omega0=math.radians(float(row["Omega0_deg"])),
                M0=math.radians(float(row["M0_deg"])),
            )
            # Quantised first, so that each set continues the last one's mean motion.
            self._slots[slot.prn] = quantise(slot)
        self.prns = tuple(self._slots)
        self.coverage = ((0, math.inf),)

    def spans(self, prn: int, begin: int, end: int) -> list[Span]:
        times = range(self._takeover(begin), end + 1, self._interval_s)
        return [
            Span(self.set_at(prn, time_s), time_s, time_s + self._interval_s) for time_s in times
        ]

    def set_at(self, prn: int, time_s: int) -> Ephemeris:
        toe, slot = self._takeover(time_s) + _LEAD_S[self.system], self._slots[prn]
        if slot.is_geo:
            node = slot.Omega0 + EARTH_RAD_S * (toe % WEEK_S)
            return self._quantise(replace(slot, toe=toe, toc=toe, Omega0=node))
        if self.system == "G":
            issue = toe // self._interval_s % 240  # higher ones stand for longer fit intervals
            slot = replace(slot, AODE=issue, AODC=issue)
        return self._quantise(slot.moved_to(toe))

    def _takeover(self, time_s: int) -> int:
        offset_s = SYSTEM_OFFSET_S[self.system] + _LEAD_S[self.system]
        return time_s - (time_s + offset_s) % self._interval_s
