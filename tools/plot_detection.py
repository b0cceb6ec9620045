"""Measures acquisition's detection probability against C/N0, and plots it beside theory."""

import sys
from typing import Any

import numpy as np
from gnuradio.gnsslab import Acquirer
from gnuradio.gnsslab.acquisition.settings import replicas
from gnuradio.gnsslab.signals.signal import Signal, chip_spectrum
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import stats

RATE, DWELL_S, PFA, TRIALS = 4.5e6, 0.1, 1e-3, 100
LEVELS = np.arange(24.0, 35.0)


def trial(
    signal: Signal, generator: np.random.Generator
) -> tuple[NDArray[Any], NDArray[Any], float]:
    """Return a unit-power signal with random signs, offset and Doppler; noise; and the offset."""
    t = np.arange(round(RATE * DWELL_S)) / RATE
    offset_s, doppler_hz = generator.uniform(0, signal.period_s), generator.uniform(-5000, 5000)
    chips = (t - offset_s) * signal.chip_rate_hz * (1 + doppler_hz / signal.carrier_hz)
    samples = np.zeros(len(t), complex)
    for part in signal.components:
        chip, slot = np.divmod(np.floor(chips * len(part.slots)).astype(int), len(part.slots))
        period, within = np.divmod(chip, signal.code_length)
        signs = generator.integers(2, size=200)[period]
        samples += (1 - 2 * (part.code(20)[within] ^ signs)) * part.slots[slot]
    noise = generator.normal(scale=0.5**0.5, size=2 * len(t)).view(complex)
    return samples * np.exp(2j * np.pi * doppler_hz * t), noise, offset_s


def measured(signal: Signal) -> NDArray[Any]:
    generator, hits = np.random.default_rng(1), np.zeros(len(LEVELS))
    settings = {"samp_rate": RATE, "signals": signal.name, "satellites": "20", "pfa": PFA}
    acquirer = Acquirer(**settings, dwell_s=DWELL_S)
    for _ in range(TRIALS):
        samples, noise, offset_s = trial(signal, generator)
        for n, level in enumerate(LEVELS):
            (row,) = acquirer.search(samples * np.sqrt(10 ** (level / 10) / RATE) + noise)
            hits[n] += row["detected"] and abs(row["code_offset_s"] - offset_s) < 1e-6
    return hits / TRIALS


def theory(signal: Signal, levels: NDArray[Any]) -> NDArray[Any]:
    """Square-law detection in the nearest cell, averaged over the signal's place on the grid."""
    lags, periods = replicas()[signal].lags, round(DWELL_S / signal.period_s) - 1
    threshold = stats.chi2.isf(PFA / (lags * (24_000 * signal.period_s + 1)), 2 * periods)
    lines = np.arange(-lags // 2, lags // 2)
    replica = replicas()[signal]
    slots = np.sqrt(replica.shares[-1]) * np.array(replica.slots)
    powers = np.abs(chip_spectrum(slots, lines / signal.code_length)) ** 2 / signal.code_length
    misses = (np.arange(10) + 0.5) / 20  # in steps of the grid
    in_code = (np.cos(2 * np.pi * np.outer(misses, lines) / lags) @ powers) ** 2 / powers.sum()
    gains = np.outer(in_code, np.sinc(misses / 2) ** 2).ravel()
    energy = 2 * periods * signal.period_s * np.outer(10 ** (levels / 10), gains)
    return np.asarray(stats.ncx2.sf(threshold, 2 * periods, energy).mean(axis=1))


def main() -> None:
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.add_subplot()
    fine = np.linspace(LEVELS[0], LEVELS[-1], 101)
    for n, signal in enumerate(replicas()):
        rates = measured(signal)
        print(signal.name, dict(zip(LEVELS.tolist(), rates.tolist(), strict=True)))
        axes.plot(fine, theory(signal, fine), f"C{n}", label=f"{signal.name}, theory")
        axes.plot(LEVELS, rates, f"C{n}{'osD'[n]}", label=f"{signal.name}, measured")
    axes.set(xlabel="C/N0 (dB-Hz)", ylabel="Probability of detection")
    axes.set_title(f"{DWELL_S * 1e3:g} ms, ±6 kHz, pfa {PFA:g}, {TRIALS} trials a point")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(sys.argv[1], dpi=110)


if __name__ == "__main__":
    main()
