"""A receiver's RINEX observations against the true ranges and levels."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from statistics import median

import numpy as np

from ...core.arrays import Floats
from ...core.constants import LIGHT_M_S
from ...core.errors import InputError
from ...io.recording import TruthRow
from ...io.rinex_observations import Epoch, Observation, read_observations
from .fixes import FARTHEST_M
from .truth import Truth

_STEADY_CLOCK_S = 1e-6  # in which a range changes by a centimetre, even in orbit
_FEWEST_RANGES = 3  # of one signal, to tell an error in one from the receiver's clock


@dataclass
class Ranges:
    """Errors are logged less true."""

    # By satellite and signal: rows of times, range errors and C/N0 errors.
    errors: dict[tuple[str, str], Floats] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def compare_ranges(path: Path, truth: Truth) -> Ranges:
    signals = [one for one in truth.sent if one.rinex_code]
    found: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
    unsent: set[str] = set()
    clock_s, outside_s, is_any_within = 0.0, [], False
    for epoch in read_observations(path, "log", signals):
        sample, pairs, clock_s = _paired(epoch, truth, clock_s)
        if sample not in truth.run.samples:
            outside_s.append(truth.time_s(sample))
            continue
        is_any_within = True
        unsent |= {one.satellite for one in epoch.observations if one not in pairs}
        for signal in {one.signal for one in pairs}:
            own = {one: row for one, row in pairs.items() if one.signal is signal}
            errors = [one.pseudorange_m - row["pseudorange_m"] for one, row in own.items()]
            common_m = median(errors) if len(own) >= _FEWEST_RANGES else np.nan
            for (one, row), error_m in zip(own.items(), errors, strict=True):
                found[one.satellite, signal.name].extend(
                    [truth.time_s(sample), error_m - common_m, one.cn0_dbhz - row["cn0_dbhz"]]
                )
    if outside_s and not is_any_within:
        raise truth.another_time(path, outside_s[0], outside_s[-1])
    ranges = Ranges({key: np.reshape(found[key], (-1, 3)).T for key in sorted(found)})
    _refuse_another_place(path, ranges)
    if outside_s:
        ranges.notes.append(f"Epochs outside the run are left out: {len(outside_s)}.")
    if unsent:
        ranges.notes.append(f"Logged while not being sent: {', '.join(sorted(unsent))}.")
    return ranges


def _paired(
    epoch: Epoch, truth: Truth, clock_s: float
) -> tuple[int, dict[Observation, TruthRow], float]:
    """Return when an epoch really was, its truth, and how far ahead the receiver's clock is.

    That offset is in the epoch's time and in every range alike, and the ranges tell it.
    """
    samples = truth.run.samples
    for _ in range(4):
        sample = truth.sample_at(epoch.bdt_s - Fraction(clock_s))
        nearest = min(max(sample, samples[0]), samples[-1])
        if abs(sample - nearest) > truth.scenario.samp_rate:
            return sample, {}, clock_s
        rows = truth.signals(nearest)
        keys = {one: (one.satellite, one.signal.name) for one in epoch.observations}
        pairs = {one: rows[key] for one, key in keys.items() if key in rows}
        if not pairs:
            break
        ahead_m = median(one.pseudorange_m - row["pseudorange_m"] for one, row in pairs.items())
        clock_s, before_s = ahead_m / LIGHT_M_S, clock_s
        if abs(clock_s - before_s) < _STEADY_CLOCK_S:
            break
    return (nearest if abs(sample - nearest) <= 1 else sample), pairs, clock_s


def _refuse_another_place(path: Path, ranges: Ranges) -> None:
    errors_m = np.abs(np.concatenate([[], *(rows[1] for rows in ranges.errors.values())]))
    if len(errors_m := errors_m[errors_m > 0]) and np.quantile(errors_m, 0.4) > FARTHEST_M:
        raise InputError(
            f"log '{path}' is from another place: its ranges miss the run's by some "
            f"{np.median(errors_m) / 1e3:,.0f} km; give the log of this run"
        )
