"""Turns geometry and messages into what the kernels read."""

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute.render.plan import (
    CHANNEL,
    MARGIN_CHIPS,
    Spreading,
    Stretch,
    Waveforms,
    chip_bytes,
    chip_shapes,
)
from ..messages.overlays import Overlays
from ..signals.catalogue import PRNS, Signal
from ..signals.codes import Bits
from ..signals.pulses import BandLimitedPulse
from ..sky.ephemeris import LIGHT_M_S, Floats
from .geometry import STRETCH_SEGMENTS, Geometry
from .scenario import Scenario

_SEGMENTS = np.arange(STRETCH_SEGMENTS)


@cache
def _codes(signal: Signal) -> Bits:
    parts = [np.concatenate([part.code(prn) for prn in PRNS]) for part in signal.components]
    return chip_bytes(np.array(parts))


def waveforms(scenario: Scenario) -> Waveforms:
    settings = scenario.settings

    def spreading(signal: Signal) -> Spreading:
        shapes = chip_shapes([part.slots for part in signal.components])
        offset_hz = signal.carrier_hz - settings.center_freq
        pulse = BandLimitedPulse(
            shapes, signal.chip_rate_hz, settings.samp_rate, settings.bandwidth, offset_hz
        )
        return Spreading(pulse, signal.code_length, signal.code_length)

    return Waveforms(
        spreadings=[spreading(signal) for signal in settings.signals],
        codes=np.concatenate([_codes(signal) for signal in settings.signals]),
        noise_rms=10 ** (scenario.noise_dbfs / 20) if settings.noise else 0.0,
        seed=settings.seed,
    )


def plan_stretch(scenario: Scenario, overlays: Overlays, geometry: Geometry) -> Stretch:
    columns: list[NDArray[Any]] = []
    symbols = [np.zeros(0, np.uint8)]
    codes_before = symbols_before = 0
    for pulse, signal in enumerate(scenario.settings.signals):
        base_period, chips = _code_phase(scenario, geometry, signal)
        cycles = _carrier_phase(scenario, geometry, signal)
        segment_chips = geometry.segment_samples * chips[..., 1]
        first_periods = ((chips[..., 0] - MARGIN_CHIPS) // signal.code_length).astype(int)
        last_periods = (chips[..., 0] + segment_chips + MARGIN_CHIPS) // signal.code_length
        chips[..., 0] -= first_periods * signal.code_length

        for row, prn in enumerate(scenario.sky.prns):
            on_air = geometry.on_air[row]
            if not (on_air.any() and scenario.sends(prn, signal)):
                continue
            first, last = int(first_periods[row, on_air][0]), int(last_periods[row, on_air][-1])
            column = np.zeros(STRETCH_SEGMENTS, CHANNEL)
            column["code_chips"], column["carrier_cycles"] = chips[row], cycles[row]
            column["amplitude"] = scenario.amplitude(signal) * on_air
            column["first_sample"] = geometry.first_sample + _SEGMENTS * geometry.segment_samples
            column["end_sample"] = column["first_sample"] + geometry.segment_samples
            column["pulse"] = pulse
            column["code_start"] = codes_before + PRNS.index(prn) * signal.code_length
            column["overlay_start"] = symbols_before + first_periods[row] - first
            columns.append(column)
            symbols.append(
                chip_bytes(overlays.bits(signal, prn, base_period + first, last + 1 - first))
            )
            symbols_before += len(symbols[-1])
        codes_before += len(PRNS) * signal.code_length

    channels = np.array(columns, CHANNEL).reshape(-1, STRETCH_SEGMENTS).T.copy()
    return Stretch(
        geometry.first_sample, geometry.segment_samples, channels, np.concatenate(symbols)
    )


def _code_phase(scenario: Scenario, geometry: Geometry, signal: Signal) -> tuple[int, Floats]:
    """Return a code period of BDT, and cubics of the chips sent since it began."""
    # The large part is taken off in exact arithmetic, so hour 24 is as precise as second 1.
    sent = scenario.time_of(geometry.first_sample) * signal.chip_rate_hz
    period, remainder = divmod(sent, signal.code_length)
    per_sample = signal.chip_rate_hz / scenario.settings.samp_rate
    chips = geometry.code_m[signal] * (-signal.chip_rate_hz / LIGHT_M_S)
    chips[..., 0] += float(remainder) + _SEGMENTS * geometry.segment_samples * per_sample
    chips[..., 1] += per_sample
    return period, chips


def _carrier_phase(scenario: Scenario, geometry: Geometry, signal: Signal) -> Floats:
    """Return cubics of the baseband phase in cycles. The local oscillator's is 0 at `start`."""
    per_sample = (signal.carrier_hz - Fraction(scenario.settings.center_freq)) / scenario.samp_rate
    at_first, per_segment = (
        float(per_sample * samples % 1)
        for samples in (geometry.first_sample, geometry.segment_samples)
    )
    cycles = geometry.carrier_m[signal] * (-signal.carrier_hz / LIGHT_M_S)
    cycles[..., 0] = (cycles[..., 0] + at_first + _SEGMENTS * per_segment) % 1
    cycles[..., 1] += float(per_sample)
    return cycles
