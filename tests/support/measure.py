"""Measurements on samples. None of them knows the product's filter."""

from copy import copy
from functools import cache

import numpy as np
from scipy.special import i0, ndtr

from .engines import simulator_engine
from .orbits import CARRIER, C
from .waveforms import CHIP_RATE, SLOTS, chips_sent, filtered, slot_levels


def error_db(actual, expected):
    return 10 * np.log10(np.sum(np.abs(actual - expected) ** 2) / np.sum(np.abs(expected) ** 2))


def render(engine, first, count):
    out = np.full(count, np.nan, np.complex64)
    engine.render_into(first, out)
    return out


def truth_rows(engine, first=0, count=1):
    return [row for _, rows in engine.epochs(first, count) for row in rows]


@cache
def zero_doppler_offset(satellite, signal):
    """Return the offset into the default scenario at which a satellite's range stands still."""
    engine = simulator_engine(
        satellites=satellite, signals=signal, mask_deg=-90, truth_rate_hz=1000
    )

    def doppler(second):
        return truth_rows(engine, round(second * 1000) * 75000)[0]["doppler_hz"]

    offset = 3600.0
    while doppler(offset) * doppler(offset + 1800) > 0:
        offset += 1800
    for _ in range(4):
        offset -= doppler(offset) / (doppler(offset + 1) - doppler(offset))
    assert abs(doppler(offset)) < 0.01
    return round(offset, 3)


class Capture:
    """One signal of one satellite, with its carrier taken off as the truth says.

    `closed_form` may stand in for the truth: it gives the range at times since `start`.
    """

    def __init__(self, seconds, closed_form=None, **settings):
        self.engine = simulator_engine(
            truth_rate_hz=1000, **{"noise": False, "mask_deg": -90, **settings}
        )
        self.rate, self.backend = self.engine.settings.samp_rate, self.engine.backend.name
        self.after_s = np.arange(round(seconds * self.rate)) / self.rate
        rows = truth_rows(self.engine, 0, len(self.after_s) + int(0.003 * self.rate))
        self.signal, self.prn = rows[0]["signal"], int(rows[0]["satellite"][1:])

        def column(key):
            values = np.array([row[key] for row in rows])
            fit = np.polyfit([row["sample"] / self.rate for row in rows], values - values[0], 2)
            return values[0] + np.polyval(fit, self.after_s)

        first = self.engine.scenario.first_sample
        self.range_m, cycles = column("pseudorange_m"), column("carrier_cycles")
        if closed_form:
            self.range_m = closed_form(self.engine.scenario, first / self.rate + self.after_s)
            cycles = self.range_m * CARRIER[self.signal] / C
        self.offset_hz = CARRIER[self.signal] - self.engine.settings.center_freq
        oscillator = self.offset_hz * (first / self.rate + self.after_s)
        self.turn = np.exp(-2j * np.pi * (oscillator - cycles))
        self.samples = render(self.engine, 0, len(self.after_s)) * self.turn
        # The band that is flat on both sides of the carrier.
        self.flat_hz = 0.4 * self.engine.settings.bandwidth - abs(self.offset_hz)

        time = self.engine.scenario.time_of(first)
        first_chip, self.chips = chips_sent(self.signal, time, self.after_s, self.range_m)
        (broadcast,), count = self.engine.scenario.broadcasts.values(), int(self.chips[-1]) + 100
        self.levels = slot_levels(broadcast, self.signal, self.prn, first_chip, count)

    def with_conditions(self, **conditions):
        """Return this capture's view of the samples that come with more settings."""
        engine = simulator_engine(
            **self.engine.scenario.resolved() | conditions, backend=self.backend
        )
        other = copy(self)
        other.engine, other.samples = engine, render(engine, 0, len(self.samples)) * self.turn
        return other

    def replica(self, delay_s=0.0, width=1.0):
        """Return the ideal signal after a Gaussian low-pass that ends within the flat band."""
        slot_rate = CHIP_RATE[self.signal] * SLOTS[self.signal]
        sigma = width * 3.7 / (2 * np.pi * self.flat_hz) * slot_rate
        position = self.chips * SLOTS[self.signal] - delay_s * slot_rate
        return filtered(self.levels, position, lambda x: ndtr(x / sigma), int(6 * sigma) + 1)

    def correlation(self, delay_s=0.0):
        return np.vdot(self.replica(delay_s), self.samples * np.hanning(len(self.samples)))

    def amplitude(self):
        """Return the amplitude before band-limiting."""
        # The ideal signal meets the low-pass once; that equals two narrower passes, one each side.
        ideal = self.replica(width=np.sqrt(0.5))
        return abs(np.vdot(self.replica(), self.samples)) / np.vdot(ideal, ideal).real

    def code_error_m(self):
        """Return the measured delay less the truth's, from the top of the correlation peak."""
        early, prompt, late = (abs(self.correlation(d)) for d in (-1e-10, 0, 1e-10))
        return C * 1e-10 * (early - late) / (2 * (early - 2 * prompt + late))

    def edges_s(self, count, near=None):
        part = self.samples.imag if self.signal == "B1C" else self.samples.real
        return zero_crossings(part, self.rate, self.flat_hz, count, near)


def zero_crossings(part, rate, flat_hz, count, near=None):
    """Return the times of sign changes, after a low-pass inside the flat band."""
    cutoff = 0.85 * flat_hz / rate
    half = int(14 / cutoff)

    def value(position):
        index = np.round(position).astype(int)[:, None] + np.arange(-half, half + 1)
        x = position[:, None] - index
        window = i0(12 * np.sqrt(1 - (x / (half + 1)) ** 2))
        return (part[index] * np.sinc(2 * cutoff * x) * window).sum(axis=1)

    if near is None:
        changes = np.flatnonzero(part[:-1] * part[1:] < 0)
        position = changes[changes > 2 * half][:count] + 0.5
    else:
        position = near * rate
    assert len(position) == count
    for _ in range(8):
        slope = (value(position + 0.01) - value(position - 0.01)) / 0.02
        position = position - np.clip(value(position) / slope, -0.3, 0.3)
    return position / rate
