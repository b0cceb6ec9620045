"""Which ephemeris each satellite sends at a given time."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..core.constants import LIGHT_M_S
from ..core.timescales import HOUR_S, WEEK_S
from .atmosphere import BLEND_S
from .ephemeris import Ephemeris, Orbits

_MOST_DISAGREEMENT_M = 30  # real ephemerides in a row agree within about 6 m
_NOMINAL_WEEK = 897  # of BDT, to which the built-in orbits refer


@dataclass(frozen=True)
class Span:
    """An ephemeris and the BDT seconds [begin, end) for which it is sent."""

    ephemeris: Ephemeris
    begin: int
    end: int


class Constellation(ABC):
    """The satellites of one system."""

    prns: tuple[int, ...]
    coverage: tuple[tuple[int, float], ...]  # the periods in which any satellite has an ephemeris

    @abstractmethod
    def spans(self, prn: int, begin: int, end: int) -> list[Span]:
        """Return the spans that touch [begin, end], in order."""

    @abstractmethod
    def ephemeris_at(self, prn: int, time_s: int) -> Ephemeris:
        """Return the ephemeris sent at that time or, where there is none, the nearest."""


class RecordedConstellation(Constellation):
    """Ephemerides of one system from navigation files."""

    def __init__(self, ephemerides: Iterable[Ephemeris]) -> None:
        by_prn: dict[int, dict[int, Ephemeris]] = defaultdict(dict)
        # Of records with one toe an unhealthy one wins, whatever the order of the files.
        for one in sorted(set(ephemerides), key=lambda one: (one.toe, one.health, repr(one))):
            by_prn[one.prn][one.toe] = one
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
        """Return the first toe that is well supplied: files often open with a few old ones."""
        counts = Counter(span.ephemeris.toe for row in self._spans.values() for span in row)
        return min(toe for toe, count in counts.items() if 2 * count >= max(counts.values()))

    def spans(self, prn: int, begin: int, end: int) -> list[Span]:
        row = self._spans[prn]
        first = bisect_right(row, begin, key=lambda span: span.end)
        return row[first : bisect_right(row, end, key=lambda span: span.begin)]

    def ephemeris_at(self, prn: int, time_s: int) -> Ephemeris:
        row = self._spans[prn]
        after = bisect_right(row, time_s, key=lambda span: span.begin)
        neighbours = row[max(after - 1, 0) : after + 1]
        return min(neighbours, key=lambda s: max(s.begin - time_s, time_s + 1 - s.end)).ephemeris


def _schedule(ephemerides: Iterable[Ephemeris]) -> list[Span]:
    spans: list[Span] = []
    for one in ephemerides:
        due = one.toe + -one.values()["toe"] % one.cycle_s
        begin = due - one.valid_s
        if spans and spans[-1].end >= begin:
            begin = min(due - one.lead_s, spans[-1].end)
            if begin - spans[-1].begin < BLEND_S:
                continue  # the change before it has not finished blending
            spans[-1] = replace(spans[-1], end=begin)
        spans.append(Span(one, begin, due + one.valid_s))
    return spans


def disagreements(ephemerides: Iterable[Ephemeris]) -> list[tuple[Ephemeris, Ephemeris, float]]:
    """Return healthy pairs in a row that differ in orbit and clock, and by how many metres."""
    healthy = sorted(
        {one for one in ephemerides if not one.health}, key=lambda one: (one.prn, one.toe)
    )
    pairs = [(a, b) for a, b in pairwise(healthy) if a.prn == b.prn and b.toe - a.toe < 3 * HOUR_S]
    if not pairs:
        return []
    midway_s = np.array([[(a.toe + b.toe) / 2] for a, b in pairs])
    old, new = (Orbits(side).states(0, midway_s) for side in zip(*pairs, strict=True))
    apart_m = np.linalg.norm(new[0] - old[0], axis=0) + LIGHT_M_S * np.abs(new[1] - old[1])
    return [(*pairs[n], apart_m[n, 0]) for n in np.flatnonzero(apart_m > _MOST_DISAGREEMENT_M)]


class NominalConstellation(Constellation):
    """The built-in sky of one system, with new ephemerides as often as real satellites have."""

    def __init__(self, orbits: Iterable[Ephemeris]) -> None:
        # Quantised first, so that each ephemeris continues the last one's mean motion.
        self._orbits = {one.prn: _quantised(one) for one in orbits}
        self.prns = tuple(self._orbits)
        self.coverage = ((0, math.inf),)

    def spans(self, prn: int, begin: int, end: int) -> list[Span]:
        orbit = self._orbits[prn]
        times = range(_first_sent(orbit, begin), end + 1, orbit.interval_s)
        return [Span(self.ephemeris_at(prn, one), one, one + orbit.interval_s) for one in times]

    def ephemeris_at(self, prn: int, time_s: int) -> Ephemeris:
        orbit = self._orbits[prn]
        return _reissued(orbit, _first_sent(orbit, time_s) + orbit.lead_s)


def _first_sent(orbit: Ephemeris, time_s: int) -> int:
    """Return when the ephemeris that is sent at that time replaced the one before."""
    return time_s - (time_s + orbit.time_scale.offset_s + orbit.lead_s) % orbit.interval_s


@lru_cache(maxsize=512)
def _quantised(orbit: Ephemeris) -> Ephemeris:
    return orbit.quantised()


@lru_cache(maxsize=512)
def _reissued(orbit: Ephemeris, toe: int) -> Ephemeris:
    return orbit.reissued_at(toe).quantised()


def circular_orbits(kind: type[Ephemeris], rows: Iterable[Mapping[str, str]]) -> list[Ephemeris]:
    """Return the orbits of a table with prn, a_m, i0_deg, Omega0_deg and M0_deg."""
    epoch = _NOMINAL_WEEK * WEEK_S - kind.time_scale.ahead_s
    return [
        kind(
            prn=int(row["prn"]),
            toe=epoch,
            toc=epoch,
            sqrtA=math.sqrt(float(row["a_m"])),
            i0=math.radians(float(row["i0_deg"])),
            Omega0=math.radians(float(row["Omega0_deg"])),
            M0=math.radians(float(row["M0_deg"])),
        )
        for row in rows
    ]
