"""Tables of band-limited chips, in 16 bits, as both back ends read them.

A table holds what a *group* of consecutive chips gives, for every *pattern* of their values whose
first chip is positive, at several *phases* of a sample. An entry is one sample at two neighbouring
phases, between which the kernels interpolate. A *step* of samples adds the groups that reach it,
its *taps*. Where chips are long, groups overlap, and one holds every chip that reaches a step.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...signals.pulses import FILTER_SPAN, BandLimitedPulse
from .._render import TILE_SAMPLES
from .plan import Waveforms

# Mirrors Pulse in pulse_table.h.
PULSE = np.dtype(
    [("gather", "u8"), ("unit", "f4"), ("centre", "i4"), ("phases", "i4")]
    + [(f"{name}_stride", "i4") for name in ("phase", "pattern", "imaginary")]
    + [(name, "i4") for name in ("group_chips", "group_step", "pattern_sign", "taps")]
    + [("code_length", "i4"), ("symbol_chips", "i4")]
)
_WEIGHT_ONE = 1 << 14
_PATTERN_BITS = 8
_MOST_PHASES = 255
_MOST_STRETCH = 4e-4  # of a chip, by code Doppler
# Code Doppler does not stretch a group. This is the most that low orbit's may cost.
_ORBIT_STRETCH, _WORST_STRETCH_ERROR = 2.7e-5, 10 ** (-67.5 / 20)
# What interpolation may cost where every chip meets the worst phase.
_WORST_ERROR = 10 ** (-69 / 20)
_WORST_DELAY_S = 1e-12


class Layout(NamedTuple):
    """What suits one back end."""

    step_samples: int
    cache_bytes: int  # a table of this size doubles the cost of a tap
    interleaved: bool  # real and imaginary parts are neighbours, and do not have a row each


class _Grouping(NamedTuple):
    chips: int
    step: int
    taps: int


def lay_out_tables(waveforms: Waveforms, layout: Layout) -> tuple[NDArray[Any], NDArray[np.int16]]:
    """Return a PULSE record for each spreading, and all their entries."""
    records = np.zeros(len(waveforms.spreadings), PULSE)
    tables: list[NDArray[np.int16]] = []
    for record, (pulse, *lengths) in zip(records, waveforms.spreadings, strict=True):
        before = sum(map(len, tables))
        tables.append(_table(pulse, layout, record))
        record["centre"] += before
        record["code_length"], record["symbol_chips"] = lengths
    return records, np.concatenate(tables)


def most_tile_groups(waveforms: Waveforms, records: NDArray[Any]) -> int:
    chip_samples = np.array([one.pulse.chip_samples for one in waveforms.spreadings])
    steps = TILE_SAMPLES * (1 + _MOST_STRETCH) / (chip_samples * records["group_step"])
    return math.ceil((steps + records["taps"]).max()) + 1


def _table(pulse: BandLimitedPulse, layout: Layout, record: Any) -> NDArray[np.int16]:
    """Return entries as [pattern, part, phase, sample] in a row, and describe them in `record`."""
    slope, curve = _derivatives(pulse)
    phases, chip_bits = _phases(slope, curve, pulse.samp_rate), len(pulse.shapes)
    groupings = _groupings(pulse, layout, slope)
    grouping = min(groupings, key=lambda one: _cost(pulse, layout, phases, one))
    reach = _reach(pulse, layout, grouping)
    # The zeros after one row are also those before the next.
    before = min(reach, math.ceil(_group_samples(pulse, grouping) / 2) + 2)
    nodes = _nodes(pulse, grouping.chips, np.arange(-before, reach + 1), phases)
    is_real = pulse.is_real and not layout.interleaved
    parts = np.stack([nodes.real] if is_real else [nodes.real, nodes.imag], axis=1)
    # A sum of taps has room for four times an entry, and no filtered signal reaches 2.4 levels.
    scale = 32767 / max(np.abs(parts).max(), 0.6 * np.abs(pulse.shapes).max())
    parts = np.rint(scale * parts).astype(np.int16)
    entries = np.stack([parts[:, :, :-1], parts[:, :, 1:]], axis=-1)
    if layout.interleaved:
        entries = np.concatenate([entries[:, :1], entries[:, 1:]], axis=-1)

    record["unit"], record["centre"], record["phases"] = 1 / scale / _WEIGHT_ONE, reach, phases
    _, part_count, _, columns, halves = entries.shape
    record["phase_stride"], record["pattern_stride"] = columns, part_count * phases * columns
    record["imaginary_stride"] = (part_count - 1) * phases * columns
    record["group_chips"], record["group_step"], record["taps"] = grouping
    record["gather"] = sum(1 << 56 - (8 - chip_bits) * chip for chip in range(grouping.chips))
    record["pattern_sign"] = sum(1 << chip_bits * chip for chip in range(grouping.chips))
    return np.pad(entries.reshape(-1, halves), [(reach - before, 0), (0, 0)])


def _derivatives(pulse: BandLimitedPulse) -> tuple[float, float]:
    """Return the RMS of a chip's first and second, by the sample, over the RMS of the chip."""
    step = pulse.filter_samples / FILTER_SPAN / 8
    values = pulse.at(np.arange(0, pulse.length, step))
    level, slope, curve = (float(np.linalg.norm(np.diff(values, n))) / step**n for n in range(3))
    return slope / level, curve / level


