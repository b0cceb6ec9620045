"""False alarms, sensitivity, and what must not fool the search."""

import numpy as np
import pytest
from gnuradio.gnsslab import Acquirer, B1Simulator, InputError
from gnuradio.gnsslab.compute.search.correlator import Correlator
from gnuradio.gnsslab.core.cancellation import Cancelled, cancel_when
from scipy.signal import firwin, oaconvolve

from support.gps import found, l1ca, noise

NOISE_CASES = {
    "L1CA": {"signals": "L1CA", "dwell_s": 0.01, "doppler_max_hz": 500},
    "L1CA, one period": {"signals": "L1CA", "dwell_s": 0.001, "doppler_max_hz": 3000},
    "L1CA, fine steps": {
        "signals": "L1CA",
        "dwell_s": 0.003,
        "doppler_step_hz": 100,
        "doppler_max_hz": 500,
    },
    "L1CA, 40 ms": {"signals": "L1CA", "dwell_s": 0.04, "doppler_max_hz": 0},
    "B1I": {"signals": "B1I", "dwell_s": 0.005, "doppler_max_hz": 500},
    "B1C with data": {"signals": "B1C", "dwell_s": 0.03, "doppler_max_hz": 0, "b1c_data": True},
}


@pytest.fixture
def correlate_once(monkeypatch):
    """The CPU does not resample or correlate anew what is searched again with another pfa."""
    resample, search, last = Correlator.baseband, Correlator.search, {}

    def baseband_once(correlator, samples, *arguments):
        if correlator.is_asynchronous:
            return resample(correlator, samples, *arguments)
        if not np.array_equal(samples, last.get("samples")):
            last.update(samples=samples.copy(), baseband=resample(correlator, samples, *arguments))
            last["stats"] = {}
        return last["baseband"].copy()

    def search_once(correlator, baseband, satellites):
        if correlator.is_asynchronous:
            return search(correlator, baseband, satellites)
        key = baseband.tobytes(), satellites.tobytes()
        if (stats := last["stats"].get(key)) is None:
            stats = last["stats"][key] = search(correlator, baseband, satellites)()
        return lambda: stats

    monkeypatch.setattr(Correlator, "baseband", baseband_once)
    monkeypatch.setattr(Correlator, "search", search_once)


@pytest.mark.usefixtures("correlate_once")
@pytest.mark.parametrize("band_hz", [None, 1e6])
@pytest.mark.parametrize("case", NOISE_CASES)
def test_noise_alone_alarms_at_the_rate_asked(backend, case, band_hz, record_property):
    generator, settings = np.random.default_rng(4), NOISE_CASES[case]
    acquirers = {pfa: Acquirer(**settings, pfa=pfa, backend=backend) for pfa in (0.1, 0.01)}
    count = round(4e6 * settings["dwell_s"])
    alarms = {pfa: [] for pfa in acquirers}
    while len(alarms[0.1]) < 4000:
        samples = noise(generator, count + 128)
        if band_hz:
            samples = oaconvolve(
                samples, firwin(129, band_hz / 2, fs=4e6).astype(np.float32), "valid"
            )
        samples = (samples + 0.5) * 10.0 ** generator.uniform(-20, 20)
        for pfa, acquirer in acquirers.items():
            alarms[pfa] += [row["detected"] for row in acquirer.search(samples)]
    often, seldom = (np.mean(alarms[pfa]) / pfa for pfa in alarms)
    record_property("rate_over_pfa", f"{often:.2f} {seldom:.2f}")
    assert 1 / 3 < often < 1.5
    assert 1 / 3 < seldom < 1.5


def test_gps_at_33_dbhz_is_found_nine_times_in_ten(backend, record_property):
    generator = np.random.default_rng(5)
    acquirer = Acquirer(samp_rate=4e6, satellites="G11", pfa=0.001, backend=backend)
    hits = 0
    for _ in range(100):
        offset_s, doppler_hz = generator.uniform(0.01e-3, 0.99e-3), generator.uniform(-5000, 5000)
        samples = l1ca(generator, 4e6, 400_000, 11, 33, offset_s, doppler_hz)
        (row,) = acquirer.search(samples + noise(generator, 400_000))
        hits += row["detected"] and abs(row["code_offset_s"] - offset_s) < 0.5e-6
    record_property("hits", hits)
    assert hits >= 90


@pytest.mark.parametrize(
    ("cn0_dbhz", "dwell_s"), [(50, 0.1), (60, 0.01), (60, 0.1), (48, 1), (100, 0.1)]
)
def test_a_strong_satellite_causes_no_false_detection(backend, cn0_dbhz, dwell_s):
    generator, count = np.random.default_rng(6), round(2.048e6 * dwell_s)
    samples = l1ca(generator, 2.048e6, count, 3, cn0_dbhz, 0.2e-3, 1000) + noise(generator, count)
    settings = {"samp_rate": 2.048e6, "dwell_s": dwell_s, "backend": backend}
    settings["doppler_max_hz"] = 1000 if dwell_s == 1 else 2500
    assert list(found(Acquirer(**settings).search(samples))) == ["G03"]
    others = [f"G{prn}" for prn in range(4, 20)]
    assert not found(Acquirer(**settings, satellites=others).search(samples))


@pytest.mark.parametrize("seed", range(4))
def test_a_sky_of_unequal_satellites_causes_no_false_detection(backend, seed):
    generator = np.random.default_rng(seed)
    samples = noise(generator, 409_600).astype(complex)
    for prn in range(1, 11):
        where = generator.uniform(0, 1e-3), generator.uniform(-4000, 4000)
        samples += l1ca(generator, 2.048e6, 409_600, prn, generator.uniform(40, 53), *where)
    settings = {"samp_rate": 2.048e6, "dwell_s": 0.2, "signals": "L1CA", "backend": backend}
    assert not found(
        Acquirer(**settings, satellites=range(11, 33), doppler_max_hz=4000).search(samples)
    )


