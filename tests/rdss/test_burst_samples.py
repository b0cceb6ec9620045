"""The burst source's samples against the equation, theory and themselves."""

import numpy as np
import pytest
from gnuradio.gnsslab import RdssSimulator
from scipy.signal import welch

from support import bursts
from support.measure import error_db, zero_crossings


def random_bursts(count, seed=1, symbols=16):
    """Return bursts that are all on the air after that many symbols, and end within twice more."""
    generator = np.random.default_rng(seed)
    return [
        (
            bytes(
                generator.integers(
                    2, size=generator.integers(symbols + 1, 2 * symbols + 1)
                ).tolist()
            ),
            {
                "time_s": generator.uniform(0, symbols / 16e3) * (n > 0),
                "subcarrier": int(generator.integers(-1, 2)),
                "frequency_offset_hz": generator.uniform(-2e4, 2e4),
                "frequency_drift_hz_s": generator.uniform(-1e4, 1e4),
                "phase_rad": generator.uniform(-7, 7),
                "cn0_dbhz": generator.uniform(45, 55),
                "code": int(generator.integers(32)),
                "raw_symbols": True,
            },
        )
        for n in range(count)
    ]


def simulator(requests, **settings):
    made = RdssSimulator(**{"noise": False, "noise_dbfs": -20, **settings})
    for payload, keys in requests:
        made.add(payload, **keys)
    return made


@pytest.mark.parametrize(
    ("count", "rate", "seed"), [(200, 25e6, None), (5, 16.32e6, None), (5, 61.44e6, 7)]
)
def test_overlapping_bursts_match_the_reference(backend, count, rate, seed, record_property):
    requests, length = random_bursts(count, symbols=4), round(0.8e-3 * rate)
    noise = {} if seed is None else {"noise": True, "seed": seed}
    samples = simulator(requests, samp_rate=rate, backend=backend, **noise).render(length)
    error = error_db(samples, bursts.reference(requests, length, rate, seed=seed))
    record_property("error_db", float(error))
    assert error < -66


@pytest.mark.parametrize("ppm", [0, -50])
def test_a_long_burst_keeps_its_code_clock_and_drift_to_the_end(backend, ppm):
    (_, keys), symbols = (
        random_bursts(2)[1],
        bytes(np.random.default_rng(2).integers(2, size=1500).tolist()),
    )
    requests = [(symbols, keys | {"subcarrier": 0, "clock_error_ppm": ppm})]
    samples = simulator(requests, samp_rate=10e6, backend=backend).render(960_000)
    assert error_db(samples, bursts.reference(requests, 960_000, 10e6)) < -66


@pytest.mark.parametrize("chunk", [61, 2047, 30_011])
def test_no_bit_depends_on_chunk_size_or_order_of_arrival(backend, chunk):
    requests = random_bursts(200)
    requests += [(payload, keys | {"code": 0}) for payload, keys in requests[:9]]  # equal starts
    whole = simulator(requests, backend=backend, noise=True).render(80_000)
    shuffled = simulator(requests[::-1], backend=backend, noise=True)
    pieces = [shuffled.render(min(chunk, 80_000 - n)) for n in range(0, 80_000, chunk)]
    assert np.concatenate(pieces).tobytes() == whole.tobytes()


@pytest.mark.parametrize("subcarrier", [-1, 0, 1])
def test_spectrum_and_level_follow_theory(backend, subcarrier, record_property):
    keys = [
        {"subcarrier": subcarrier, "code": n, "time_s": n * 1.234e-6, "cn0_dbhz": 50}
        for n in range(32)
    ]
    samples = simulator(
        [(bytes([n]) * 200, k) for n, k in enumerate(keys)], backend=backend
    ).render(4_000_000)
    hertz, density = welch(samples, 25e6, nperseg=1024, return_onesided=False, detrend=False)
    cycles = hertz / 4.08e6 - subcarrier
    theory = 32 * 1e5 * 0.01 / 25e6 * np.sinc(cycles) ** 2 / 4.08e6
    errors_db = 10 * np.log10(density / theory)[np.abs(cycles) < 0.9]
    record_property("worst_db", float(np.abs(errors_db).max()))
    assert np.abs(errors_db).max() < 0.5
    assert abs(errors_db.mean()) < 0.05


@pytest.mark.parametrize(("rate", "subcarrier"), [(25e6, 0), (25e6, 1), (24.48e6, -1), (8.16e6, 0)])
def test_a_delay_moves_the_chip_edges_by_that_much(backend, rate, subcarrier, record_property):
    def edges(delay_s, near=None):
        keys = {"time_s": 1e-4 + delay_s, "subcarrier": subcarrier}
        samples = simulator([(b"edge", keys)], samp_rate=rate, backend=backend).render(
            int(1e-3 * rate)
        )
        t = np.arange(len(samples)) / rate - keys["time_s"]
        levels = (samples * np.exp(-2j * np.pi * subcarrier * 4.08e6 * t)).real
        levels[t < 2e-5] = 1  # the quiet before the burst has no edges
        return zero_crossings(levels, rate, 0.4 * rate - abs(subcarrier) * 4.08e6, 300, near)

    before = edges(0)
    assert (
        np.abs(np.mean((before[100:] - 1e-4 + 0.5 / 4.08e6) % (1 / 4.08e6)) - 0.5 / 4.08e6) < 1e-9
    )
    for delay_ns in (1, 10, 100):
        moved = edges(delay_ns * 1e-9, before + delay_ns * 1e-9)
        error_ns = np.mean(moved[100:] - before[100:]) * 1e9 - delay_ns
        record_property("error_ns", float(error_ns))
        assert abs(error_ns) < 0.01
