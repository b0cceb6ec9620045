"""Bursts through the reference receiver."""

import numpy as np
import pytest
from gnuradio import blocks, gnsslab, gr

from support.bursts import pdu, post
from support.stores import stored

EB_N0_TO_CN0_DB = 10 * np.log10(8000)


@pytest.mark.slow
def test_500_overlapping_bursts_all_come_back(backend, record_property):
    generator, sent = np.random.default_rng(1), []
    for lane in range(20):  # each holds one burst at a time, so at most 20 overlap
        time_s = generator.uniform(0, 0.01)
        for _ in range(25):
            payload = generator.bytes(int(generator.integers(1, 25)))
            keys = {
                "time_s": time_s,
                "code": lane + 20 * int(lane < 12 and generator.random() < 0.5),
                "subcarrier": int(generator.integers(-1, 2)),
                "frequency_offset_hz": generator.uniform(-2000, 2000),
                "phase_rad": generator.uniform(0, 7),
                "cn0_dbhz": 10 + EB_N0_TO_CN0_DB + generator.uniform(0, 3),
            }
            sent.append((payload, keys))
            time_s += generator.uniform(0.0335, 0.035)
    sent.sort(key=lambda burst: burst[1]["time_s"])

    graph, store = gr.top_block(), blocks.message_debug()
    source = gnsslab.rdss_source(wait_for_sender=True, backend=backend)
    receiver = gnsslab.rdss_receiver(frequency_max_hz=2000, backend=backend)
    graph.connect(source, receiver)
    graph.msg_connect(receiver, "bursts", store, "store")
    post(source, *(pdu(payload, **keys) for payload, keys in sent), {"end": True})
    gnsslab.run_flowgraph(graph)

    received = sorted(stored(store), key=lambda burst: burst[0]["time_s"])
    assert len(received) == 500
    worst_chips = 0
    for (payload, keys), (found, data) in zip(sent, received, strict=True):
        assert (bytes(data), found["crc_ok"]) == (payload, True)
        assert (found["code"], found["subcarrier"]) == (keys["code"], keys["subcarrier"])
        assert found["frequency_offset_hz"] == pytest.approx(keys["frequency_offset_hz"], abs=5)
        assert found["cn0_dbhz"] == pytest.approx(keys["cn0_dbhz"] - 0.7, abs=1.3)
        worst_chips = max(worst_chips, abs(found["time_s"] - keys["time_s"]) * 4.08e6)
    record_property("worst_chips", float(worst_chips))
    assert worst_chips < 0.1


def test_weak_bursts_are_decoded_within_2_db_of_theory(backend):
    # The code alone loses 4.5% of these frames at Eb/N0 2.5 dB.
    generator = np.random.default_rng(2)
    simulator = gnsslab.RdssSimulator(
        samp_rate=10e6, cn0_dbhz=4.5 + EB_N0_TO_CN0_DB, backend=backend
    )
    payloads = [generator.bytes(21) for _ in range(60)]
    for n, payload in enumerate(payloads):
        offset_hz = generator.uniform(-2000, 2000)
        simulator.add(payload, time_s=n * 0.0312345678, frequency_offset_hz=offset_hz)
    found = gnsslab.decode_rdss(
        simulator.render(19_000_000),
        samp_rate=10e6,
        codes=[0],
        frequency_max_hz=2000,
        backend=backend,
    )
    assert len({burst["payload"] for burst in found if burst["crc_ok"]} & set(payloads)) >= 58


FORMATS = {
    "short codes, no coding": """
        chip_rate_hz = 1.023e6
        symbol_rate_hz = 1000
        subcarrier_spacing_hz = 1e6
        sync = "1111100110101"
        length_bits = 5
        [codes]
        polynomials = [[3, 10], [2, 3, 6, 8, 9, 10]]
        count = 4
        [coding]
        polynomials = []
        [crc]
        bits = 16
        polynomial = 0x11021
        initial = 0xFFFF
    """,
    "four chips a symbol": """
        chip_rate_hz = 1e6
        symbol_rate_hz = 250e3
        subcarrier_spacing_hz = 1e6
        shortest_burst_s = 0.01
        codes.count = 4
    """,
    "rate 1/3, no CRC": """
        chip_rate_hz = 1e6
        symbol_rate_hz = 20e3
        subcarrier_spacing_hz = 0.7e6
        codes = {polynomials = [[5, 9], [3, 4, 6, 9]], count = 4, length = 500}
        coding = {constraint_length = 5, polynomials = [0o25, 0o33, 0o37]}
        crc = {bits = 0}
    """,
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_of_ones_own_comes_back(backend, tmp_path, name):
    (tmp_path / "mine.toml").write_text(FORMATS[name])
    settings = {"samp_rate": 4.1e6, "burst_format": tmp_path / "mine.toml", "backend": backend}
    simulator = gnsslab.RdssSimulator(**settings, cn0_dbhz=62 if "four" in name else 52)
    sent = [(0.01 + 0.0213 * n, n % 3 - 1, n, bytes([65 + n]) * (3 + n)) for n in range(4)]
    for time_s, subcarrier, code, payload in sent:
        simulator.add(
            payload, time_s=time_s, subcarrier=subcarrier, code=code, frequency_offset_hz=333
        )
    found = gnsslab.decode_rdss(simulator.render(700_000), **settings, frequency_max_hz=400)
    assert [(b["subcarrier"], b["code"], b["payload"]) for b in found] == [row[1:] for row in sent]
    assert [burst["time_s"] for burst in found] == pytest.approx([row[0] for row in sent], abs=1e-7)


@pytest.mark.parametrize("noise", [True, False])
def test_a_strong_burst_with_a_short_code_is_not_found_again_in_its_sidelobes(
    backend, tmp_path, noise
):
    (tmp_path / "mine.toml").write_text(FORMATS["short codes, no coding"])
    settings = {"samp_rate": 2e6, "burst_format": tmp_path / "mine.toml", "backend": backend}
    simulator = gnsslab.RdssSimulator(**settings, noise=noise)
    simulator.add(b"x", time_s=0.0111, code=1)
    search = {"codes": [0, 1], "frequency_max_hz": 5000}
    found = gnsslab.decode_rdss(simulator.render(120_000), **settings, **search)
    assert [(burst["code"], burst["payload"]) for burst in found] == [(1, b"x")]


def test_a_long_drifting_burst_and_a_broken_one_are_told_apart(backend):
    simulator = gnsslab.RdssSimulator(samp_rate=8e6, cn0_dbhz=48, backend=backend)
    payload = np.random.default_rng(3).bytes(991)
    simulator.add(payload, time_s=0.003, frequency_offset_hz=-200, frequency_drift_hz_s=400)
    simulator.add(payload, time_s=0.9, code=1)  # cut off by the end of the samples
    whole, cut = gnsslab.decode_rdss(
        simulator.render(8_100_000),
        samp_rate=8e6,
        codes="0,1",
        frequency_max_hz=250,
        backend=backend,
    )
    assert (whole["payload"], whole["crc_ok"], cut["crc_ok"]) == (payload, True, False)
    assert whole["cn0_dbhz"] == pytest.approx(48, abs=0.5)
