"""The signals, their modulations, and the names of satellites."""

import cmath
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..values import choice, items
from . import codes

PRNS = range(1, 64)


@dataclass(frozen=True, eq=False)
class Component:
    code: Callable[[int], codes.Bits]
    slots: NDArray[np.complex128]  # the level in each equal part of a chip at logic 0


@dataclass(frozen=True, eq=False)
class Signal:
    """A unit-power signal: the sum of its components, data first."""

    name: str
    carrier_hz: int
    chip_rate_hz: int
    code_length: int
    half_width_hz: float  # what must lie in the band for the signal to fit
    components: tuple[Component, ...]

    def fits(self, center_freq: float, bandwidth: float) -> bool:
        return self.bandwidth_needed(center_freq) <= bandwidth

    def bandwidth_needed(self, center_freq: float) -> float:
        return 2 * (abs(self.carrier_hz - center_freq) + self.half_width_hz)

    def power_density(self, offset_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the spectrum, per hertz, that ideal random codes would give."""
        density = np.zeros_like(offset_hz)
        for component in self.components:
            count = len(component.slots)
            cycles = offset_hz / (count * self.chip_rate_hz)
            chip = np.exp(-2j * np.pi * np.outer(cycles, np.arange(count))) @ component.slots
            density += np.abs(chip * np.sinc(cycles) / count) ** 2 / self.chip_rate_hz
        return density


def _square_wave(half_cycles: int, slots: int) -> NDArray[np.complex128]:
    return np.repeat(np.resize([1 + 0j, -1], half_cycles), slots // half_cycles)


_BOC_1_1 = _square_wave(2, 12)
_QMBOC = math.sqrt(1 / 11) * _square_wave(12, 12) + 1j * math.sqrt(29 / 44) * _BOC_1_1
_BOC_14_2 = _square_wave(14, 14) * cmath.rect(math.sqrt(1 / 2), math.pi / 4)

B1I = Signal("B1I", 1_561_098_000, 2_046_000, 2046, 1.5e6, (Component(codes.b1i, np.ones(1) + 0j),))
B1C = Signal(
    "B1C",
    1_575_420_000,
    1_023_000,
    10230,
    1.5e6,
    (Component(codes.b1c_data, _BOC_1_1 / 2), Component(codes.b1c_pilot, _QMBOC)),
)
# A stand-in: the real service's codes and message are not public.
B1A = Signal(
    "B1A",
    1_575_420_000,
    2_046_000,
    20460,
    16.4e6,
    (Component(codes.b1a_data, _BOC_14_2), Component(codes.b1a_pilot, 1j * _BOC_14_2)),
)
SIGNALS = {signal.name: signal for signal in (B1I, B1C, B1A)}


def parse_signals(value: Any) -> tuple[Signal, ...]:
    named = {choice("signals", item, SIGNALS) for item in items(value)}
    return tuple(signal for name, signal in SIGNALS.items() if name in named)


def satellite_name(prn: int) -> str:
    return f"C{prn:02d}"


def parse_satellites(name: str, value: Any) -> tuple[int, ...]:
    """Return the PRNs in a list such as 'C19,c20,38'."""
    prns = set()
    for item in items(value):
        match = re.fullmatch(r"[Cc]?([0-9]{1,3})", str(item).strip())
        if not match or int(match[1]) not in PRNS:
            raise InputError(
                f"{name} holds '{item}', which is no BeiDou satellite; "
                "PRNs run from 1 to 63, written like C01,C19,C63"
            )
        prns.add(int(match[1]))
    return tuple(sorted(prns))
