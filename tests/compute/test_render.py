"""The render kernels' 16-bit tables, where they are weakest: one channel, at any rate and phase."""

from functools import cache

import numpy as np
import pytest
from gnuradio.gnsslab.compute.backends import select_backend
from gnuradio.gnsslab.compute.render import make_renderer
from gnuradio.gnsslab.compute.render.plan import (
    CHANNEL,
    MARGIN_CHIPS,
    RenderPlan,
    Spreading,
    Waveforms,
    chip_shapes,
)
from gnuradio.gnsslab.signals.pulses import BandLimitedPulse
from gnuradio.gnsslab.systems import SIGNALS

from support.measure import error_db
from support.orbits import C
from support.waveforms import filtered, output_filter

COUNT = 4096
CODE_LENGTH, SYMBOL_CHIPS = 211, 97


class OneChannel:
    """Random chips of a signal's shapes, in codes and symbols that end often."""

    def __init__(self, backend, name, samp_rate, bandwidth=None, offset_hz=0):
        signal, bandwidth = SIGNALS[name], bandwidth or samp_rate
        shapes = chip_shapes([part.slots for part in signal.components])
        pulse = BandLimitedPulse(shapes, signal.chip_rate_hz, samp_rate, bandwidth, offset_hz)
        values = np.random.default_rng(1).integers(2 * len(shapes), size=(2, 300), dtype=np.uint8)
        codes, self.overlays = values
        waveforms = Waveforms([Spreading(pulse, CODE_LENGTH, SYMBOL_CHIPS)], codes, 0, 0)
        self.renderer = make_renderer(select_backend(backend, 1), waveforms, samp_rate)

        chip = np.arange(COUNT + 3 * MARGIN_CHIPS)
        byte = codes[chip % CODE_LENGTH] ^ self.overlays[chip // SYMBOL_CHIPS]
        self.levels = (shapes[byte >> 1] * (1 - 2.0 * (byte & 1))[:, None]).ravel()
        self.slots, self.chip_step = shapes.shape[1], signal.chip_rate_hz / samp_rate
        self.filter = output_filter(1 / signal.chip_rate_hz / self.slots, bandwidth, offset_hz)
        self.hertz = np.fft.fftfreq(COUNT, 1 / samp_rate)
        self.is_flat = np.abs(self.hertz) < 0.4 * bandwidth - abs(offset_hz)

    def plan(self, delay_samples, speed_m_s=0, carrier_step=0):
        channel = np.zeros((1, 1), CHANNEL)
        channel["end_sample"], channel["amplitude"] = COUNT, 1
        channel["code_chips"][..., :2] = self._chips(delay_samples, speed_m_s)
        channel["carrier_cycles"][..., 1] = carrier_step
        return RenderPlan(0, COUNT, channel, self.overlays)

    def rendered(self, delay_samples, speed_m_s=0, carrier_step=0):
        out = np.full(COUNT, np.nan, np.complex64)
        self.renderer.render(self.plan(delay_samples, speed_m_s, carrier_step), 0, out)
        return out * np.exp(-2j * np.pi * carrier_step * np.arange(COUNT))

    def expected(self, delay_samples, speed_m_s=0):
        first, step = self._chips(delay_samples, speed_m_s)
        return filtered(self.levels, (first + step * np.arange(COUNT)) * self.slots, *self.filter)

    def delay_s(self, samples, expected):
        """Measure it within the band that the filter leaves flat."""
        one, other = (np.fft.fft(x * np.hanning(COUNT))[self.is_flat] for x in (samples, expected))
        slope = -2j * np.pi * self.hertz[self.is_flat] * other
        return np.vdot(slope, one - other).real / np.vdot(slope, slope).real

    def _chips(self, delay_samples, speed_m_s):
        return MARGIN_CHIPS - delay_samples * self.chip_step, self.chip_step * (1 + speed_m_s / C)


one_channel = cache(OneChannel)
# Multiples of the chip rate, from the lowest that each signal takes, put every chip at one phase.
CASES = [
    ("L1CA", 2.046e6),
    ("L1CA", 3.069e6),
    ("L1CA", 10.23e6),
    ("L1CA", 999.471e6),
    ("B1I", 4.092e6),
    ("B1I", 73.656e6, None, -14.322e6),
    ("B1I", 204.6e6, 3e6),
    ("B1C", 3.069e6),
    ("B1C", 14.322e6),
    ("E1", 4.092e6),
    ("B1A", 34.782e6),
    ("B1A", 73.656e6),
    ("L5", 10.23e6),
    ("B3I", 10.23e6),
    ("B3I", 20.46e6, None, 4e6),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_samples_and_delay_are_right_at_every_phase(backend, case, record_property):
    channel, errors_db, errors_m = one_channel(backend, *case), [], []
    for delay in np.random.default_rng(2).random(8):
        samples, expected = channel.rendered(delay), channel.expected(delay)
        errors_m.append(abs(channel.delay_s(samples, expected)) * C)
        errors_db.append(error_db(samples, expected))
    record_property("error_db", float(max(errors_db)))
    record_property("delay_mm", float(max(errors_m) * 1e3))
    assert max(errors_db) < -66
    assert max(errors_m) < 1e-3


@pytest.mark.parametrize("case", CASES, ids=str)
def test_samples_are_right_in_low_orbit(backend, case, record_property):
    channel = one_channel(backend, *case)
    errors_db = [
        error_db(channel.rendered(0.3, speed, carrier_step), channel.expected(0.3, speed))
        for speed, carrier_step in [(8000, 1e-5), (-8000, -1 / 32)]
    ]
    record_property("error_db", float(max(errors_db)))
    assert max(errors_db) < -66


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_fastest_range_stays_within_the_tables(backend, case):
    channel = one_channel(backend, *case)
    for speed in (90_000, -90_000):
        assert np.abs(channel.rendered(0.3, speed) - channel.expected(0.3, speed)).max() < 0.3


@pytest.mark.parametrize("is_plan_kept", [True, False])
@pytest.mark.parametrize("started", [1000, 3096])
def test_samples_begun_early_count_only_if_the_plan_holds(backend, is_plan_kept, started):
    channel = one_channel(backend, "L1CA", 10.23e6)
    renderer, early = channel.renderer, channel.plan(0.3)
    plan = early if is_plan_kept else channel.plan(7.5)
    out, expected = np.zeros((2, COUNT), np.complex64)
    clipped = renderer.render(plan, 0, expected)
    assert renderer.start(early, 1000, out[1000 : 1000 + started]) == (backend == "cuda")
    renderer.render(early, 0, out[:1000])
    later_clipped = renderer.render(plan, 1000, out[1000:])
    assert np.array_equal(out[1000:], expected[1000:])
    assert later_clipped == clipped - renderer.render(plan, 0, out[:1000]) > 0
