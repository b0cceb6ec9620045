"""Traffic for the burst source: a schedule's rows, or random bursts from many terminals."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import InputError, writing_to
from ..core.files import check_output, replace_text
from ..core.values import whole_number
from .schedule import read_schedule
from .settings import RandomScheduleSettings, TrafficSettings

_MOST_ROWS = 1_000_000
_BATCH = 256  # a call to the generator costs as much as many draws
_KEYS = ("id", "time_s", "subcarrier", "code", "frequency_offset_hz", "phase_rad", "cn0_dbhz")


class Request(NamedTuple):
    time_s: float
    payload: bytes
    keys: dict[str, Any]


def requested_bursts(settings: TrafficSettings) -> Iterator[Request]:
    """Return the bursts that start within the duration, in order. Bad input is refused at once."""
    if settings.schedule:
        rows = read_schedule(settings.schedule, settings, columns=settings.schedule_columns)
        requests = iter([Request(b.sample / settings.samp_rate, b.payload, k) for b, _, k in rows])
    else:
        longest = settings.air_interface.most_payload_bytes
        sizes = (whole_number("payload_bytes", n, 1, longest) for n in settings.payload_bytes)
        requests = _poisson_traffic(settings, *sizes)
    end_s = math.inf if settings.duration_s is None else settings.duration_s
    return itertools.takewhile(lambda request: request.time_s < end_s, requests)


def write_random_schedule(path: Path, settings: RandomScheduleSettings) -> int:
    """Write Poisson traffic as a schedule, and return how many bursts it has."""
    check_output(path, [settings.burst_format])
    if (expected := settings.bursts_per_s * (settings.duration_s or 0)) > _MOST_ROWS:
        raise InputError(f"that is some {expected:,.0f} bursts; ask for {_MOST_ROWS:,} at most")
    lines: list[str] = []
    for _, payload, keys in requested_bursts(settings):
        lines = lines or [",".join([*keys, "payload"])]
        # With 0x, a spreadsheet does not take a payload for a number.
        lines.append(",".join([*map(repr, keys.values()), f"0x{payload.hex()}"]))
    if not lines:
        raise InputError("no burst falls within the duration; lengthen it, or raise bursts_per_s")
    with writing_to(path):
        replace_text(path, "\n".join(lines) + "\n")
    return len(lines) - 1


def _poisson_traffic(settings: TrafficSettings, fewest: int, most: int) -> Iterator[Request]:
    """A terminal keeps its code, subcarrier, frequency offset and level."""
    generator, count = np.random.default_rng(settings.seed), settings.terminals
    subcarriers = generator.choice(settings.fitting_subcarriers, count)
    offsets_hz = generator.uniform(-settings.frequency_max_hz, settings.frequency_max_hz, count)
    levels = generator.uniform(*settings.cn0_dbhz, count)
    # From a generator of their own, so that they change nothing else.
    most_ppm = settings.clock_error_max_ppm or 0
    clocks = np.random.default_rng([settings.seed, 1]).uniform(-most_ppm, most_ppm, count)
    names = (*_KEYS, "clock_error_ppm") if most_ppm else _KEYS
    time_s, numbers = 0.0, itertools.count()
    while True:
        senders = generator.integers(count, size=_BATCH)
        sizes = generator.integers(fewest, most + 1, _BATCH)
        data, end = generator.bytes(int(sizes.sum())), 0
        columns = (
            generator.exponential(1 / settings.bursts_per_s, _BATCH),
            subcarriers[senders],
            senders % len(settings.air_interface.codes),
            offsets_hz[senders],
            generator.uniform(0, math.tau, _BATCH),
            levels[senders],
            clocks[senders],
            sizes,
        )
        for gap_s, *row, size in zip(*(column.tolist() for column in columns), strict=True):
            time_s, end = time_s + gap_s, end + size
            keys = dict(zip(names, (next(numbers), time_s, *row), strict=False))
            yield Request(time_s, data[end - size : end], keys)
