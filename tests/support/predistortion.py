"""The paper's equation, a transmitter and its figures of merit, in plain float64."""

from functools import cache
from typing import NamedTuple

import numpy as np
from gnuradio import gnsslab
from scipy.signal import lfilter, welch

RATE = 61.44e6


def delayed(signal, samples):
    """Return signal(n - samples), with zeros from outside."""
    margin = abs(samples)
    return np.pad(signal, margin)[margin - samples :][: len(signal)]


def evaluate(document, signal, full_scale=True):
    """Return the output of a coefficient file's contents."""
    x = np.asarray(signal, complex)
    z = np.full(len(x), complex(*document["constant"]))
    envelope = np.minimum(np.abs(x), document.get("envelope_limit") or np.inf)
    for branch in document["branches"]:
        base = x.conj() if branch["conjugate"] else x
        term = base * delayed(envelope, branch["envelope_lag"]) ** (branch["order"] - 1)
        for k, tap in enumerate(branch["taps"]):
            z += complex(*tap) * delayed(term, k - branch["lead"])
    limit = min(document["limit"] or 1, 1) if full_scale else document["limit"]
    return z if limit is None else np.where(np.abs(z) > limit, limit * np.exp(1j * np.angle(z)), z)


def random_model(main=5, conjugate=3, taps=5, lead=0, lags=(), limit=None, seed=1):
    """Return a coefficient file's contents. With `lags`, it has even orders and cross terms."""
    random = np.random.default_rng(seed)
    kinds = [(order, False, 0) for order in range(1, main + 1, 1 if lags else 2)]
    kinds += [(order, True, 0) for order in range(1, conjugate + 1, 2)]
    kinds += [(order, False, lag) for lag in lags for order in (2, 3, 6)]
    counts = np.resize(taps, len(kinds)).tolist()
    return {
        "format": "gnsslab-dpd",
        "format_version": 1,
        "limit": limit,
        "constant": [0.01, -0.02],
        "branches": [
            {
                "order": order,
                "conjugate": is_conjugate,
                "envelope_lag": lag,
                "lead": min(lead, count - 1),
                "taps": random.normal(0, 0.3, (count, 2)).tolist(),
            }
            for (order, is_conjugate, lag), count in zip(kinds, counts, strict=True)
        ],
    }


def noise(count, rms=0.25, seed=0):
    parts = np.random.default_rng(seed).normal(0, rms / np.sqrt(2), 2 * count)
    return parts.astype(np.float32).view(np.complex64)


@cache
def _unit_signal(carriers, seed):
    return gnsslab.dpd_test_signal(carriers, rms=1, seed=seed).astype(complex)


def lte(carriers=1, rms=0.22, seed=0):
    return rms * _unit_signal(carriers, seed)


def transmit(z, memory=False):
    g = 1.05 * np.exp(1j * np.radians(3))
    v = (1 + g) / 2 * z + (1 - g) / 2 * np.conj(z) + (0.006 + 0.004j)
    v = lfilter([0.9, 0.15 - 0.05j, -0.05], 1, v) if memory else v
    power = np.abs(v) ** 2
    y = v * (0.9490 - 0.0197j + (0.4885 + 0.1071j) * power + (-1.0156 - 0.0474j) * power**2)
    return lfilter([0.95, 0.1j], 1, y) if memory else y


def feedback(y, seed=0, snr_db=50, delay=0.0, gain=1.0, offset_hz=0.0):
    """Return what a receiver captures of a transmitter that repeats `y`."""
    noisy = y + noise(len(y), np.std(y) * 10 ** (-snr_db / 20), 1000 + seed)
    late = np.fft.ifft(np.fft.fft(noisy) * np.exp(-2j * np.pi * np.fft.fftfreq(len(y)) * delay))
    return gain * late * np.exp(2j * np.pi * offset_hz * np.arange(len(y)) / RATE)


def closed_loop(x, iterations=3, channel=None, amplifier=transmit, **settings):
    """Return the result of each iteration of training."""
    results, z, previous = [], x, None
    for seed in range(iterations):
        y = feedback(amplifier(z), seed, **channel or {})
        results.append(
            gnsslab.train_dpd(z, y, original=x, previous=previous, **{"backend": "cpu"} | settings)
        )
        previous = results[-1].coefficients.to_dict()
        z = evaluate(previous, x)
    return results


class Figures(NamedTuple):
    spurious: float  # ACLR for one carrier, IM3 for two
    nmse: float
    image: float
    lo: float
    power: float  # beside the same amplifier without predistortion


def band_power(y, rate=RATE):
    frequency, density = welch(
        y, rate, "blackmanharris", 4096, detrend=False, return_onesided=False
    )
    return lambda centre, width: density[np.abs(frequency - centre) <= width / 2].sum()


def score(coefficients, x, carriers=1, amplifier=transmit):
    """Score without re-aligning, on a signal that repeats."""
    repeated = np.pad(x, 128, "wrap")
    z = evaluate(coefficients.to_dict(), repeated) if coefficients else repeated
    return figures(x, amplifier(z)[128:-128], amplifier(repeated)[128:-128], carriers)


def figures(x, y, plain, carriers=1):
    power = band_power(y)
    if carriers == 1:
        spurious = max(power(-10e6, 9e6), power(10e6, 9e6)) / power(0, 9e6)
    else:
        wanted = (power(-5e6, 2.7e6) + power(5e6, 2.7e6)) / 2
        spurious = max(power(-15e6, 2.7e6), power(15e6, 2.7e6)) / wanted
    best = np.vdot(x, y) / np.vdot(x, x) * x
    a, b, c = np.linalg.lstsq(np.stack([x, x.conj(), np.ones(len(x))], 1), y, rcond=None)[0]
    ratios = (
        spurious,
        mean_power(y - best) / mean_power(best),
        abs(b / a) ** 2,
        abs(c) ** 2 / mean_power(a * x),
        mean_power(y) / mean_power(plain),
    )
    return Figures(*(float(10 * np.log10(ratio)) for ratio in ratios))


def mean_power(signal):
    return np.mean(np.abs(signal) ** 2)
