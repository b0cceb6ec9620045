"""Estimates against the simulator's truth, a real sky and the direct sum."""

import numpy as np
import pytest
from gnuradio.gnsslab import Acquirer, B1Simulator
from gnuradio.gnsslab.acquisition.engine import Engine
from gnuradio.gnsslab.acquisition.settings import Settings
from gnuradio.gnsslab.compute.backends import SIMD_LANES, available_simd
from gnuradio.gnsslab.compute.search import correlator
from gnuradio.gnsslab.compute.search.on_chip import best_split
from gnuradio.gnsslab.io.playback import open_recording
from gnuradio.gnsslab.systems.gps.codes import gps_ca

from support.commands import read_csv
from support.gps import found, l1ca, noise, offset_error_s
from support.orbits import CARRIER, C
from support.waveforms import CHIP_RATE

PERIOD_S = {"L1CA": 1e-3, "B1I": 1e-3, "B1C": 1e-2}


def errors(
    backend, signal, satellite, rate, center=None, at_edge=False, dwell_s=0.1, real=False, **options
):
    """Return the errors in chips, hertz and decibels on one simulated satellite at 45 dB-Hz."""
    center = center or CARRIER[signal]
    settings = {"signals": signal, "satellites": satellite, "samp_rate": rate, "backend": backend}
    simulator = B1Simulator(**settings, center_freq=center)
    (truth,) = simulator.truth()
    samples, doppler_hz = simulator.render(0, round(dwell_s * rate)), truth["doppler_hz"]
    if at_edge:  # retune, to put it half-way between two bins
        step = 0.5 / PERIOD_S[signal]
        shift = step / 2 - doppler_hz % step
        samples = samples * np.exp(2j * np.pi * shift / rate * np.arange(len(samples)))
        doppler_hz += shift
    if real:  # keep the half of the band that the carrier is in, as an IF filter does
        wanted = np.fft.fftfreq(len(samples)) * (CARRIER[signal] - center) > 0
        samples = np.fft.ifft(np.fft.fft(samples) * wanted).real
        options["input_type"] = "float"
    options |= {"center_freq": center, "dwell_s": dwell_s, "doppler_max_hz": abs(doppler_hz) + 100}
    (row,) = Acquirer(**settings, **options).search(samples)
    assert row["detected"]
    offset_s = offset_error_s(row["code_offset_s"], truth["pseudorange_m"] / C, PERIOD_S[signal])
    return (
        offset_s * CHIP_RATE[signal],
        abs(row["doppler_hz"] - doppler_hz),
        abs(row["cn0_dbhz"] - 45),
    )


@pytest.mark.parametrize("at_edge", [False, True])
@pytest.mark.parametrize(
    ("signal", "satellite", "rate"),
    [
        ("B1I", "C37", 5e6),  # +3376 Hz, with the NH code
        ("B1I", "C24", 4.092e6),  # -2897 Hz
        ("B1I", "C59", 5.3337e6),  # D2's sign changes every 2 ms; no whole samples in a period
        ("B1C", "C37", 4e6),
        ("B1C", "C24", 1e7 / 3),
    ],
)
def test_estimates_match_the_truth(backend, signal, satellite, rate, at_edge, record_property):
    chips, hertz, decibels = errors(backend, signal, satellite, rate, at_edge=at_edge)
    record_property("errors", f"{chips:.4f} chip {hertz:.2f} Hz {decibels:.2f} dB")
    assert chips < 0.05
    assert hertz < 5
    assert decibels < 1


@pytest.mark.parametrize(
    "case",
    [
        {"signal": "B1I", "rate": 75e6, "center": 1575.42e6},
        {"signal": "B1C", "rate": 20.0003e6, "center": 1572.1234e6, "b1c_data": True},
        {"signal": "B1C", "rate": 16.368e6, "center": 1571.328e6, "real": True},
        {"signal": "B1I", "rate": 16.368e6, "center": 1565.19e6, "real": True},  # high-side mixer
        {"signal": "B1I", "rate": 5e6, "dwell_s": 1},  # the code slips 4 chips meanwhile
        {"signal": "B1C", "rate": 4e6, "dwell_s": 1},
        {"signal": "B1I", "rate": 5e6, "doppler_step_hz": 100, "search_rate": 8.192e6},
    ],
    ids=str,
)
def test_wideband_real_and_long_inputs_give_the_truth(backend, case):
    assert np.all(np.array(errors(backend, satellite="C37", **case)) < (0.05, 5, 1))


@pytest.mark.parametrize("doppler_hz", [-4750, 250, 3111])
def test_gps_estimates_match_what_was_sent(backend, doppler_hz):
    generator = np.random.default_rng(1)
    samples = l1ca(generator, 2.6e6, 260_000, 7, 45, 0.41237e-3, doppler_hz, oversampling=8)
    acquirer = Acquirer(samp_rate=2.6e6, satellites="g7", backend=backend)
    (row,) = acquirer.search(samples + noise(generator, 260_000))
    assert row["code_offset_s"] == pytest.approx(0.41237e-3, abs=0.05 / 1.023e6)
    assert row["doppler_hz"] == pytest.approx(doppler_hz, abs=5)
    assert row["cn0_dbhz"] == pytest.approx(45, abs=1)


