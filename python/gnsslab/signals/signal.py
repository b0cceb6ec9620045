"""The description of a signal. Engines learn everything about one from here."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bits, Floats
from ..geometry.atmosphere import Ionosphere
from .message_faults import MessageFields
from .system import Broadcast, System

CN0_RANGE_DBHZ = (-20, 150)


@dataclass(frozen=True, eq=False, kw_only=True)
class Component:
    """The data or the pilot part of a signal. Its functions take the PRN."""

    code: Callable[[int], Bits]  # generated, or read from a table
    slots: NDArray[np.complex128]  # the level in each equal part of a chip at logic 0
    # The symbols of one frame, for a PRN and the frame's number since the system's week 0.
    message: Callable[[Broadcast, int, int], Bits] | None
    secondary_code: Callable[[int], Bits] | None = None  # a bit for each code period


class Replica(NamedTuple):
    """What acquisition correlates with."""

    slots: tuple[float, ...]
    shares: tuple[float, ...]  # of the signal's power that it catches in each component
    lags: int  # in a code period: the power of two that gives about two a chip


@dataclass(frozen=True, eq=False, kw_only=True)
class Senders:
    """Which satellites have a signal that some lack."""

    setting: str  # in which users name them
    rinex_message: str | None  # the kind of record that only they have
    shows_in: Callable[[Any], bool]  # whether an ephemeris is one of theirs
    able: Collection[int]
    usual: Collection[int]  # taken to have it, where the files have no such records


@dataclass(frozen=True, eq=False, kw_only=True)
class Signal:
    """A unit-power signal: the sum of one or two components, data first."""

    name: str
    system: System
    carrier_hz: int
    chip_rate_hz: int
    code_length: int
    half_width_hz: float  # what must lie in the band for the signal to fit
    components: tuple[Component, ...]
    frame_s: int  # the length of the pieces in which its message is made
    symbol_periods: Callable[[int], int]  # by PRN: the code periods in a symbol
    fields: MessageFields | None  # None if its message has none
    group_delay_s: Callable[[Any], float]  # from an ephemeris of its system
    ionosphere: type[Ionosphere] | None  # the model that its message carries
    senders: Senders | None  # None if every satellite sends it
    replica: Replica | None  # None if it cannot be acquired
    rinex_code: str | None  # band and attribute; None if it is not exported
    is_default: bool = False  # sent where it fits and no signal is named
    level_setting: str | None = None  # the setting that gives it a C/N0 of its own
    remark: str = ""  # for the description of each recording that holds it

    @property
    def period_s(self) -> float:
        return self.code_length / self.chip_rate_hz

    @property
    def frame_periods(self) -> int:
        return self.frame_s * self.chip_rate_hz // self.code_length

    @property
    def periods_before_bdt(self) -> int:
        """The code periods from its system's week 0 to the start of BDT."""
        return self.system.time_scale.offset_s * self.chip_rate_hz // self.code_length

    def secondary_bits(self, prn: int, first: int, count: int) -> Bits:
        """Return [component, period], with periods counted from the system's week 0."""
        bits = np.zeros((len(self.components), count), np.uint8)
        for row, part in zip(bits, self.components, strict=True):
            if part.secondary_code:
                code = part.secondary_code(prn)
                row[:] = code[(first % len(code) + np.arange(count)) % len(code)]
        return bits

    def overlay_bits(self, broadcast: Broadcast, prn: int, frame: int) -> Bits:
        """Return what multiplies each code period of a frame, as [component, period]."""
        time_s = frame * self.frame_s - self.system.time_scale.offset_s
        bits = self.secondary_bits(prn, frame * self.frame_periods, self.frame_periods)
        for row, part in zip(bits, self.components, strict=True):
            if part.message:
                symbols = part.message(broadcast, prn, frame).copy()
                for fault in broadcast.faults:
                    if not fault.field and fault.holds_at(time_s):
                        symbols[[bit - 1 for bit in fault.bits]] ^= 1
                row.reshape(len(symbols), -1)[:] ^= symbols[:, None]
        return bits

    def power_density(self, offset_hz: Floats) -> Floats:
        """Return the spectrum, per hertz, that ideal random codes would give."""
        cycles = offset_hz / self.chip_rate_hz
        powers = [np.abs(chip_spectrum(part.slots, cycles)) ** 2 for part in self.components]
        return np.sum(powers, axis=0) / self.chip_rate_hz


class Link(NamedTuple):
    """One signal of one satellite."""

    signal: Signal
    prn: int

    @property
    def satellite(self) -> str:
        return self.signal.system.satellite_name(self.prn)


def chip_spectrum(slots: NDArray[Any], cycles: Floats) -> NDArray[np.complex128]:
    """Return the Fourier transform of a chip that starts at 0, at frequencies in cycles a chip."""
    centres = (np.arange(len(slots)) + 0.5) / len(slots)
    parts = np.exp(-2j * np.pi * np.outer(cycles, centres)) @ slots
    return np.asarray(parts * np.sinc(cycles / len(slots)) / len(slots))


def square_wave(half_cycles: int, slots: int) -> NDArray[np.complex128]:
    """Return the slots of a chip under a sine-phased subcarrier. One half cycle is BPSK."""
    return np.repeat(np.resize([1 + 0j, -1], half_cycles), slots // half_cycles)
