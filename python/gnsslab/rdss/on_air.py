"""The bursts that are on the air, as the kernels read them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute._render import TILE_SAMPLES
from ..compute.render.plan import CHANNEL, MARGIN_CHIPS, RenderPlan, Spreading, Waveforms
from ..signals.pulses import FILTER_SPAN, BandLimitedPulse
from .bursts import Burst
from .settings import SimulatorSettings

# A burst's pulses reach this far beyond its first and last chip.
RINGING_SAMPLES = math.ceil(FILTER_SPAN / 2) + 1
# The gate: a burst's chips have a second shape, of zeros, which these symbols select.
_SHAPES = np.array([[1], [0]], complex)
_SILENT = 2


class OnAir:
    def __init__(self, settings: SimulatorSettings) -> None:
        self._settings, self._format = settings, settings.air_interface
        self._chip_step = self._format.chip_rate_hz / settings.samp_rate
        # A tile that a burst only touches still reads symbols along its whole length.
        reach_chips = (TILE_SAMPLES + RINGING_SAMPLES) * self._chip_step + MARGIN_CHIPS
        self._silence = bytes([_SILENT]) * math.ceil(reach_chips / self._format.symbol_chips)
        self._silent_chips = len(self._silence) * self._format.symbol_chips
        self._channels = np.zeros(0, CHANNEL)
        self._symbols: list[memoryview] = []  # so that a slice copies nothing

    def waveforms(self) -> Waveforms:
        settings, burst_format = self._settings, self._format

        def spreading(subcarrier: int) -> Spreading:
            rate, offset_hz = settings.samp_rate, subcarrier * burst_format.subcarrier_spacing_hz
            pulse = BandLimitedPulse(_SHAPES, burst_format.chip_rate_hz, rate, rate, offset_hz)
            return Spreading(pulse, burst_format.codes.shape[1], burst_format.symbol_chips)

        return Waveforms(
            spreadings=[spreading(subcarrier) for subcarrier in settings.fitting_subcarriers],
            codes=np.roll(burst_format.codes, self._silent_chips, axis=1).ravel(),
            noise_rms=10 ** (settings.noise_dbfs / 20) if settings.noise else 0.0,
            seed=settings.seed,
        )

    def length(self, burst: Burst) -> float:
        """Return a burst's length in samples, from its first chip to its last."""
        return burst.symbol_count * self._format.symbol_chips / self._own_chip_step(burst)

    def _own_chip_step(self, burst: Burst) -> float:
        return self._chip_step * (1 + burst.clock_error_ppm * 1e-6)

    def end_sample(self, burst: Burst) -> int:
        return burst.sample + math.ceil(burst.fraction + self.length(burst)) + RINGING_SAMPLES

    def add(self, bursts: list[Burst]) -> None:
        if not bursts:
            return
        added = np.array([self._channel(burst) for burst in bursts], CHANNEL)
        self._channels, encode = np.concatenate([self._channels, added]), self._format.encode
        for burst in bursts:
            symbols = burst.payload if burst.raw_symbols else encode(burst.payload).data
            self._symbols.append(memoryview(b"".join([self._silence, symbols, self._silence])))

    def _channel(self, burst: Burst) -> tuple[Any, ...]:
        settings = self._settings
        rate, early = settings.samp_rate, RINGING_SAMPLES + burst.fraction
        subcarrier_hz = burst.subcarrier * self._format.subcarrier_spacing_hz
        clock_hz = (settings.center_freq + subcarrier_hz) * burst.clock_error_ppm * 1e-6
        hertz = subcarrier_hz + burst.frequency_offset_hz + clock_hz
        chip_step = self._own_chip_step(burst)
        step, curve = hertz / rate, burst.frequency_drift_hz_s / rate**2 / 2
        cycles = burst.phase_rad / math.tau - early * (step - curve * early)
        return (
            burst.sample - RINGING_SAMPLES,
            self.end_sample(burst),
            (self._silent_chips - early * chip_step, chip_step, 0, 0),
            (cycles, step - 2 * curve * early, curve, 0),
            math.sqrt(10 ** ((settings.noise_dbfs + burst.cn0_dbhz) / 10) / rate),
            settings.fitting_subcarriers.index(burst.subcarrier),
            burst.code * self._format.codes.shape[1],
            0,
            0,
        )

    def plan(self, first: int, count: int) -> RenderPlan:
        """Return those samples' channels, with the symbols that they need. Earlier bursts go."""
        alive = np.flatnonzero(self._channels["end_sample"] > first - first % TILE_SAMPLES)
        if len(alive) < len(self._symbols):
            self._channels = self._channels.take(alive)
            self._symbols = [self._symbols[index] for index in alive.tolist()]
        begin = first - first % TILE_SAMPLES
        end = math.ceil((first + count) / TILE_SAMPLES) * TILE_SAMPLES
        channels = self._channels.copy()

        def symbol_at(sample: int, margin_chips: int) -> NDArray[Any]:
            elapsed = sample - channels["first_sample"]
            chips = channels["code_chips"][:, 0] + elapsed * channels["code_chips"][:, 1]
            return np.maximum((chips + margin_chips) // self._format.symbol_chips, 0).astype(int)

        lows, highs = symbol_at(begin, -MARGIN_CHIPS), symbol_at(end, MARGIN_CHIPS) + 1
        pieces = [
            symbols[low:high]
            for symbols, low, high in zip(self._symbols, lows.tolist(), highs.tolist(), strict=True)
        ]
        channels["overlay_start"] = np.cumsum([0, *map(len, pieces)])[:-1] - lows
        overlays = np.frombuffer(b"".join([*pieces, self._silence]), np.uint8)
        return RenderPlan(begin, end - begin, channels[None], overlays)
