"""Acquisition's settings, checked one by one and against each other."""

import math
from typing import Any

from ..compute.search.grid import Grid
from ..core import values
from ..core.errors import InputError
from ..core.values import Names, Number
from ..signals.catalogue import B1C, B1I, L1CA, Signal, parse_satellite_names, parse_signals
from ..signals.fitting import fit_signals

# About two samples a chip, and for BOC three; powers of two, for the FFT.
DEFAULT_LAGS = {L1CA: 2048, B1I: 4096, B1C: 32768}
_MOST_SUBSTEPS = 50


class Settings:
    """A value of None, or empty text, takes the default. docs/acquisition.md describes each."""

    def __init__(
        self,
        *,
        samp_rate: Number = 4e6,
        center_freq: Number | None = None,
        input_type: str = "complex",
        signals: Names = None,
        satellites: Names = None,
        doppler_max_hz: Number = 6000,
        doppler_step_hz: Number | None = None,
        dwell_s: Number = 0.1,
        pfa: Number = 1e-4,
        b1c_data: bool = False,
        search_rate: Number | None = None,
    ) -> None:
        self.samp_rate = values.number("samp_rate", samp_rate, 1e6, 1e9)
        self.input_type = values.choice("input_type", input_type, ("complex", "float"))
        named = parse_signals(signals, DEFAULT_LAGS)
        self.center_freq, fitting = fit_signals(
            named,
            DEFAULT_LAGS,
            values.optional_number("center_freq", center_freq, 0),
            self.samp_rate,
            is_real=self.input_type == "float",
        )
        self.prns = _choose_satellites(fitting, satellites, signals_named=bool(named))
        self.doppler_max_hz = values.number("doppler_max_hz", doppler_max_hz, 0, 100e3)
        finest_hz = max(1 / (2 * _MOST_SUBSTEPS * signal.period_s) for signal in self.prns)
        self.doppler_step_hz = values.optional_number("doppler_step_hz", doppler_step_hz, finest_hz)
        self.dwell_s = values.number("dwell_s", dwell_s, 1e-4, 1)
        self.pfa = values.number("pfa", pfa, 1e-15, 0.9)
        self.b1c_data = values.flag("b1c_data", b1c_data)
        slowest = max(2 * signal.half_width_hz for signal in self.prns)
        self.search_rate = values.optional_number("search_rate", search_rate, slowest, 20e6)
        self.window_samples = round(self.dwell_s * self.samp_rate)

    def grid(self, signal: Signal) -> Grid:
        lags, substeps = DEFAULT_LAGS[signal], 1
        if self.search_rate:
            lags = 2 * round(self.search_rate * signal.period_s / 2)
        if self.doppler_step_hz:
            substeps = math.ceil((1 - 1e-9) / (2 * signal.period_s * self.doppler_step_hz))
        return Grid(signal.period_s, lags, signal.carrier_hz, substeps, self.doppler_max_hz)


def _choose_satellites(
    signals: tuple[Signal, ...], satellites: Any, signals_named: bool
) -> dict[Signal, tuple[int, ...]]:
    systems = {signal.system for signal in signals}
    named = parse_satellite_names("satellites", satellites, "".join(sorted(systems)))
    if not named:
        return {signal: tuple(signal.prns) for signal in signals}
    chosen = {s: tuple(prn for system, prn in named if system == s.system) for s in signals}
    if signals_named and (unsent := [signal.name for signal in signals if not chosen[signal]]):
        raise InputError(f"none of the satellites sends {unsent[0]}; add one that does, or drop it")
    return {signal: prns for signal, prns in chosen.items() if prns}
