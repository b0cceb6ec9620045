"""A second look at a candidate's sync head, in the whole sampled band."""

import math
from typing import NamedTuple

import numpy as np
import scipy.fft

from .despreader import Despreader
from .detector import Candidate

_REACH = 4  # quarters of a chip
_FINENESS = 16  # trial frequencies for each cycle over the head
# Rectangular chips also correlate k chip rates from their carrier, at 1 / (k pi) of the amplitude.
_IMAGE_AMPLITUDE, _IMAGE_NOISE = 0.38, 2.5


class Head(NamedTuple):
    sample: float  # the burst's start, were its clock right
    carrier_hz: float  # in the sampled band
    symbol_power: float
    snr: float  # of the whole head
    matches: bool  # the sync pattern accounts for its symbols' power


def measure_head(despreader: Despreader, code: int, sample: float, carrier_hz: float) -> Head:
    """Return the best head within a chip, and within a cycle and a half over its length."""
    burst_format, count = despreader.format, len(despreader.format.sync)
    times = np.arange(count) * burst_format.symbol_s
    starts = sample + times * despreader.samp_rate
    sums, noise = despreader.despread(code, 0, starts, carrier_hz * times, carrier_hz, _REACH)
    bins = np.arange(-3 * _FINENESS // 2, 3 * _FINENESS // 2 + 1)
    signless = sums.T * (1.0 - 2.0 * burst_format.sync)
    power = np.abs(scipy.fft.fft(signless, _FINENESS * count).take(bins, 1, mode="wrap")) ** 2
    tap, column = divmod(int(power.argmax()), len(bins))
    coherent, noise_energy = float(power[tap, column]), max(float(noise.sum()), 1e-300)
    # The right code under other symbols has energy in them that the sync pattern leaves over.
    signal_energy = np.vdot(sums[:, tap], sums[:, tap]).real - noise_energy
    return Head(
        sample + (tap - _REACH) / 4 * despreader.chip_samples,
        carrier_hz + float(bins[column]) / (_FINENESS * count * burst_format.symbol_s),
        coherent / count**2,
        coherent / noise_energy,
        bool(coherent / count > 0.4 * signal_energy - 4 * noise_energy / math.sqrt(count)),
    )


def confirm(despreader: Despreader, candidate: Candidate) -> Head:
    carrier_hz = candidate.subcarrier * despreader.format.subcarrier_spacing_hz
    carrier_hz += candidate.frequency_hz
    return measure_head(despreader, candidate.code, candidate.sample, carrier_hz)


def is_image(despreader: Despreader, code: int, head: Head) -> bool:
    """Tell whether stronger heads, whole chip rates away, account for this one."""
    explained = 0.0
    for k in (-2, -1, 1, 2):
        carrier_hz = head.carrier_hz + k * despreader.format.chip_rate_hz
        if abs(carrier_hz) < despreader.samp_rate / 2:
            power = measure_head(despreader, code, head.sample, carrier_hz).symbol_power
            if power > head.symbol_power:
                explained += _IMAGE_AMPLITUDE / abs(k) * math.sqrt(power / head.symbol_power)
    return explained > 0 and explained + _IMAGE_NOISE / math.sqrt(head.snr) > 1
