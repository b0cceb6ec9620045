"""Measures the RDSS receiver's packet error rate against C/N0, and plots it beside theory."""

import sys
from functools import partial
from typing import Any

import numpy as np
from gnuradio.gnsslab import RdssSimulator, decode_rdss
from gnuradio.gnsslab.rdss.burst_format import read_burst_format
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.stats import norm

RATE, BURSTS, PAYLOAD_BYTES, BIT_RATE_DB = 10e6, 200, 21, 10 * np.log10(8000)
EB_N0_DB = np.arange(2.0, 4.1, 0.5)
# The K=7 code's error events: how many lie at each distance.
SPECTRUM = {10: 11, 12: 38, 14: 193, 16: 1331, 18: 7275, 20: 40406}


def measured(eb_n0_db: float, real_clocks: bool = False) -> float:
    search: dict[str, Any] = {"codes": [0], "frequency_max_hz": None if real_clocks else 2000}
    generator, lost = np.random.default_rng(1), 0
    for seed in range(BURSTS // 50):
        simulator = RdssSimulator(samp_rate=RATE, cn0_dbhz=eb_n0_db + BIT_RATE_DB, seed=seed)
        payloads = [generator.bytes(PAYLOAD_BYTES) for _ in range(50)]
        for n, payload in enumerate(payloads):
            time_s, offset_hz = 0.032 * n + generator.uniform(0, 1e-3), generator.uniform(-2e3, 2e3)
            simulator.add(
                payload,
                time_s=time_s,
                frequency_offset_hz=offset_hz,
                clock_error_ppm=real_clocks * 20 * (-1) ** n,
                frequency_drift_hz_s=real_clocks * 1e4 * (-1) ** (n // 2),
            )
        found = decode_rdss(simulator.render(round(1.6 * RATE)), samp_rate=RATE, **search)
        lost += len(set(payloads) - {burst["payload"] for burst in found if burst["crc_ok"]})
    return lost / BURSTS


def union_bound(eb_n0_db: NDArray[Any]) -> NDArray[Any]:
    events = sum(n * norm.sf(np.sqrt(d * 10 ** (eb_n0_db / 10))) for d, n in SPECTRUM.items())
    return np.asarray(-np.expm1(-(8 * PAYLOAD_BYTES + 34) * events))


def ideal(eb_n0_db: float, frames: int = 1500) -> float:
    """The code alone, with timing and carrier known."""
    generator, burst_format = np.random.default_rng(2), read_burst_format()
    payload = generator.bytes(PAYLOAD_BYTES)
    levels = 1.0 - 2.0 * burst_format.encode(payload)
    noise = generator.normal(scale=10 ** (-eb_n0_db / 20), size=(frames, len(levels)))
    return float(
        np.mean([burst_format.decode(levels + row, PAYLOAD_BYTES)[0] != payload for row in noise])
    )


def main() -> None:
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.add_subplot(yscale="log")
    fine = np.linspace(1.5, 5, 71)
    axes.plot(fine + BIT_RATE_DB, union_bound(fine), "C1", label="theory: the code's union bound")
    for rate_at, levels, style, label in (
        (ideal, EB_N0_DB - 0.5, "C1s", "the code alone, simulated"),
        (measured, EB_N0_DB, "C0o-", "source and receiver, ±2 kHz"),
        (
            partial(measured, real_clocks=True),
            EB_N0_DB[:4],
            "C2^--",
            "and at ±20 ppm and ±10 kHz/s",
        ),
    ):
        rates = np.array([rate_at(level) for level in levels.tolist()])
        print(label, dict(zip(levels.tolist(), rates.tolist(), strict=True)))
        axes.plot(levels + BIT_RATE_DB, np.where(rates > 0, rates, np.nan), style, label=label)
    axes.set(xlabel="C/N0 (dB-Hz); Eb/N0 is 39 dB less", ylabel="Packet error rate", ylim=(1e-3, 1))
    axes.set_title(f"{PAYLOAD_BYTES}-byte payloads, {BURSTS} bursts a point")
    axes.grid(alpha=0.3, which="both")
    axes.legend(loc="lower left")
    figure.savefig(sys.argv[1], dpi=110)


if __name__ == "__main__":
    main()