@pytest.mark.parametrize("dwell_s", [0.004, 0.01])
def test_a_lone_period_survives_sign_changes_and_side_peaks(backend, dwell_s):
    settings = {"samp_rate": 4e6, "signals": "B1C", "satellites": "C23", "backend": backend}
    simulator = B1Simulator(**settings, cn0_dbhz=50, truth_rate_hz=100)
    acquirer = Acquirer(**settings, dwell_s=dwell_s, doppler_max_hz=2500)
    for truth in simulator.truth(0, 800_000):
        late = 12_345  # so that a period starts inside even the shorter window
        (row,) = acquirer.search(simulator.render(truth["sample"] + late, 40_000))
        true_s = truth["pseudorange_m"] / C - late / 4e6
        assert row["detected"]
        assert offset_error_s(row["code_offset_s"], true_s, 0.01) < 0.1 / 1.023e6
        assert row["doppler_hz"] == pytest.approx(truth["doppler_hz"], abs=0.15 / dwell_s)


# What PocketSDR finds of the E1 pilot in 40 ms of that sky: code offset in ms, and Doppler.
REAL_GALILEO = {
    "E07": (2.82400, -2367),
    "E15": (1.47025, 2820),
    "E19": (2.54125, 2123),
    "E20": (0.51150, 1209),
    "E21": (3.35600, 2012),
    "E27": (1.12700, 507),
    "E30": (1.92200, -1318),
}


def test_a_real_sky_gives_what_another_receiver_found(backend, outside):
    name = "data/sky/L1_20211202_084700_4MHz_IQ"
    recording = open_recording(outside(f"{name}.bin"), format="ci8", conjugate=True)
    ours = found(Acquirer(samp_rate=4e6, backend=backend).search(recording.read(0, 400_000)))
    for row in read_csv(outside(f"{name}.csv")):
        result = ours.pop(f"{'G' if row['signal'] == 'L1CA' else 'C'}{int(row['prn']):02d}")
        assert result["code_offset_s"] == pytest.approx(
            float(row["code_offset_ms"]) / 1e3, abs=1 / 4e6
        )
        if row["class"] == "strong":
            limit_hz = 100 if row["signal"] == "L1CA" else 25
            assert result["doppler_hz"] == pytest.approx(float(row["doppler_hz"]), abs=limit_hz)
    assert ours.keys() == REAL_GALILEO.keys()
    for name, (offset_ms, doppler_hz) in REAL_GALILEO.items():
        assert ours[name]["code_offset_s"] == pytest.approx(offset_ms / 1e3, abs=1 / 4e6)
        assert ours[name]["doppler_hz"] == pytest.approx(doppler_hz, abs=40)


