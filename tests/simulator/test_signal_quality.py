"""Spectrum, timing, level and message, measured on the samples."""

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator
from gnuradio.gnsslab.systems import SIGNALS
from gnuradio.gnsslab.systems.beidou import codes
from scipy import stats
from scipy.signal import welch

from support import decode, navfiles
from support.measure import Capture, zero_doppler_offset
from support.orbits import CARRIER, C, satellite


def boc_density(f, m, n):
    chip_rate, subcarrier = n * 1.023e6, m * 1.023e6
    return (np.sinc(f / chip_rate) * np.tan(np.pi * f / (2 * subcarrier))) ** 2 / chip_rate


THEORY = {
    "B1I": lambda f: np.sinc(f / 2.046e6) ** 2 / 2.046e6,
    "B1C": lambda f: 10 / 11 * boc_density(f, 1, 1) + 1 / 11 * boc_density(f, 6, 1),
    "B1A": lambda f: boc_density(f, 14, 2),
}
# Main lobes in MHz from the carrier, to within a tenth of a chip rate of their nulls.
LOBES = {"B1I": [(0, 1.84)], "B1C": [(0.1, 1.94), (5.2, 7.06)], "B1A": [(12.48, 16.16)]}


@pytest.mark.parametrize("signal", THEORY)
def test_spectrum_follows_theory_over_the_main_lobes(backend, signal, record_property):
    # Many satellites, because one short code has a ragged spectrum of its own.
    simulator = B1Simulator(
        signals=signal, noise=False, noise_dbfs=-20, mask_deg=-90, backend=backend
    )
    samples = simulator.render(0, 12_000_000)
    hertz, density = welch(samples, 75e6, nperseg=4096, return_onesided=False, detrend=False)
    offsets = hertz + simulator.settings["center_freq"] - CARRIER[signal]
    inside = np.any(
        [(a <= abs(offsets) / 1e6) & (abs(offsets) / 1e6 <= b) for a, b in LOBES[signal]], axis=0
    )
    power = len(simulator.truth()) * 10 ** ((45 - 20) / 10) / 75e6
    theory = THEORY[signal](offsets[inside])
    worst_db = np.abs(10 * np.log10(density[inside] / (power * theory))).max()
    record_property("worst_db", float(worst_db))
    assert worst_db < 0.5
    assert SIGNALS[signal].power_density(offsets[inside]) == pytest.approx(theory, rel=1e-6)


def still(signal):
    """Return settings for a satellite with no Doppler."""
    if signal == "B1I":
        return {"signals": signal, "satellites": "C59", "geo_inclination_deg": 0}
    offset_s = zero_doppler_offset("C38", signal)
    return {"signals": signal, "satellites": "C38", "offset_s": offset_s}


@pytest.mark.parametrize("rate", [75e6, 73.656e6, 4.092e6])
@pytest.mark.parametrize("signal", ["B1I", "B1C"])
def test_a_delay_moves_the_chip_edges_by_that_much(backend, signal, rate, record_property):
    def capture(delay_ns):
        start = f"2025-01-01T00:09:59.{10**9 - delay_ns:09d}" if delay_ns else None
        return Capture(0.002, **still(signal), samp_rate=rate, start=start, backend=backend)

    edges = capture(0).edges_s(1000)
    for delay_ns in (1, 10, 100):
        moved = capture(delay_ns).edges_s(1000, near=edges + delay_ns * 1e-9)
        error_ns = np.mean(moved - edges) * 1e9 - delay_ns
        record_property("error_ns", float(error_ns))
        assert abs(error_ns) < 0.01


@pytest.mark.parametrize("moving", [False, True])
@pytest.mark.parametrize(
    ("signal", "rate", "center"),
    [
        ("B1I", 4.092e6, None),
        ("B1C", 4.092e6, None),
        ("B1I", 75e6, 1575.42e6),
        ("B1C", 75e6, None),
        ("B1C", 73.656e6, None),
        ("B1A", 75e6, None),
    ],
)
def test_code_and_carrier_are_where_the_truth_says(
    backend, signal, rate, center, moving, record_property
):
    source = {"signals": signal, "satellites": "C37"} if moving else still(signal)
    errors_m = []
    for step in range(7):  # through one sample's worth of delay
        capture = Capture(
            0.02 if rate < 10e6 else 0.001,
            **source,
            samp_rate=rate,
            center_freq=center,
            start=f"2025-01-01T00:10:{step / 7 / rate:015.12f}",
            backend=backend,
        )
        errors_m.append(capture.code_error_m())
        assert abs(np.angle(capture.correlation())) < 2 * np.pi * 1e-3
    rms_m = np.sqrt(np.mean(np.square(errors_m)))
    record_property("rms_mm", float(rms_m * 1e3))
    assert rms_m < 1e-3


