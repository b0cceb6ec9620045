"""The receiver on bursts from transmitters whose clocks are off, and on what is no burst."""

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.rdss.receiver import Receiver
from gnuradio.gnsslab.rdss.settings import ReceiverSettings

RATE = 6.3e6
PAYLOAD = np.random.default_rng(0).bytes(991)


@pytest.mark.parametrize(("ppm", "drift"), [(20, -1e4), (-20, -1e4)])
def test_default_settings_find_a_transmitter_whose_clock_is_off(backend, ppm, drift):
    """A sample clock that is off, and a mixer, stand in for it: not the source's own key."""
    simulator = gnsslab.RdssSimulator(samp_rate=RATE / (1 + ppm / 1e6), backend=backend)
    simulator.add(b"far off", time_s=0.002, cn0_dbhz=46, frequency_drift_hz_s=drift)
    samples = simulator.render(210_000)
    samples *= np.exp(2j * np.pi * 1615.68 * ppm / RATE * np.arange(len(samples)))
    (burst,) = gnsslab.decode_rdss(samples, samp_rate=RATE, codes=0, backend=backend)
    assert (burst["payload"], burst["crc_ok"]) == (b"far off", True)
    assert burst["time_s"] == pytest.approx(0.002 / (1 + ppm / 1e6), abs=0.1 / 4.08e6)
    assert burst["frequency_offset_hz"] == pytest.approx(1615.68 * ppm, abs=6)
    assert burst["frequency_drift_hz_s"] == pytest.approx(drift, abs=400)
    assert burst["chip_rate_error_ppm"] == pytest.approx(ppm, abs=1.5)


@pytest.mark.parametrize(("ppm", "drift"), [(20, 1e4), (-20, -1e4)])
def test_the_longest_burst_is_followed_to_its_end_and_loses_no_level(backend, ppm, drift):
    simulator = gnsslab.RdssSimulator(samp_rate=RATE, cn0_dbhz=44.5, backend=backend)
    # The offset cancels the clock's 32 kHz, so that a narrow search will do.
    keys = {"clock_error_ppm": ppm, "frequency_offset_hz": -1615.68 * ppm}
    simulator.add(PAYLOAD, time_s=0.001, frequency_drift_hz_s=drift, **keys)
    (burst,) = gnsslab.decode_rdss(
        simulator.render(6_330_000), samp_rate=RATE, codes=0, frequency_max_hz=0, backend=backend
    )
    assert (burst["payload"], burst["crc_ok"]) == (PAYLOAD, True)
    assert burst["cn0_dbhz"] == pytest.approx(44.5, abs=0.4)


@pytest.mark.parametrize(
    ("levels", "noise", "searched"),
    [
        ({0: 55}, True, None),
        ({1: 75}, True, None),
        ({-1: 55}, False, None),
        ({1: 65}, True, [-1, 0]),
        ({-1: 60, 1: 60}, True, None),
        ({-1: 55, 0: 55, 1: 55}, True, None),
    ],
)
def test_a_burst_is_reported_once_and_on_its_own_subcarrier(backend, levels, noise, searched):
    settings = {"samp_rate": 16e6, "backend": backend}
    simulator = gnsslab.RdssSimulator(**settings, noise=noise)
    for subcarrier, cn0_dbhz in levels.items():
        simulator.add(b"x", time_s=0.0031234, subcarrier=subcarrier, cn0_dbhz=cn0_dbhz)
    found = gnsslab.decode_rdss(
        simulator.render(550_000),
        **settings,
        codes=[0, 1],
        subcarriers=searched,
        frequency_max_hz=500,
    )
    expected = [(n, 0, True) for n in levels if n in (searched or levels)]
    assert sorted((b["subcarrier"], b["code"], b["crc_ok"]) for b in found) == expected


@pytest.mark.parametrize("kind", ["silence", "dc", "tone", "impulses"])
def test_what_is_no_burst_gives_none(backend, kind):
    n = np.arange(400_000)
    samples = {"silence": 0 * n, "dc": n**0, "tone": np.exp(0.3j * n), "impulses": n % 77_777 == 0}
    settings = {"samp_rate": RATE, "codes": 0, "frequency_max_hz": 2000, "backend": backend}
    assert gnsslab.decode_rdss(samples[kind].astype(complex), **settings) == []


@pytest.mark.parametrize(("scale", "piece"), [(1e-9, 9973), (3e4, 10**6)])
def test_neither_scale_nor_the_size_of_pieces_matters(scale, piece):
    simulator = gnsslab.RdssSimulator(samp_rate=RATE, backend="cpu")
    times = [0.0, 0.02, 0.0611, 0.13]
    for n, time_s in enumerate(times):
        simulator.add(PAYLOAD[: 1 + 60 * (n == 1)], time_s=time_s)
    samples = simulator.render(round(0.16 * RATE)) * np.float32(scale)
    receiver = Receiver(
        ReceiverSettings(samp_rate=RATE, codes=0, frequency_max_hz=0, backend="cpu")
    )
    found = [
        b for n in range(0, len(samples), piece) for b in receiver.feed(samples[n : n + piece])
    ]
    found += receiver.finish()
    assert [b["time_s"] for b in found if b["crc_ok"]] == pytest.approx(times, abs=1e-8)
