"""Acquisition's settings, checked one by one and against each other."""

from collections.abc import Iterable
from functools import cached_property

from ..compute.settings import ComputeSettings
from ..core import values
from ..core.errors import InputError
from ..core.settings import (
    Choice,
    Flag,
    Number,
    OptionalFile,
    OptionalNumber,
    Setting,
    choice,
    file,
    flag,
    number,
)
from ..signals.fitting import fit_signals
from ..signals.names import parse_satellites, parse_signals
from ..signals.signal import Replica, Signal
from ..systems import SIGNALS

_MOST_SUBSTEPS = 50


def replicas() -> dict[Signal, Replica]:
    """Return the signals that can be acquired, quickest first."""
    known = [(signal, signal.replica) for signal in SIGNALS.values() if signal.replica]
    return dict(sorted(known, key=lambda pair: pair[1].lags))


class Settings(ComputeSettings):
    samp_rate: Number = number(4e6, "Sample rate.", "Hz", 1e6, 1e9, option="")
    center_freq: Number = number(
        None, "The radio frequency at 0 Hz.", "Hz", 0, unset="the signals' carrier", option=""
    )
    input_type: Choice = choice(
        "complex", "float is for real samples at an IF.", ("complex", "float"), option=""
    )
    signals: Setting[str | Iterable[str] | None, tuple[Signal, ...]] = Setting(
        None,
        "The signals to search for.",
        lambda name, value: parse_signals(value, replicas()),
        unset="those that fit",
        metavar=",".join(signal.name for signal in replicas()),
    )
    satellites: Setting[str | int | Iterable[str | int] | None, list[str | int]] = Setting(
        None,
        "The satellites to search for.",
        lambda name, value: values.items(value),
        unset="all",
        metavar="G05,C19",
    )
    doppler_max_hz: Number = number(6000, "The Doppler range, either side of 0.", "Hz", 0, 100e3)
    doppler_step_hz: OptionalNumber = number(
        None, "The largest Doppler step.", "Hz", 0, unset="500; 125 for E1, 50 for B1C"
    )
    dwell_s: Number = number(0.1, "The length of signal to use.", "s", 1e-4, 1)
    pfa: Number = number(
        1e-4, "The probability of a false alarm, for each satellite.", "", 1e-15, 0.9, metavar="P"
    )
    b1c_data: Flag = flag(
        False, "Add the data component to the pilot, for B1C and the others with both."
    )
    search_rate: OptionalNumber = number(
        None, "Code offsets tried a second.", "Hz", 0, 50e6, unset="2 to 4 a chip"
    )

    def __post_init__(self) -> None:
        named, is_real = self.signals, self.input_type == "float"
        center_freq, fitting = fit_signals(
            named, replicas(), self.center_freq, self.samp_rate, is_real
        )
        self._resolve(center_freq=center_freq, signals=fitting)
        if unsent := [signal.name for signal in named if signal not in self.prns]:
            raise InputError(
                f"none of the satellites sends {unsent[0]}; add one that does, or drop it"
            )
        finest_hz = max(1 / (2 * _MOST_SUBSTEPS * signal.period_s) for signal in self.prns)
        values.optional_number("doppler_step_hz", self.doppler_step_hz, finest_hz)
        slowest = max(2 * signal.half_width_hz for signal in self.prns)
        values.optional_number("search_rate", self.search_rate, slowest, 50e6)

    @cached_property
    def prns(self) -> dict[Signal, tuple[int, ...]]:
        """The satellites to search, for each signal that has any."""
        named = parse_satellites("satellites", self.satellites, {s.system for s in self.signals})
        chosen = {
            s: tuple(n for n in s.system.prns if not named or s.system.satellite_name(n) in named)
            for s in self.signals
        }
        return {signal: prns for signal, prns in chosen.items() if prns}

    @property
    def window_samples(self) -> int:
        return round(self.dwell_s * self.samp_rate)


class FileSettings(Settings):
    offset_s: Number = number(0, "Skip this much of the file.", "s", 0)
    plot: OptionalFile = file(
        None, "Save C/N0 by satellite and the strongest one's surface.", metavar="PNG"
    )
