"""A transmitter and an imperfect receiver that share no code or model with the product.

Signals repeat, so that filters and delays are exact. True figures are the amplifier's own.
"""

from dataclasses import dataclass

import numpy as np
from gnuradio import gnsslab
from scipy.ndimage import map_coordinates
from scipy.optimize import minimize_scalar

from .predistortion import RATE, evaluate

WIDTH, SPACING = 9e6, 10e6


def frequencies(signal):
    return np.fft.fftfreq(len(signal), 1 / RATE)


def carrier(count=16_384, center=0.0, rms=0.2, seed=0):
    """Return noise that fills a channel, with peaks about 9 dB up."""
    random = np.random.default_rng(seed)
    x = random.normal(size=2 * count).view(complex)
    inside = np.abs(frequencies(x) - center) < WIDTH / 2
    for _ in range(6):
        x = np.fft.ifft(np.fft.fft(x / np.maximum(np.abs(x) / 2.8, 1)) * inside)
        x /= np.std(x)
    return rms * x


def amplify(z, saturation=0.8):
    """A skewed modulator with leakage, a filter, Rapp's amplifier with AM/PM, and a filter."""
    u = z + (-0.0173 - 0.0178j) * z.conj() + (0.004 - 0.002j)
    u = (u + (0.1 + 0.05j) * np.roll(u, 1) - 0.03 * np.roll(u, 2)) / 1.07
    drive = np.abs(u / saturation) ** 2
    y = u * (1 + drive**2) ** -0.25 * np.exp(0.25j * drive / (1 + drive))
    return y + (-0.06 + 0.04j) * np.roll(y, 1)


@dataclass
class Receiver:
    silence_s: float = 0  # before the signal arrives
    ppm: float = 0  # of its clock, and so of its tuning at 1575.42 MHz
    ratio: float = 1
    offset_hz: float = 0
    image: complex = 0
    dc: complex = 0
    bandwidth: float = np.inf
    wander_deg: float = 0
    snr_db: float = 55

    def __call__(self, y, seed=0):
        random, rate = np.random.default_rng(seed), self.ratio * RATE * (1 + 1e-6 * self.ppm)
        offset = self.offset_hz - 1575.42 * self.ppm
        tuned = np.abs(frequencies(y) + offset)
        passed = (tuned < 0.48 * rate) / np.sqrt(1 + (2 * tuned / self.bandwidth) ** 24)
        fine = np.zeros(8 * len(y), complex)
        fine[np.round(frequencies(y) / RATE * len(y)).astype(int)] = 8 * np.fft.fft(y) * passed
        time_s = np.arange(int(len(y) * self.ratio)) / rate
        places = 8 * (time_s * RATE - 137.37)
        v = map_coordinates(np.fft.ifft(fine), [places], order=5, mode="grid-wrap")
        wander = np.radians(self.wander_deg) * np.sin(2 * np.pi * 5e3 * time_s + seed)
        v = 0.5 * v * np.exp(1j * (2 * np.pi * offset * time_s + wander + 1))
        # Of one density, whatever the rate.
        noise = np.std(v) * 10 ** (-self.snr_db / 20) * np.sqrt(self.ratio / 2)
        v = v + self.image * v.conj() + self.dc * np.std(v)
        v = (v + noise * random.normal(size=2 * len(v)).view(complex)).astype(np.complex64)
        quiet = (noise * random.normal(size=200_006)).astype(np.float32).view(np.complex64)
        return np.concatenate([np.resize(quiet, int(self.silence_s * rate)), v])


def predistorted(coefficients, x):
    if coefficients is None:
        return x
    return evaluate(coefficients.to_dict(), np.pad(x, 128, "wrap"))[128:-128]


def iterate(x, previous, receiver, seed=0, saturation=0.8, **settings):
    z = predistorted(previous, x)
    rates = {"samp_rate": RATE, "feedback_rate": receiver.ratio * RATE}
    received = receiver(amplify(z, saturation), seed)
    return gnsslab.train_dpd(
        z, received, original=x, previous=previous, backend="cpu", **rates, **settings
    )


def loop(x, receiver, iterations=3, **settings):
    results = []
    for seed in range(iterations):
        previous = results[-1].coefficients if results else None
        results.append(iterate(x, previous, receiver, seed, **settings))
    return results


def band_db(y, center, own=0.0):
    power = np.abs(np.fft.fft(y)) ** 2
    leaked, wanted = (power[np.abs(frequencies(y) - f) < WIDTH / 2].sum() for f in (center, own))
    return 10 * np.log10(leaked / wanted)


def true_aclr(coefficients, x, saturation=0.8):
    y = amplify(predistorted(coefficients, x), saturation)
    return max(band_db(y, -SPACING), band_db(y, SPACING))


def true_nmse(coefficients, x, saturation=0.8):
    """Gain and delay are no errors."""
    output, signal = np.fft.fft(amplify(predistorted(coefficients, x), saturation)), np.fft.fft(x)

    def error_db(delay):
        late = signal * np.exp(-2j * np.pi * np.fft.fftfreq(len(x)) * delay)
        wanted = np.vdot(late, output) / np.vdot(late, late) * late
        return 20 * np.log10(np.linalg.norm(output - wanted) / np.linalg.norm(wanted))

    return minimize_scalar(error_db, bounds=(-2, 2), method="bounded").fun
