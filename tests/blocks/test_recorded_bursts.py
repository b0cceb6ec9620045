"""Bursts keep their times and their annotations, through gates, gaps and locks."""

from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, filter, gnsslab, gr
from gnuradio.gnsslab.io.playback import open_recording
from gnuradio.gnsslab.rdss.runner import decode_recording, record_schedule
from gnuradio.gnsslab.rdss.settings import ReceiverSettings, RecordingSettings

from support.commands import metadata
from support.flowgraphs import wait_for
from support.stores import stored
from support.streams import run_chain

BAND = {"samp_rate": 8e6, "backend": "cpu"}
NARROW = {"codes": "0", "subcarriers": "0", "frequency_max_hz": 50, "backend": "cpu"}
TIMES_S = [0.01, 0.0800001, 0.2]


@pytest.fixture(autouse=True)
def schedule(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"b{n},{time_s},0{n}\n" for n, time_s in enumerate(TIMES_S))
    Path("plan.csv").write_text(f"id,time_s,payload\n{rows}")


def sending(*chain, **settings):
    graph, source = gr.top_block(), gnsslab.rdss_source(**BAND, wait_for_sender=True, **settings)
    traffic = gnsslab.rdss_traffic(samp_rate=8e6, schedule="plan.csv")
    graph.msg_connect(traffic, "bursts", source, "bursts")
    graph.connect(source, *chain)
    return graph


def test_a_flowgraph_annotates_bursts_as_the_command_does():
    record_schedule(Path("plan.csv"), "command", RecordingSettings(**BAND))
    gnsslab.run_flowgraph(sending(gnsslab.recording_sink(path="graph"), latency_s=0.002))
    expected = metadata("command")["annotations"]
    assert metadata("graph")["annotations"] == expected and len(expected) == 3

    sink = gnsslab.recording_sink(path="half", samp_rate=4e6)
    gnsslab.run_flowgraph(sending(filter.fir_filter_ccf(2, [1.0]), sink))
    for key in ("core:sample_start", "core:sample_count"):
        halved = [note[key] for note in metadata("half")["annotations"]]
        assert halved == pytest.approx([note[key] / 2 for note in expected], abs=1)


def test_a_gated_stream_is_recorded_and_decoded_at_its_true_times(caplog):
    gnsslab.run_flowgraph(sending(gnsslab.recording_sink(path="gated"), gated=True, tx_time_s=5))
    assert not caplog.text
    found = metadata("gated")
    for capture, note, time_s in zip(found["captures"], found["annotations"], TIMES_S, strict=True):
        lead = note["core:sample_start"] - capture["core:sample_start"]
        assert capture["core:global_index"] + lead == int(time_s * 8e6)
        assert sum(capture["gnsslab:tx_time"]) + lead / 8e6 == pytest.approx(5 + time_s, abs=2e-7)

    player = gnsslab.recording_source(path="gated")
    from_block = [
        keys for keys, _ in run_chain(player, gnsslab.rdss_receiver(**NARROW), port="bursts")
    ]
    from_file = decode_recording(open_recording("gated"), ReceiverSettings(samp_rate=8e6, **NARROW))
    for bursts in (from_block, from_file):
        assert [burst["time_s"] for burst in bursts] == pytest.approx(TIMES_S, abs=5e-8)
        assert [burst["crc_ok"] for burst in bursts] == [True] * 3


def test_a_lock_leaves_burst_times_true():
    Path("plan.csv").write_text("time_s,payload\n0.15,01\n")
    throttle, receiver = blocks.throttle(8, 4e6), gnsslab.rdss_receiver(**NARROW)
    graph, store = sending(throttle, receiver, latency_s=0.01), blocks.message_debug()
    graph.msg_connect(receiver, "bursts", store, "store")
    graph.start()
    wait_for(lambda: throttle.nitems_read(0) > 0)
    graph.lock()
    graph.unlock()
    graph.wait()
    times_s = np.array([keys["time_s"] for keys, _ in stored(store)])
    assert times_s == pytest.approx([0.15], abs=5e-8)
