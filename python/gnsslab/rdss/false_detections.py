"""Tells a burst's start from its other appearances.

A burst also correlates wherever its code repeats and, some 10 dB down, on the next subcarrier.
"""

import math
from collections import defaultdict

from .detector import Candidate
from .frames import BurstFormat

_SAME_PHASE_CHIPS = 2
_NEIGHBOUR_SHARE = 0.3  # of the power


class FalseDetections:
    """Candidates are asked about in order of time, once those just after them are known."""

    def __init__(self, burst_format: BurstFormat) -> None:
        self._code_length = burst_format.codes.shape[1]
        self._head_chips = len(burst_format.sync) * burst_format.symbol_chips
        # By code: each candidate, and the chip to which it is known to last (0 if it is not).
        self._known: dict[int, list[tuple[Candidate, float]]] = defaultdict(list)

    def add(self, candidate: Candidate, end_chips: float = 0) -> None:
        self._known[candidate.code].append((candidate, end_chips))

    def is_false(self, candidate: Candidate) -> bool:
        """Tell whether another burst accounts for this candidate."""
        known = self._known[candidate.code]
        chips, head = candidate.chips, self._head_chips
        known[:] = [(one, end) for one, end in known if max(one.chips + head, end) > chips]
        for other, end_chips in known:
            after = chips - other.chips
            if after < -head or abs(math.remainder(after, self._code_length)) > _SAME_PHASE_CHIPS:
                continue
            if other.subcarrier != candidate.subcarrier:
                if candidate.power < _NEIGHBOUR_SHARE * other.power:
                    return True
            elif end_chips or candidate.power < other.power:
                return True
        return False
