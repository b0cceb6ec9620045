"""Turns rays and messages into what the kernels read."""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from ..compute.render.plan import (
    CHANNEL,
    MARGIN_CHIPS,
    RenderPlan,
    Spreading,
    Waveforms,
    chip_bytes,
    chip_shapes,
)
from ..core.arrays import Bits, Floats
from ..core.constants import LIGHT_M_S
from ..signals.pulses import BandLimitedPulse
from ..signals.signal import Signal
from .geometry import SEGMENT_S, Geometry
from .limits import longest_detour_m
from .overlays import Overlays
from .rays import FASTEST_M_S, Rays
from .scenario import Scenario

_NEPERS_PER_DB = math.log(10) / 20


@cache
def _codes(signal: Signal) -> Bits:
    prns = signal.system.prns
    parts = [np.concatenate([part.code(prn) for prn in prns]) for part in signal.components]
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
        seed=settings.noise_seed,
    )


class Transmissions:
    """What the satellites send during one plan, as channels that have yet to be delayed."""

    def __init__(self, scenario: Scenario, overlays: Overlays, geometry: Geometry) -> None:
        self._scenario, self.geometry = scenario, geometry
        signals = scenario.settings.signals
        codes_before = np.cumsum([0, *(len(_codes(signal)) for signal in signals)])
        starts = geometry.first_sample + geometry.segments * geometry.segment_samples
        detour_m = longest_detour_m(scenario.settings, geometry.first_sample, geometry.end_sample)
        detour_m += geometry.detour_m

        self._chips_per_m = np.array(
            [one.signal.chip_rate_hz / LIGHT_M_S for one in geometry.links]
        )
        self._channels = np.zeros((len(geometry.links), len(starts)), CHANNEL)
        self._channels["first_sample"] = starts
        self._channels["end_sample"] = starts + geometry.segment_samples
        symbols = [np.zeros(0, np.uint8)]
        for pulse, signal in enumerate(signals):
            rows = [row for row, link in enumerate(geometry.links) if link.signal is signal]
            period, chips, cycles = self._clocks(signal)
            per_m = signal.chip_rate_hz / LIGHT_M_S
            sent, on_air = chips[:, 0] - geometry.code_m[rows, :, 0] * per_m, geometry.on_air[rows]
            margin = MARGIN_CHIPS + (detour_m + FASTEST_M_S * SEGMENT_S) * per_m
            earliest = sent.min(axis=1, initial=np.inf, where=on_air) - margin
            latest = sent.max(axis=1, initial=-np.inf, where=on_air) + margin
            latest += chips[0, 1] * geometry.segment_samples
            firsts, lasts = (np.array([earliest, latest]) // signal.code_length).astype(int)
            counts, links = lasts + 1 - firsts, [geometry.links[row] for row in rows]
            symbols_before = sum(map(len, symbols)) + np.cumsum(counts) - counts
            for link, first, count in zip(links, firsts.tolist(), counts.tolist(), strict=True):
                symbols.append(overlays.symbols(link, period + first, count))

            places = np.array([signal.system.prns.index(link.prn) for link in links], int)
            channels = self._channels
            channels["code_chips"][rows, :, 0] = chips[:, 0] - firsts[:, None] * signal.code_length
            channels["code_chips"][rows, :, 1] = chips[:, 1]
            channels["carrier_cycles"][rows, :, :2] = cycles
            channels["pulse"][rows] = pulse
            channels["code_start"][rows] = (
                codes_before[pulse] + places[:, None] * signal.code_length
            )
            channels["overlay_start"][rows] = symbols_before[:, None]
        self._symbols = np.concatenate(symbols)

    def _clocks(self, signal: Signal) -> tuple[int, Floats, Floats]:
        """Return a code period of BDT, and lines for the chips since it and the baseband cycles."""
        scenario, geometry = self._scenario, self.geometry
        # The large parts are taken off in exact arithmetic, so hour 24 is as precise as second 1.
        sent = scenario.time_of(geometry.first_sample) * signal.chip_rate_hz
        period, remainder = divmod(sent, signal.code_length)
        chip_step = signal.chip_rate_hz / scenario.settings.samp_rate
        chips = float(remainder) + geometry.segments * geometry.segment_samples * chip_step
        # The local oscillator's phase is 0 at `start`.
        step = (signal.carrier_hz - Fraction(scenario.settings.center_freq)) / scenario.samp_rate
        at_first, per_segment = (
            float(step * samples % 1)
            for samples in (geometry.first_sample, geometry.segment_samples)
        )
        cycles = at_first + geometry.segments * per_segment
        return (
            period,
            np.stack(np.broadcast_arrays(chips, chip_step), axis=-1),
            np.stack(np.broadcast_arrays(cycles, float(step)), axis=-1),
        )

    def along(self, rays: Rays) -> RenderPlan:
        """Return the channels as those rays deliver them."""
        channels = self._channels[rays.rows[:, None], rays.segments]
        channels["code_chips"] -= rays.code_m * self._chips_per_m[rays.rows, None, None]
        channels["carrier_cycles"] -= rays.carrier_m * (rays.carrier_hz / LIGHT_M_S)[:, None, None]
        channels["carrier_cycles"][..., 0] %= 1
        level_db = self._scenario.noise_dbfs + rays.cn0_dbhz[..., 0]
        amplitude = np.exp(level_db * _NEPERS_PER_DB) / math.sqrt(self._scenario.settings.samp_rate)
        channels["amplitude"] = amplitude * rays.on
        channels["growth"] = rays.cn0_dbhz[..., 1] * _NEPERS_PER_DB
        size = self.geometry.segment_samples
        return RenderPlan(int(rays.starts[0]), size, channels.T.copy(), self._symbols)
