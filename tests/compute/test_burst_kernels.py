"""The search for sync heads, and despreading, against direct sums."""

import numpy as np
import pytest
from gnuradio.gnsslab.compute.backends import CpuBackend, available_simd, select_backend
from gnuradio.gnsslab.compute.bursts import make_head_search
from gnuradio.gnsslab.compute.bursts.cpu import SYMBOL, despread
from gnuradio.gnsslab.compute.bursts.head_search import PEAK_THRESHOLD, HeadGrid, HeadSearch

RATE, CHIP_RATE, CHIPS = 4.37e6, 1e6, 1000
GRID = HeadGrid(RATE, CHIP_RATE, CHIPS, (-1e6, 0.0), 5000)
HEADS = np.random.default_rng(0).choice([-1, 1], (2, CHIPS))


def noise(count, seed):
    return np.random.default_rng(seed).normal(0, 0.5**0.5, 2 * count).view(complex)


def planted(count, snr):
    """Return noise with so many heads in it, and each one's start, carrier, code and offset."""
    generator = np.random.default_rng(1)
    samples, truth = noise(count * 5000 + GRID.block_samples, 2), []
    for n in range(count):
        start, hertz = 5000 * n + generator.uniform(0, 500), generator.uniform(-5000, 5000)
        at = np.arange(np.ceil(start), start + CHIPS * RATE / CHIP_RATE).astype(int)
        chips = HEADS[n % 2][((at - start) * CHIP_RATE / RATE).astype(int)]
        carrier = np.exp(2j * np.pi * (GRID.carriers_hz[n // 2 % 2] + hertz) * at / RATE)
        samples[at] += np.sqrt(snr / len(at)) * chips * carrier
        truth.append((start, n // 2 % 2, n % 2, hertz))
    return samples.astype(np.complex64), truth


def test_a_head_is_found_wherever_it_falls_between_cells(backend):
    samples, truth = planted(200, snr=70)
    peaks = make_head_search(select_backend(backend), GRID, HEADS).search(samples)
    best = []
    for start, carrier, code, hertz in truth:
        near = (abs(peaks.sample - start) < 2.5) & (peaks.carrier == carrier) & (peaks.code == code)
        best.append(peaks.power[near & (abs(peaks.frequency_hz - hertz) < 400)].max())
    # White noise gives a cell the power of the band's share. The band holds 77% of a head.
    snr = np.mean(best) / (0.774 * CHIP_RATE / RATE)
    assert 0.85 * 0.774 * 70 < snr < 1.05 * 0.774 * 70


def test_noise_alone_seldom_passes(backend):
    samples = noise(2_000_000, 3).astype(np.complex64)
    peaks = make_head_search(select_backend(backend), GRID, HEADS).search(samples)
    cells = 2e6 / GRID.lag_samples * len(GRID.row_shifts) * 4
    assert len(peaks.power) < 3 + 30 * cells * np.exp(-PEAK_THRESHOLD)


@pytest.mark.parametrize("simd", available_simd())
def test_the_kernel_agrees_with_the_array_operations_that_the_gpu_runs(monkeypatch, simd):
    monkeypatch.setenv("GNSSLAB_SIMD", simd)
    samples, _ = planted(20, snr=100)
    searches = make_head_search(CpuBackend(), GRID, HEADS), HeadSearch(GRID, HEADS)
    ours, plain = (np.array(search.search(samples)) for search in searches)
    assert plain.shape[1] >= 20
    np.testing.assert_allclose(*(p[:, p[-1].argsort()] for p in (ours, plain)), rtol=1e-4)


def integral(samples, until):
    """Return the cubic through the running sums at the four nearest borders between samples."""
    counts = int(np.floor(until + 0.5)) + np.arange(-1, 3)
    sums = [samples[: max(count, 0)].sum() for count in counts]
    return np.polyfit(counts - 0.5 - until, sums, 3)[-1]


@pytest.mark.parametrize("simd", available_simd())
@pytest.mark.parametrize(("chips", "reach"), [(1, 1), (31, 0), (40, 6)])
def test_despreading_integrates_over_each_chip(monkeypatch, simd, chips, reach):
    monkeypatch.setenv("GNSSLAB_SIMD", simd)
    samples, code, width = noise(3000, 4), HEADS[0].astype(np.float32), RATE / CHIP_RATE
    starts = (-5000.0, -2.2, 1234.567, 2998.0, 9000.0)
    symbols = np.array([(start, 0.3, -0.21, 7) for start in starts], SYMBOL)
    job = samples.astype(np.complex64), code, symbols, width, chips, reach
    sums, energies = despread(CpuBackend(), *job)
    n = np.arange(3000)
    for start, row, energy in zip(starts, sums, energies, strict=True):
        mixed = samples * np.exp(-2j * np.pi * (0.3 - 0.21 * (n - start)))
        for tap in range(-reach, reach + 1):
            edges = start + (np.arange(chips + 1) + tap / 4) * width
            integrals = np.diff([integral(mixed, edge) for edge in edges])
            assert row[tap + reach] == pytest.approx(code[7 : 7 + chips] @ integrals, abs=0.01)
            assert tap or energy == pytest.approx(np.vdot(integrals, integrals).real, rel=1e-3)