def test_the_delay_measurement_sees_a_small_error():
    capture = Capture(0.02, **still("B1I"), samp_rate=4.092e6, backend="cpu")
    capture.chips += 0.01 / C * 2.046e6
    assert capture.code_error_m() == pytest.approx(0.01, abs=1e-3)


@pytest.mark.parametrize(("signal", "rate"), [("B1I", 5e6), ("B1C", 5e6), ("B1A", 75e6)])
def test_cn0_is_what_was_asked(backend, signal, rate, record_property):
    settings = {"signals": signal, "satellites": "C23", "samp_rate": rate, "backend": backend}
    clean, noisy = (Capture(4e5 / rate, **settings, cn0_dbhz=47, noise=on) for on in (False, True))
    amplitude = clean.amplitude()
    noise_density = np.var(noisy.samples - clean.samples) / rate
    error_db = 10 * np.log10(amplitude**2 / noise_density) - 47
    record_property("error_db", float(error_db))
    assert abs(error_db) < 0.1


def test_noise_is_white_gaussian_seeded_and_at_its_level(backend):
    def noise(seed):
        return B1Simulator(cn0_dbhz=-20, noise_dbfs=-12, seed=seed, backend=backend).render(
            0, 1 << 20
        )

    one, other = noise(1), noise(2)
    sigma = np.sqrt(10**-1.2 / 2)
    assert 10 * np.log10(np.var(one)) == pytest.approx(-12, abs=0.02)
    assert stats.kstest(one.view(np.float32) / sigma, "norm").pvalue > 0.001
    density = welch(one, nperseg=64, return_onesided=False, detrend=False)[1]
    assert np.ptp(10 * np.log10(density)) < 0.2
    assert abs(np.vdot(one, other) / np.vdot(one, one)) < 0.005


@pytest.mark.parametrize(
    "settings", [{}, {"samp_rate": 4e6, "cn0_dbhz": 65}, {"satellites": "C23", "cn0_dbhz": 90}]
)
def test_the_default_level_is_about_minus_15_dbfs(settings):
    samples = B1Simulator(**settings, backend="cpu").render(0, 200_000)
    assert 10 * np.log10(np.var(samples)) == pytest.approx(
        -15, abs=1.5
    )  # filtering takes up to 1 dB


def test_b1c_demodulated_from_noisy_samples_gives_the_orbit(backend, tmp_path):
    rate, ephemeris = 4e6, navfiles.invented_beidou(38)
    simulator = B1Simulator(
        nav=navfiles.write(tmp_path, [ephemeris]),
        start="2024-05-05T06:12:00 BDT",
        samp_rate=rate,
        mask_deg=-90,
        backend=backend,
    )
    # The truth stands in for tracking loops; the pilot settles the phase.
    rows = simulator.truth(0, int(20 * rate))
    times, ranges, cycles = (
        np.array([r[k] for r in rows]) for k in ("time_s", "pseudorange_m", "carrier_cycles")
    )
    delay, phase = (np.polynomial.Polynomial.fit(times, y, 4) for y in (ranges / C, cycles))
    replicas = [
        np.outer(1.0 - 2.0 * code(38), [1, -1]).ravel()
        for code in (codes.b1c_data, codes.b1c_pilot)
    ]

    data, pilot = np.empty((2, 1800), complex)
    for period in range(1800):
        first = int((period / 100 + delay(period / 100)) * rate)
        t = (first + np.arange(0, 40000, 3)) / rate
        baseband = simulator.render(first, 40000)[::3] * np.exp(2j * np.pi * phase(t))
        half_chips = np.floor((t - delay(t)) * 2.046e6).astype(int) % 20460
        data[period], pilot[period] = (np.sum(baseband * r[half_chips]) for r in replicas)

    pilot *= 1.0 - 2.0 * codes.b1c_secondary(38)
    assert np.all(pilot.imag > 0)
    prn, soh, read, _ = decode.bcnav1((data * np.conj(pilot.mean()) * 1j).real < 0)
    assert (prn, read["WN"], read["HOW"], soh) == (38, 957, 6, 40)
    positions = [satellite(elements, 22320.0)[0] for elements in (read, vars(ephemeris))]
    assert np.linalg.norm(positions[0] - positions[1]) < 0.05
