"""Random traffic from many terminals."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..core import values
from ..core.errors import InputError
from ..core.values import Number
from .settings import Settings

_BATCH = 256  # a call to the generator costs as much as many draws
_KEYS = ("id", "time_s", "subcarrier", "code", "frequency_offset_hz", "phase_rad", "cn0_dbhz")


class Request(NamedTuple):
    time_s: float
    payload: bytes
    keys: dict[str, Any]


def poisson_traffic(
    source: Settings,
    *,
    bursts_per_s: Number = 20,
    terminals: int | str = 100,
    payload_bytes: Any = (20, 100),
    cn0_dbhz: Any = (52, 55),
    frequency_max_hz: Number = 2000,
    seed: int | str = 0,
) -> Iterator[Request]:
    """Return endless bursts. A terminal keeps its code, subcarrier, frequency offset and level."""
    rate = values.number("bursts_per_s", bursts_per_s, 1e-3, 1e5)
    count = values.whole_number("terminals", terminals, 1, 1_000_000)
    most = source.format.most_payload_bytes
    fewest, most = (
        values.whole_number("payload_bytes", n, 1, most)
        for n in _range("payload_bytes", payload_bytes)
    )
    weakest, strongest = (
        values.number("cn0_dbhz", n, -20, 150) for n in _range("cn0_dbhz", cn0_dbhz)
    )
    spread_hz = values.number("frequency_max_hz", frequency_max_hz, 0, 1e5)
    generator = np.random.default_rng(values.whole_number("seed", seed, 0, 2**64 - 1))
    subcarriers = generator.choice(source.subcarriers, count)
    offsets_hz = generator.uniform(-spread_hz, spread_hz, count)
    levels = generator.uniform(weakest, strongest, count)

    def requests() -> Iterator[Request]:
        time_s, numbers = 0.0, itertools.count()
        while True:
            senders = generator.integers(count, size=_BATCH)
            sizes = generator.integers(fewest, most + 1, _BATCH)
            data, end = generator.bytes(int(sizes.sum())), 0
            columns = (
                generator.exponential(1 / rate, _BATCH),
                subcarriers[senders],
                senders % len(source.format.codes),
                offsets_hz[senders],
                generator.uniform(0, math.tau, _BATCH),
                levels[senders],
                sizes,
            )
            for gap_s, *row, size in zip(*(column.tolist() for column in columns), strict=True):
                time_s, end = time_s + gap_s, end + size
                keys = dict(zip(_KEYS, (next(numbers), time_s, *row), strict=True))
                yield Request(time_s, data[end - size : end], keys)

    return requests()


def _range(name: str, value: Any) -> list[float]:
    ends = [values.number(name, end) for end in values.items(value)]
    if len(ends) not in (1, 2):
        raise InputError(f"{name} is {value!r}; give one value, or the lowest and the highest")
    return [min(ends), max(ends)]
