"""The receiving blocks find what a source sent, or a recording holds, with no setting at all."""

from pathlib import Path

import pytest
from gnuradio import analog, blocks, filter, gnsslab, gr

from support.stores import stored

# Two codes, and short enough that a search of everything is quick.
OWN_FORMAT = """
chip_rate_hz = 1.024e6
symbol_rate_hz = 32e3
subcarrier_spacing_hz = 1e6
shortest_burst_s = 0.01
[codes]
count = 2
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def directly(graph, source):
    return source


def through_a_gain(graph, source):
    graph.connect(source, gain := blocks.multiply_const_cc(0.5j))
    return gain


def through_a_filter_that_delays_the_tags(graph, source):
    low_pass = filter.fir_filter_ccf(1, [0, 0, 0.1, 0.8, 0.1, 0, 0])
    low_pass.declare_sample_delay(3)
    graph.connect(source, low_pass)
    return low_pass


def with_noise_added(graph, source):
    total = blocks.add_cc()
    graph.connect(analog.noise_source_c(analog.GR_GAUSSIAN, 0.01), (total, 0))
    graph.connect(source, (total, 1))
    return total


WAYS = [directly, through_a_gain, through_a_filter_that_delays_the_tags, with_noise_added]


def gnss(graph):
    """Off the carrier, so that a wrong centre would find nothing."""
    band = {"samp_rate": 5e6, "center_freq": 1561.2e6, "duration_s": 0.004}
    return gnsslab.b1_source(**band, satellites="C23,C25", mask_deg=-90, cn0_dbhz=48)


def bursts(graph):
    Path("own.toml").write_text(OWN_FORMAT)
    rows = (
        "time_s,code,subcarrier,frequency_offset_hz,payload\n0.001,1,-1,9000,0a\n0.002,0,1,0,0b\n"
    )
    Path("plan.csv").write_text(rows)
    band = {"samp_rate": 4e6, "burst_format": "own.toml"}
    source = gnsslab.rdss_source(**band, wait_for_sender=True, cn0_dbhz=60)
    graph.msg_connect(gnsslab.rdss_traffic(**band, schedule="plan.csv"), "bursts", source, "bursts")
    return source


def recorded(make_source, name="first"):
    def play(graph):
        recording = gr.top_block()
        recording.connect(make_source(recording), gnsslab.recording_sink(path=name))
        gnsslab.run_flowgraph(recording)
        return gnsslab.recording_source(path=name)

    return play


def received(make_source, way, sink, port):
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(way(graph, make_source(graph)), sink)
    graph.msg_connect(sink, port, store, "store")
    gnsslab.run_flowgraph(graph)
    return stored(store)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("source", [gnss, recorded(gnss)], ids=["source", "recording"])
def test_the_acquisition_sink_finds_the_satellites(source, way):
    rows = received(source, way, gnsslab.acquisition_sink(), "results")
    found = [(row["signal"], row["satellite"]) for row in rows if row["detected"]]
    assert found == [("B1I", "C23"), ("B1I", "C25")]


@pytest.mark.parametrize(
    ("source", "way"),
    [(source, way) for source in (bursts, recorded(bursts)) for way in WAYS]
    + [(recorded(recorded(bursts), "copy"), directly)],
)
def test_the_burst_receiver_finds_the_bursts_in_their_own_format(source, way):
    pdus = received(source, way, gnsslab.rdss_receiver(), "bursts")
    found = [(keys["code"], keys["subcarrier"], bytes(payload)) for keys, payload in pdus]
    assert found == [(1, -1, b"\x0a"), (0, 1, b"\x0b")]
