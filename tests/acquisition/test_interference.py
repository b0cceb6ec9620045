"""Spurs, strong signals and silence add no satellite, and hide none."""

from dataclasses import replace

import numpy as np
import pytest
from gnuradio.gnsslab import Acquirer, B1Simulator
from gnuradio.gnsslab.acquisition import strong_signals
from gnuradio.gnsslab.io.playback import open_recording
from gnuradio.gnsslab.signals.signal import Component
from gnuradio.gnsslab.systems import SIGNALS
from scipy.signal import resample

from support.gps import found, l1ca, noise, tone

THREE = {"G03": (45, 0.2e-3, 1200), "G07": (42, 0.55e-3, -2700), "G09": (39, 0.81e-3, 3300)}
COUNT = 160_000


@pytest.fixture(scope="module")
def three():
    generator = np.random.default_rng(1)
    signals = [l1ca(generator, 4e6, COUNT, int(name[1:]), *THREE[name]) for name in THREE]
    return sum(signals) + noise(generator, COUNT)


def check_three(backend, samples, others=(), within_db=1.5):
    rows = found(Acquirer(signals="L1CA", doppler_max_hz=4000, backend=backend).search(samples))
    assert rows.keys() == {*THREE, *others}
    for name, (cn0_dbhz, offset_s, doppler_hz) in THREE.items():
        assert rows[name]["code_offset_s"] == pytest.approx(offset_s, abs=0.15 / 1.023e6)
        assert rows[name]["doppler_hz"] == pytest.approx(doppler_hz, abs=20)
        assert rows[name]["cn0_dbhz"] == pytest.approx(cn0_dbhz, abs=within_db)


def spurs(generator, count, power=1):
    """One to five, anywhere in a band of 4 MHz, of up to 10 dB above `power`."""
    return sum(
        tone((power * 10 ** generator.uniform(-2, 1)) ** 0.5, generator.uniform(-0.5, 0.5), count)
        for _ in range(generator.integers(1, 6))
    )


def test_a_clean_search_has_no_warning(backend, three, caplog):
    check_three(backend, three)
    assert not caplog.text


def test_iq_imbalance_is_not_taken_for_a_strong_signal(backend, three):
    check_three(backend, three.real + 0.7j * three.imag)


T = np.arange(COUNT) / 4e6
INTERFERENCE = {
    "tone": 10**0.5 * np.exp(2j * np.pi * 150_250 * T),
    "very strong": 100 * np.exp(2j * np.pi * 150_250 * T),
    "close pair": 3 * np.exp(2j * np.pi * 150_250 * T) + 2 * np.exp(2j * np.pi * 151_900 * T),
    "drifting": 3 * np.exp(2j * np.pi * (150_000 + 1e4 * T) * T),
    "modulated": 3 * np.exp(2j * np.pi * 150_250 * T + 3j * np.sin(2 * np.pi * 400 * T)),
    "switched": 3 * np.exp(2j * np.pi * 150_250 * T) * (T > 0.0123),
}


@pytest.mark.parametrize("kind", INTERFERENCE)
def test_narrow_band_interference_is_removed_and_named(backend, three, kind, caplog):
    check_three(backend, three + INTERFERENCE[kind])
    assert "removed a spur at 1575.57" in caplog.text


@pytest.mark.parametrize("searches", [40, pytest.param(300, marks=pytest.mark.slow)])
def test_noise_and_spurs_alarm_at_the_rate_asked(backend, searches, record_property):
    generator, pfa = np.random.default_rng(2), 3 / searches
    acquirer = Acquirer(
        signals="L1CA", dwell_s=0.005, doppler_max_hz=2000, pfa=pfa, backend=backend
    )
    alarms = sum(
        len(found(acquirer.search(noise(generator, 20_000) + spurs(generator, 20_000))))
        for _ in range(searches)
    )
    record_property("rate_over_pfa", alarms / 96)
    assert 0.5 < alarms / 96 < 1.5


