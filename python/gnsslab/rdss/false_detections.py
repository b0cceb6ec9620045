"""Tells a burst's start from its other appearances in the search.

A burst also correlates in its head's sidelobes, wherever its code repeats, some 10 dB down on the
next subcarrier, and faintly with any code at any delay.
"""

import math
from collections import deque
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .detector import Candidate
from .frames import BurstFormat

_SAME_PHASE_CHIPS, _SIDELOBE_CHIPS = 2, 32
_NEIGHBOUR_SHARE = 0.2  # of the power


class _OnAir(NamedTuple):
    start: Candidate
    symbol_starts: NDArray[Any]
    end: float


class FalseDetections:
    """Candidates are asked about in order of time."""

    def __init__(self, burst_format: BurstFormat, samp_rate: float) -> None:
        self._code_length, self._symbol_chips = (
            burst_format.codes.shape[1],
            burst_format.symbol_chips,
        )
        self._cross_share = burst_format.cross_correlation
        self._chip_samples = samp_rate / burst_format.chip_rate_hz
        self._symbol_samples = self._symbol_chips * self._chip_samples
        self._head_samples = len(burst_format.sync) * self._symbol_samples
        self._on_air: deque[_OnAir] = deque()

    def add(self, start: Candidate, symbol_starts: NDArray[Any]) -> None:
        """Note a burst that was received, as far as it was followed."""
        end = symbol_starts[-1] + self._symbol_samples
        self._on_air.append(_OnAir(start, symbol_starts, float(end)))

    def is_false(self, candidate: Candidate, later: Iterable[Candidate]) -> bool:
        """Tell whether a received burst, or a stronger candidate, accounts for this one."""
        self._on_air = deque(burst for burst in self._on_air if burst.end > candidate.sample)
        for other, starts, _ in self._on_air:
            # Its own clock counts the chips since its start.
            symbol = max(int(starts.searchsorted(candidate.sample)) - 1, 0)
            after = (candidate.sample - starts[symbol]) / self._chip_samples
            if self._explains(other, candidate, after + symbol * self._symbol_chips):
                return True
        until = candidate.sample + self._head_samples
        return any(
            self._explains(other, candidate, (other.sample - candidate.sample) / self._chip_samples)
            for other in takewhile(lambda other: other.sample < until, later)
            if other.power > candidate.power
        )

    def _explains(self, other: Candidate, candidate: Candidate, chips_apart: float) -> bool:
        share, is_beside = candidate.power / other.power, other.subcarrier != candidate.subcarrier
        if not is_beside and share < self._cross_share:
            return True
        if other.code != candidate.code:
            return False
        chips = abs(math.remainder(chips_apart, self._code_length))
        if chips <= _SAME_PHASE_CHIPS:
            return not is_beside or share < _NEIGHBOUR_SHARE
        return chips < _SIDELOBE_CHIPS and share < _NEIGHBOUR_SHARE / chips**2