def test_a_weak_satellite_is_found_beside_one_22_db_stronger(backend):
    generator = np.random.default_rng(7)
    samples = noise(generator, 400_000).astype(complex)
    for prn, cn0_dbhz, doppler_hz in ((3, 58, 1000), (9, 36, -2000)):
        samples += l1ca(
            generator, 4e6, 400_000, prn, cn0_dbhz, prn * 1e-4, doppler_hz, oversampling=4
        )
    results = found(Acquirer(signals="L1CA", doppler_max_hz=2500, backend=backend).search(samples))
    assert list(results) == ["G03", "G09"]
    assert [row["cn0_dbhz"] for row in results.values()] == pytest.approx([58, 36], abs=1.5)


@pytest.mark.parametrize(("satellites", "doppler_max_hz"), [("C41", 1000), (None, 3500)])
def test_samples_without_noise_give_only_what_they_hold(backend, satellites, doppler_max_hz):
    simulator = B1Simulator(samp_rate=40e6, satellites=satellites, noise=False, backend=backend)
    acquirer = Acquirer(
        samp_rate=40e6, dwell_s=0.03, doppler_max_hz=doppler_max_hz, backend=backend
    )
    results = acquirer.search(simulator.render(0, 1_200_000))
    sent = {
        (row["signal"], row["satellite"]) for row in simulator.truth() if row["signal"] != "B1A"
    }
    assert {(row["signal"], row["satellite"]) for row in results if row["detected"]} == sent


@pytest.mark.parametrize("cn0_dbhz", [36, 40, 44, 48, 52, 60])
def test_a_narrow_front_end_hides_no_satellite(backend, cn0_dbhz):
    generator = np.random.default_rng(10)
    samples = l1ca(generator, 4e6, 400_000, 3, cn0_dbhz, 0.2e-3, 700) + noise(generator, 400_000)
    narrow = oaconvolve(samples, firwin(129, 0.35e6, fs=4e6), "same")
    assert list(found(Acquirer(satellites="G02,G03", backend=backend).search(narrow))) == ["G03"]


@pytest.mark.parametrize(("length", "gain"), [(2000, 10), (8000, 3), (40_000, 0), (50_000, 1.3)])
@pytest.mark.parametrize("dwell_s", [0.02, 0.1])
def test_a_change_of_level_is_no_satellite(backend, length, gain, dwell_s):
    settings = {"samp_rate": 4e6, "signals": "B1C", "backend": backend}
    samples = B1Simulator(**settings, satellites="C41").render(0, 400_000)
    samples[:length] *= gain
    acquirer = Acquirer(
        **settings, satellites="C19,C20,C21,C41", dwell_s=dwell_s, doppler_max_hz=1000
    )
    assert list(found(acquirer.search(samples))) == ["C41"]


def test_a_carrier_in_the_band_is_no_satellite(backend):
    generator = np.random.default_rng(8)
    tone = 0.5 * np.exp(2j * np.pi * 123_456 / 4e6 * np.arange(400_000))
    samples = noise(generator, 400_000) + tone + l1ca(generator, 4e6, 400_000, 3, 45, 0, 500)
    assert list(found(Acquirer(signals="L1CA", backend=backend).search(samples))) == ["G03"]


@pytest.mark.parametrize("search_rate", [2.048e6, 2.5e6], ids=["our kernel", "SciPy's FFT"])
def test_a_search_can_be_cancelled_between_two_batches_of_correlations(search_rate):
    acquirer = Acquirer(
        samp_rate=search_rate, search_rate=search_rate, signals="L1CA", backend="cpu", threads=1
    )
    # Noise at the search's own rate needs no resampling or refinement, which also ask.
    samples, answers = noise(np.random.default_rng(11), 250_000), iter([False, True])
    with pytest.raises(Cancelled), cancel_when(lambda: next(answers)):
        acquirer.search(samples)


def test_nans_and_short_input_give_a_result_with_a_warning(caplog):
    generator = np.random.default_rng(9)
    samples = l1ca(generator, 4e6, 2400, 3, 58, 0.2e-3, 500) + noise(generator, 2400)
    samples[[5, 900]] = np.nan, np.inf
    assert list(found(Acquirer(signals="L1CA", backend="cpu").search(samples))) == ["G03"]
    assert "NaN" in caplog.text
    assert "less than a code period" in caplog.text


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(4000), "is zero"),
        (np.ones(4000), "the same value"),
        (np.full(4000, np.nan), "NaN"),
        (np.arange(10), "too few"),
        (np.ones((4000, 2)), "one row"),
    ],
)
def test_useless_samples_name_the_cause(samples, cause):
    with pytest.raises(InputError, match=cause):
        Acquirer(backend="cpu").search(samples)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"signals": "B1I", "center_freq": 1575.42e6}, "B1I.*does not fit"),
        ({"signals": "B1A"}, "choose from L1CA, B1I, .*B1C"),
        ({"input_type": "float"}, "need an IF"),
        ({"satellites": "G33"}, "1 to 32"),
        ({"satellites": "5"}, "written like"),
        ({"satellites": "G05", "signals": "L1CA,B1C"}, "none of the satellites sends B1C"),
        ({"pfa": 1}, "pfa"),
        ({"dwell_s": 2}, "dwell_s"),
        ({"doppler_step_hz": 1}, "10 or more"),
        ({"search_rate": 1e6}, "search_rate"),
        ({"dwell": 0.1}, "the nearest is 'dwell_s'"),
    ],
)
def test_bad_settings_name_the_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        Acquirer(**settings, backend="cpu")