@pytest.mark.slow
def test_spurs_change_nothing_in_a_real_sky(backend, outside):
    path = outside("data/sky/L1_20211202_084700_4MHz_IQ.bin")
    samples = open_recording(path, format="ci8", conjugate=True).read(0, 400_000)
    acquirer, generator = Acquirer(signals="L1CA", backend=backend), np.random.default_rng(3)
    clean = found(acquirer.search(samples))
    spoilt = found(acquirer.search(samples + spurs(generator, 400_000, samples.var())))
    assert (len(clean), spoilt.keys()) == (8, clean.keys())


@pytest.mark.parametrize(
    ("change", "word"),
    [
        (lambda x: (x + 0.3) * (T > 0.0251), "25.1 ms of the window's 40 ms are silent"),
        (lambda x: (x + 0.3) * (abs(T - 0.02) > 0.008), "16 ms of the window's 40 ms are silent"),
        (lambda x: x * (0.03 + 10 * np.exp(-T / 0.004)), "the level changes by"),
        (lambda x: x + 30 * np.exp(-T / 0.002), "removed a spur at 1575.42"),
    ],
    ids=["late start", "drop-out", "settling gain", "settling DC"],
)
def test_an_unsteady_window_gives_what_it_holds(backend, three, change, word, caplog):
    check_three(backend, change(three), within_db=2)
    assert word in caplog.text


@pytest.mark.parametrize(("doppler_hz", "cn0_dbhz"), [(7500, 45), (-7450, 47), (30_000, 60)])
def test_a_satellite_beyond_the_range_gets_its_own_doppler(backend, doppler_hz, cn0_dbhz, caplog):
    generator = np.random.default_rng(4)
    samples = l1ca(generator, 4e6, 400_000, 3, cn0_dbhz, 0.2e-3, doppler_hz)
    acquirer = Acquirer(satellites="G03,G04", backend=backend)
    (row,) = found(acquirer.search(samples + noise(generator, 400_000))).values()
    assert row["doppler_hz"] == pytest.approx(doppler_hz, abs=5)
    assert "widen doppler_max_hz" in caplog.text


def strong(signal, count, rate=4e6, **settings):
    satellite = "G23" if signal == "L1CA" else "C23"
    settings |= {"signals": signal, "satellites": satellite, "mask_deg": -90, "backend": "cpu"}
    level = {"b1a_cn0_dbhz" if signal == "B1A" else "cn0_dbhz": 75}
    return B1Simulator(samp_rate=rate, center_freq=1575.42e6, **level, **settings).render(0, count)


@pytest.mark.parametrize("dwell_s", [1e-4, 3e-3, 0.02])
@pytest.mark.parametrize(
    ("sent", "searched"), [("L1CA", "L1CA"), ("L1CA", "B1C"), ("B1C", "L1CA"), ("B1A", "B1I")]
)
def test_a_signal_of_75_dbhz_adds_no_satellite(backend, sent, searched, dwell_s):
    rate = 36e6 if sent == "B1A" else 4e6
    grid = {"satellites": range(1, 21), "doppler_max_hz": 3000}
    if searched == "B1C":
        grid = {"satellites": range(19, 27), "doppler_max_hz": 1000}
    band = {"samp_rate": rate, "center_freq": 1575.42e6, "signals": searched, "dwell_s": dwell_s}
    rows = Acquirer(**band, **grid, backend=backend).search(
        strong(sent, round(dwell_s * rate), rate)
    )
    assert len(rows) == len(grid["satellites"])
    assert not found(rows)


@pytest.mark.parametrize("signal", ["E1", "L5", "E5a", "B2a", "B3I"])
def test_one_satellite_of_75_dbhz_is_the_only_one_found(backend, signal):
    """A period ends in the middle of each window, where a new sign cancels the correlation."""
    rate, name = 8e6 if signal == "E1" else 25e6, SIGNALS[signal].system.satellite_name(24)
    band = {"samp_rate": rate, "center_freq": SIGNALS[signal].carrier_hz, "signals": signal}
    sky = B1Simulator(**band, satellites=name, mask_deg=-90, cn0_dbhz=75, backend="cpu")
    offset_s = sky.truth(0)[0]["pseudorange_m"] / 299_792_458 % SIGNALS[signal].period_s
    acquirer = Acquirer(
        **band, satellites=range(19, 27), dwell_s=1e-3, doppler_max_hz=4000, backend=backend
    )
    for period in (1, 14):
        first = round((offset_s + period * SIGNALS[signal].period_s - 0.5e-3) * rate)
        assert list(found(acquirer.search(sky.render(first, round(rate / 1000))))) == [name]


