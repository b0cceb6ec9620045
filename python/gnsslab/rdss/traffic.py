"""Traffic for the burst source: a schedule's rows, or random bursts from many terminals."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..core.values import whole_number
from .schedule import read_schedule
from .settings import TrafficSettings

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


def _poisson_traffic(settings: TrafficSettings, fewest: int, most: int) -> Iterator[Request]:
    """A terminal keeps its code, subcarrier, frequency offset and level."""
    generator, count = np.random.default_rng(settings.seed), settings.terminals
    subcarriers = generator.choice(settings.fitting_subcarriers, count)
    offsets_hz = generator.uniform(-settings.frequency_max_hz, settings.frequency_max_hz, count)
    levels = generator.uniform(*settings.cn0_dbhz, count)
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
            sizes,
        )
        for gap_s, *row, size in zip(*(column.tolist() for column in columns), strict=True):
            time_s, end = time_s + gap_s, end + size
            keys = dict(zip(_KEYS, (next(numbers), time_s, *row), strict=True))
            yield Request(time_s, data[end - size : end], keys)