def _phases(slope: float, curve: float, samp_rate: float) -> int:
    """Return the fewest with which straight lines keep both the samples and the delay right."""
    for_samples = math.sqrt(curve / 12 / _WORST_ERROR)
    for_delay: float = (0.016 * (curve / slope) ** 2 / (_WORST_DELAY_S * samp_rate)) ** (1 / 3)
    return min(math.ceil(max(for_samples, for_delay)), _MOST_PHASES)


def _groupings(pulse: BandLimitedPulse, layout: Layout, slope: float) -> Iterator[_Grouping]:
    most_chips = _PATTERN_BITS // len(pulse.shapes)
    most_samples = math.sqrt(12) * _WORST_STRETCH_ERROR / (_ORBIT_STRETCH * slope)
    reaching = (pulse.filter_samples + layout.step_samples - 1) / pulse.chip_samples + 1
    if (
        reaching <= most_chips
        and math.hypot(pulse.chip_samples, layout.step_samples) < most_samples
    ):
        yield _Grouping(math.ceil(reaching), 1, 1)
    for chips in range(1, most_chips + 1):
        if chips == 1 or chips * pulse.chip_samples < most_samples:
            yield _Grouping(chips, chips, math.ceil((reaching - 1) / chips + 1))


def _cost(pulse: BandLimitedPulse, layout: Layout, phases: int, grouping: _Grouping) -> float:
    rows = phases << len(pulse.shapes) * grouping.chips - 1
    entry_bytes = 4 if pulse.is_real and not layout.interleaved else 8
    size = rows * 2 * _reach(pulse, layout, grouping) * entry_bytes
    return grouping.taps * (1 + size / layout.cache_bytes)


def _group_samples(pulse: BandLimitedPulse, grouping: _Grouping) -> float:
    return grouping.chips * pulse.chip_samples + pulse.filter_samples


def _reach(pulse: BandLimitedPulse, layout: Layout, grouping: _Grouping) -> int:
    """Return how many samples from a group's centre a kernel may read."""
    width = grouping.taps * grouping.step * pulse.chip_samples * (1 + _MOST_STRETCH)
    return math.ceil((width + layout.step_samples - 1) / 2) + 1


def _nodes(
    pulse: BandLimitedPulse, chips: int, samples: NDArray[np.int64], phases: int
) -> NDArray[np.complex128]:
    """Return [pattern, phase, sample], with one more phase, at samples from the group's centre."""
    times = samples + np.arange(-1, phases + 2)[:, None] / phases + pulse.length / 2
    chip_bits = len(pulse.shapes)
    patterns = np.arange(0, 1 << chip_bits * chips, 2)
    total = np.zeros((len(patterns), *times.shape), complex)
    for chip in range(chips):
        shapes = pulse.at(times - (chip - (chips - 1) / 2) * pulse.chip_samples)
        value = patterns >> chip_bits * chip & (1 << chip_bits) - 1
        total += shapes[value >> 1] * (1 - 2 * (value & 1))[:, None, None]
    # Raised by the mean that straight lines between nodes lose.
    return total[:, 1:-1] - np.diff(total, 2, axis=1) / 12