@pytest.mark.parametrize(("signal", "others"), [("L1CA", ["G23"]), ("B1C", [])])
def test_satellites_are_found_beside_one_of_75_dbhz(backend, three, signal, others):
    alone = strong(signal, COUNT, noise=False, noise_dbfs=-20) * 10
    through_a_front_end = np.convolve(alone, [0.1, 0.9, 0.15j], "same")
    check_three(backend, three + through_a_front_end, others)


def test_a_strong_signal_with_aliases_adds_no_satellite(backend):
    generator = np.random.default_rng(5)
    samples = l1ca(generator, 4e6, 40_000, 23, 75, 0.3e-3, 0) + noise(generator, 40_000)
    for dwell_s in (1e-3, 3e-3, 0.01):
        acquirer = Acquirer(signals="L1CA", dwell_s=dwell_s, doppler_max_hz=2000, backend=backend)
        assert list(found(acquirer.search(samples))) == ["G23"]


def test_a_new_signal_of_two_components_in_quadrature_is_subtracted(monkeypatch):
    """Its square has no line, and its signs change in the middle of every millisecond."""
    generator, rate, count = np.random.default_rng(6), 4.096e6, 40_960
    codes = generator.integers(0, 2, (2, 33, 2046), np.uint8)
    parts = [
        Component(code=code.__getitem__, slots=np.array([level]), message=None)
        for code, level in zip(codes, np.array([1, 1j]) / 2**0.5, strict=True)
    ]
    new = replace(SIGNALS["L1CA"], chip_rate_hz=2_046_000, code_length=2046, components=parts)
    monkeypatch.setattr(strong_signals, "SIGNALS", {"new": new})
    chips = np.floor((np.arange(16 * count) / (16 * rate) - 0.5e-3) * 2.046e6).astype(int)
    data, pilot = (1.0 - 2 * code[7, chips % 2046] for code in codes)
    signs = (-1.0) ** (chips // 2046), (-1.0) ** (chips // 4092)
    sent = resample(data * signs[1] + 1j * pilot * signs[0], count) * tone(2, 300 / rate, count)
    samples = (sent + noise(generator, count)).astype(np.complex64)

    prns = []
    for one in strong_signals.StrongSignals(new.carrier_hz, rate).find(samples):
        prns.append(one.link.prn)
        strong_signals.subtract(samples, rate, one)
    assert prns == [7]
    assert samples.var() == pytest.approx(1, abs=0.03)


def test_a_strong_signal_on_another_carrier_alarms_at_the_rate_asked(backend):
    """The lower lobe of B1A lies on B1I, and has its chip rate."""
    settings = {"samp_rate": 36e6, "center_freq": 1575.42e6, "dwell_s": 0.003, "pfa": 0.02}
    acquirer = Acquirer(**settings, signals="B1I", doppler_max_hz=500, backend=backend)
    windows = strong("B1A", 20 * 108_000, 36e6).reshape(20, -1)
    assert sum(len(found(acquirer.search(window))) for window in windows) < 1.5 * 0.02 * 20 * 63


@pytest.mark.parametrize("dwell_s", [0.001, 0.002, 0.004])
def test_results_hold_plain_python_values(dwell_s):
    sky = B1Simulator(samp_rate=4e6, signals="L1CA", cn0_dbhz=52, backend="cpu").render(0, 16_000)
    rows = Acquirer(signals="L1CA", dwell_s=dwell_s, backend="cpu").search(sky)
    assert found(rows)
    assert {type(value) for row in rows for value in row.values()} == {str, bool, float}