def test_the_surface_is_the_direct_sum(backend):
    generator = np.random.default_rng(2)
    samples = l1ca(generator, 6.6e6, 6600, 5, 50, -0.7e-3, 1700)
    samples = samples + noise(generator, 6600)
    samples -= samples.mean()
    engine = Acquirer(
        samp_rate=6.6e6,
        search_rate=6.6e6,
        doppler_step_hz=100,
        dwell_s=1e-3,
        satellites="G05",
        backend=backend,
    )
    surface = engine.surface(samples, "l1ca", "g05")
    assert surface.power.shape == (121, 6600)
    assert list(surface.doppler_hz) == list(range(-6000, 6001, 100))

    k = np.arange(6600)
    code = 1.0 - 2.0 * gps_ca(5)[k * 1023 // 6600]
    mixed = samples * np.exp(-2j * np.pi * np.outer(surface.doppler_hz, k) / 6.6e6)
    lags = np.r_[0:6600:37, 1975:1985, 6599]
    direct = np.abs(mixed @ np.array([np.roll(code, lag) for lag in lags]).T / 6600) ** 2
    assert np.abs(surface.power[:, lags] - direct).max() < 1e-5 * direct.max()
    (row,) = engine.search(samples)
    assert row["code_offset_s"] == pytest.approx(0.3e-3, abs=1 / 6.6e6)


def check_rows_against_surface(backend, count, **settings):
    engine = Engine(Settings(samp_rate=4.096e6, doppler_max_hz=1100, backend=backend, **settings))
    (search,) = engine.searches.values()
    kernel = search.correlator
    baseband = noise(np.random.default_rng(3), round(count * search.grid.lags))
    order = np.arange(len(search.prns), dtype=np.int32)[::-1].copy()
    for index, stats in zip(order, kernel.search(baseband, order)(), strict=True):
        planes = kernel.surfaces(baseband, index).astype(float)
        if len(planes) == 1 or not settings.get("b1c_data"):  # each component picks its own sign
            power = planes.max(axis=0)
            assert np.array_equal(stats["lag"], power.argmax(axis=1))
            assert stats["peak"] == pytest.approx(power.max(axis=1), rel=1e-4)
            assert stats["sum_of_squares"] == pytest.approx((power**2).sum(axis=1), rel=1e-4)
        assert stats["sum"] == pytest.approx(planes.mean(axis=0).sum(axis=1), rel=1e-4)


KERNEL_CASES = [
    (5, {"signals": "L1CA", "satellites": range(1, 11), "doppler_step_hz": 170}),
    (0.7, {"signals": "L1CA", "satellites": "G01,G02"}),
    (3.4, {"signals": "B1I", "satellites": "C01"}),
    (2, {"signals": "L1CA", "satellites": "G09", "search_rate": 8.192e6}),
    (3, {"signals": "L1CA", "satellites": "G01,G02", "search_rate": 2.5e6}),
    (1, {"signals": "L1CA", "satellites": "G01,G02", "search_rate": 6.6e6}),
    (3, {"signals": "B1C", "satellites": "C19,C20", "b1c_data": True}),
    (1, {"signals": "L1CA", "satellites": "G01", "search_rate": 2.046e6}),  # a factor of 31
    (3, {"signals": "L1CA", "satellites": "G01", "search_rate": 2.73e6}),  # of 7 and 13
]


@pytest.mark.parametrize(("periods", "settings"), KERNEL_CASES)
def test_the_kernels_summarise_that_surface(backend, periods, settings):
    check_rows_against_surface(backend, periods, **settings)


@pytest.mark.parametrize("simd", SIMD_LANES)
def test_every_instruction_set_summarises_that_surface(monkeypatch, simd):
    if simd not in available_simd():
        pytest.skip(f"this processor has no {simd}")
    monkeypatch.setenv("GNSSLAB_SIMD", simd)
    for periods, settings in KERNEL_CASES[:4]:
        check_rows_against_surface("cpu", periods, **settings)


def test_back_ends_agree_and_a_divided_search_changes_nothing(backend, monkeypatch):
    samples = B1Simulator(samp_rate=40e6, backend="cpu").render(0, 800_000)
    settings = {
        "samp_rate": 40e6,
        "center_freq": 1575.42e6,
        "signals": "B1I",
        "doppler_step_hz": 200,
        "doppler_max_hz": 3500,
    }
    whole = Acquirer(**settings, backend="cpu").search(samples)
    monkeypatch.setattr(correlator, "SPECTRA_BYTES", 1 << 20)
    if backend == "cuda":
        monkeypatch.setattr("gnuradio.gnsslab.compute.search.cuda.PRODUCT_BYTES", 20 << 20)
    divided = Acquirer(**settings, backend=backend).search(samples)
    assert len(found(whole)) == 14
    assert found(divided).keys() == found(whole).keys()
    for key, tolerance in (("code_offset_s", 1e-10), ("doppler_hz", 0.01), ("cn0_dbhz", 0.01)):
        assert [row[key] for row in divided] == pytest.approx(
            [row[key] for row in whole], abs=tolerance
        )


@pytest.mark.parametrize(
    "band",
    [
        {"samp_rate": 4e6},
        {"samp_rate": 2.048e6},
        {"samp_rate": 8e6, "center_freq": 1573.42e6, "input_type": "float"},
    ],
    ids=["resampled", "at the search's rate", "real"],
)
def test_a_window_gives_the_same_whatever_was_searched_before(backend, band):
    """A GPU replays the launches of the windows before, through arrays that it keeps."""
    generator, rate = np.random.default_rng(12), band["samp_rate"]
    settings = {**band, "signals": "L1CA", "satellites": range(1, 9), "dwell_s": 0.005, "pfa": 1e-6}
    acquirer = Acquirer(**settings, doppler_max_hz=2000, backend=backend)
    for prn, cn0_dbhz in enumerate([50, 50, 50, 75, 50, 50, 50, 50], 1):
        count = round(rate * (0.004 if prn == 7 else 0.005))
        samples = l1ca(generator, rate, count, prn, cn0_dbhz, prn * 1e-4, 200 * prn, oversampling=4)
        samples = (samples + noise(generator, count) + prn) * 10.0**prn
        if "input_type" in band:
            samples = (samples * 1j ** (np.arange(count) % 4)).real
        rows = acquirer.search(samples)
        fresh = Acquirer(**settings, doppler_max_hz=2000, backend="cpu").search(samples)
        assert list(found(rows)) == [f"G0{prn}"]
        for key, tolerance in (("code_offset_s", 1e-10), ("doppler_hz", 0.1), ("cn0_dbhz", 0.01)):
            expected = pytest.approx([row[key] for row in fresh], abs=tolerance)
            assert [row[key] for row in rows] == expected


def test_every_split_for_the_chip_covers_its_transform_and_fits():
    splits = {bins: best_split(bins, 100_000) for bins in range(4000, 16400, 100)}
    assert splits[4400] and not splits[4600] and not splits[13200]  # a factor of 23; too long
    for bins, split in splits.items():
        if split:
            assert (np.prod(split.radices), split.radices[-1] % 2) == (bins, 0)
            assert split.shared_bytes <= 100_000
