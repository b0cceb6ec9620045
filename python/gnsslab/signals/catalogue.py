"""The signals, their modulations, and the names of satellites."""

import cmath
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError
from ..core.values import choice, items
from . import codes

PRNS = range(1, 64)
_SYSTEMS = {"C": ("BeiDou", PRNS), "G": ("GPS", range(1, 33))}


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
    system: str = "C"

    @property
    def period_s(self) -> float:
        return self.code_length / self.chip_rate_hz

    @property
    def prns(self) -> range:
        return _SYSTEMS[self.system][1]

    def satellite_name(self, prn: int) -> str:
        return satellite_name(prn, self.system)

    def power_density(self, offset_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the spectrum, per hertz, that ideal random codes would give."""
        cycles = offset_hz / self.chip_rate_hz
        powers = [np.abs(chip_spectrum(part.slots, cycles)) ** 2 for part in self.components]
        return np.sum(powers, axis=0) / self.chip_rate_hz


def chip_spectrum(slots: NDArray[Any], cycles: NDArray[np.float64]) -> NDArray[np.complex128]:
    """Return the Fourier transform of a chip that starts at 0, at frequencies in cycles a chip."""
    centres = (np.arange(len(slots)) + 0.5) / len(slots)
    parts = np.exp(-2j * np.pi * np.outer(cycles, centres)) @ slots
    return np.asarray(parts * np.sinc(cycles / len(slots)) / len(slots))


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
L1CA = Signal(
    "L1CA", 1_575_420_000, 1_023_000, 1023, 1e6, (Component(codes.gps_ca, np.ones(1) + 0j),), "G"
)
SIGNALS = {signal.name: signal for signal in (B1I, B1C, B1A, L1CA)}


class Link(NamedTuple):
    """One signal of one satellite."""

    signal: Signal
    prn: int

    @property
    def satellite(self) -> str:
        return self.signal.satellite_name(self.prn)


def parse_signals(value: Any, options: Iterable[Signal]) -> tuple[Signal, ...]:
    by_name = {signal.name: signal for signal in options}
    named = {choice("signals", item, by_name) for item in items(value)}
    return tuple(signal for name, signal in by_name.items() if name in named)


def satellite_name(prn: int, system: str = "C") -> str:
    return f"{system}{prn:02d}"


def parse_satellite_names(
    name: str, value: Any, systems: str, bare: str = ""
) -> list[tuple[str, int]]:
    """Return system and PRN for a list such as 'C19,g5'. With one system, its letter may go."""
    found = set()
    for item in items(value):
        match = re.fullmatch(rf"([{systems}]?)([0-9]{{1,3}})", str(item).strip().upper())
        system = (match[1] or bare or systems) if match else ""
        if not match or system not in _SYSTEMS or int(match[2]) not in _SYSTEMS[system][1]:
            spans = (
                f"{_SYSTEMS[s][0]} PRNs run from 1 to {_SYSTEMS[s][1][-1]}, written like {s}01"
                for s in systems
            )
            raise InputError(
                f"{name} holds '{item}', which is no satellite of these signals; {'; '.join(spans)}"
            )
        found.add((system, int(match[2])))
    return sorted(found)


def parse_satellites(name: str, value: Any, systems: str = "CG") -> tuple[str, ...]:
    """Return the names in a list of satellites. A bare number is a BeiDou PRN."""
    found = parse_satellite_names(name, value, systems, bare="C")
    return tuple(satellite_name(prn, system) for system, prn in found)
