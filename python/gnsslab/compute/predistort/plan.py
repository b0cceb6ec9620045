"""A memory polynomial laid out for the kernels, and what a back end does with it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .._predistort import GROUP_TAPS

Samples = NDArray[np.complex64]

# These mirror TapGroup and Model in tap_group.h.
TAP_GROUP = np.dtype(
    [(name, "i4") for name in ("delay", "lag", "is_first", "power_step")]
    + [("taps", "f4", (GROUP_TAPS, 2, 2))]
)
MODEL = np.dtype(
    [("groups", "u8")]
    + [(name, "i4") for name in ("group_count", "past", "future")]
    + [("constant", "c8"), ("max_power", "f4"), ("limit", "f4")],
    align=True,
)


class Filter(Protocol):
    """Taps on x(n) |x(n - envelope_lag)|^(order - 1), or on its conjugate."""

    order: int
    conjugate: bool
    envelope_lag: int
    lead: int
    taps: NDArray[np.complex128]


class Plan:
    """`past` and `future` are how many inputs the kernels read either side of an output's own."""

    def __init__(
        self,
        branches: Iterable[Filter],
        constant: complex,
        limit: float | None,
        envelope_limit: float | None,
    ) -> None:
        branches = list(branches)
        self.groups = _group_taps(branches)
        delays, lags = self.groups["delay"], self.groups["lag"]
        self.past = int(np.max(delays + GROUP_TAPS - 1 + np.maximum(lags, 0), initial=0))
        self.future = int(np.max(-delays + np.maximum(-lags, 0), initial=0))
        self.limit = limit
        max_power = (envelope_limit or np.inf) ** 2
        record = (0, len(self.groups), self.past, self.future, constant, max_power, limit or 0)
        self.model = np.array([record], MODEL)


def _group_taps(branches: list[Filter]) -> NDArray[Any]:
    matrices: dict[tuple[int, int, int], Any] = defaultdict(lambda: np.zeros((GROUP_TAPS, 2, 2)))
    # Branches of one lag share their groups' delays, and so the work of raising the envelope.
    leads = {b.envelope_lag: b.lead for b in sorted(branches, key=lambda b: b.lead)}
    for branch in branches:
        sign, lead = -1 if branch.conjugate else 1, leads[branch.envelope_lag]
        for index, tap in enumerate(branch.taps, lead - branch.lead):
            slot = index % GROUP_TAPS
            key = (branch.envelope_lag, index - slot - lead, branch.order - 1)
            matrices[key][slot] += [[tap.real, -sign * tap.imag], [tap.imag, sign * tap.real]]

    records: list[tuple[Any, ...]] = []
    last_window, last_power = None, 0
    for lag, delay, power in sorted(matrices):
        is_first = (lag, delay) != last_window
        step = power if is_first else power - last_power
        records.append((delay, lag, is_first, step, matrices[lag, delay, power]))
        last_window, last_power = (lag, delay), power
    return np.array(records, TAP_GROUP)


class Evaluator(ABC):
    """Runs plans. One thread uses it at a time."""

    @abstractmethod
    def evaluate(self, plans: Sequence[Plan], samples: Samples, first: int, out: Samples) -> int:
        """Fill `out` with the outputs for `samples[first:]`, and return how many were limited.

        The plans are in series. Each one's input is taken as zero beyond either end of `samples`.
        """


def needed_spans(plans: Sequence[Plan], wanted: range, whole: range) -> list[range]:
    """Return what each plan of a series reads for the `wanted` outputs, and lastly those."""
    spans = [wanted]
    for plan in reversed(plans):
        begin, end = spans[0].start - plan.past, spans[0].stop + plan.future
        spans.insert(0, range(max(begin, whole.start), min(end, whole.stop)))
    return spans
