"""GPS L1 C/A in noise, straight from its definition."""

import numpy as np
from gnuradio.gnsslab.systems.gps.codes import gps_ca


def noise(generator, count):
    return generator.standard_normal(2 * count, np.float32).view(np.complex64) * np.float32(
        0.5**0.5
    )


def l1ca(generator, rate, count, prn, cn0_dbhz, offset_s, doppler_hz, bit_ms=20, oversampling=1):
    """Return one satellite at its level in unit noise. Its data sign changes at every bit."""
    t = np.arange(count * oversampling) / (rate * oversampling)
    chips = np.floor((t - offset_s) * 1.023e6 * (1 + doppler_hz / 1575.42e6) + 1e-9).astype(int)
    bit = np.tile(1.0 - 2.0 * gps_ca(prn), bit_ms)
    levels = np.r_[bit, -bit].take(chips, mode="wrap")
    if oversampling > 1:
        spectrum = np.fft.fft(levels)
        levels = np.fft.ifft(np.r_[spectrum[: count // 2], spectrum[-count // 2 :]]) / oversampling
    first = np.sqrt(10 ** (cn0_dbhz / 10) / rate) * np.exp(2j * np.pi * generator.random())
    return levels * tone(first, doppler_hz / rate, count)


def tone(first, cycles_a_sample, count):
    """As a product of two short tones, which is many times quicker than one long one."""
    coarse, fine = np.arange(0, count, 1024), np.arange(1024)
    coarse, fine = (np.exp(2j * np.pi * cycles_a_sample * n) for n in (coarse, fine))
    return np.outer(first * coarse, fine).ravel()[:count]


def found(results):
    return {row["satellite"]: row for row in results if row["detected"]}


def offset_error_s(measured_s, true_s, period_s):
    return abs((measured_s - true_s + period_s / 2) % period_s - period_s / 2)
