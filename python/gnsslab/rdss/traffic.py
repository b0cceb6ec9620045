"""Random traffic from many terminals."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import values
from ..errors import InputError
from ..values import Number
from .settings import Settings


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
        time_s = 0.0
        for number in itertools.count():
            time_s += generator.exponential(1 / rate)
            terminal = int(generator.integers(count))
            keys = {
                "id": number,
                "time_s": time_s,
                "subcarrier": int(subcarriers[terminal]),
                "code": terminal % len(source.format.codes),
                "frequency_offset_hz": float(offsets_hz[terminal]),
                "phase_rad": generator.uniform(0, math.tau),
                "cn0_dbhz": float(levels[terminal]),
            }
            yield Request(time_s, generator.bytes(int(generator.integers(fewest, most + 1))), keys)

    return requests()


def _range(name: str, value: Any) -> list[float]:
    ends = [values.number(name, end) for end in values.items(value)]
    if len(ends) not in (1, 2):
        raise InputError(f"{name} is {value!r}; give one value, or the lowest and the highest")
    return [min(ends), max(ends)]
