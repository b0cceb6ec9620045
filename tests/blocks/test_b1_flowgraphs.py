import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr

from support.commands import metadata, read_csv, succeed
from support.stores import stored

SMALL = {"samp_rate": 4e6, "signals": "B1I", "satellites": "C23,C59"}


def recorded(name):
    return [
        name.with_suffix(end).read_bytes() for end in (".sigmf-data", ".sigmf-meta", ".truth.csv")
    ]


def recording_graph(source, sink, *between):
    graph = gr.top_block()
    graph.connect(source, *between, sink)
    graph.msg_connect(source, "truth", sink, "truth")
    return graph


@pytest.mark.parametrize(("stream", "stored"), [("complex", "cf32"), ("sc16", "ci16")])
def test_a_flowgraph_writes_the_same_files_as_the_command(backend, tmp_path, stream, stored):
    settings = {"duration_s": 0.3000003, "offset_s": 2, "truth_rate_hz": 10, "backend": backend}
    source = gnsslab.b1_source(**SMALL, **settings, output_type=stream)
    sink = gnsslab.recording_sink(path=tmp_path / "graph", format=stored, input_type=stream)
    gnsslab.run_flowgraph(recording_graph(source, sink))
    succeed(
        *("simulate", "-o", tmp_path / "command", "--duration", 0.3000003, "--offset", 2),
        *("--rate", "4M", "--signals", "B1I", "--satellites", "C23,C59", "--truth-rate", 10),
        *("--format", stored, "--backend", backend),
    )
    assert recorded(tmp_path / "graph") == recorded(tmp_path / "command")
    assert read_csv(tmp_path / "graph.truth.csv")[-1]["sample"] == "1200000"


def test_the_stream_is_right_through_many_turns_of_the_buffer(backend, tmp_path):
    graph = gr.top_block()
    source = gnsslab.b1_source(satellites="C23", duration_s=0.2, backend=backend)
    graph.connect(source, gnsslab.recording_sink(path=tmp_path / "long"))
    gnsslab.run_flowgraph(graph)
    expected = gnsslab.B1Simulator(satellites="C23", backend=backend).render(0, 15_000_000)
    assert np.array_equal(np.fromfile(tmp_path / "long.sigmf-data", np.complex64), expected)


def test_a_restart_continues_the_signal_and_the_recording(backend, tmp_path):
    source = gnsslab.b1_source(**SMALL, truth_rate_hz=100, backend=backend)
    graph = recording_graph(source, gnsslab.recording_sink(path=tmp_path / "run"))
    data = tmp_path / "run.sigmf-data"
    sizes = [0]
    for _ in range(2):
        graph.start()
        deadline = time.monotonic() + 30
        while (
            not data.exists() or data.stat().st_size <= sizes[-1]
        ) and time.monotonic() < deadline:
            time.sleep(0.002)
        graph.stop()
        graph.wait()
        sizes.append(data.stat().st_size)

    samples = np.fromfile(data, np.complex64)
    simulator = gnsslab.B1Simulator(**SMALL, backend=backend)
    # GNU Radio drops what was still in its buffer at the stop; a second capture says how much.
    last = metadata(tmp_path / "run")["captures"][-1]
    first_run, lost = sizes[1] // 8, last.get("core:global_index", 0) - last["core:sample_start"]
    assert np.array_equal(samples[:first_run], simulator.render(0, first_run))
    assert np.array_equal(
        samples[first_run:], simulator.render(first_run + lost, len(samples) - first_run)
    )
    for row in read_csv(tmp_path / "run.truth.csv"):
        index = int(row["sample"])
        assert round(float(row["time_s"]) * 4e6) == index + lost * (index >= first_run)


def test_a_recording_is_not_replaced_while_it_is_played(tmp_path):
    succeed("simulate", "-o", tmp_path / "sky", "--duration", 0.001)
    before, graph = recorded(tmp_path / "sky"), gr.top_block()
    graph.connect(
        gnsslab.recording_source(path=tmp_path / "sky"),
        gnsslab.recording_sink(path=tmp_path / "sky"),
    )
    with pytest.raises(gnsslab.FlowgraphError, match="being played"):
        gnsslab.run_flowgraph(graph)
    assert recorded(tmp_path / "sky") == before


def test_truth_stops_where_a_shortened_recording_does(tmp_path):
    source = gnsslab.b1_source(**SMALL, truth_rate_hz=1000, backend="cpu")
    sink = gnsslab.recording_sink(path=tmp_path / "short", format="ci8")
    gnsslab.run_flowgraph(recording_graph(source, sink, blocks.head(8, 10_000)))
    assert {row["sample"] for row in read_csv(tmp_path / "short.truth.csv")} == {
        "0",
        "4000",
        "8000",
    }
    expected = gnsslab.B1Simulator(**SMALL, backend="cpu").render(0, 10_000, "ci8")
    stored = np.fromfile(tmp_path / "short.sigmf-data", np.int8).astype(int)
    assert np.abs(stored - expected.ravel()).mean() < 1e-3


def test_status_reports_clipping_and_the_end(caplog):
    graph, status = gr.top_block(), blocks.message_debug()
    source = gnsslab.b1_source(**SMALL, noise_dbfs=0, duration_s=0.01, backend="cpu")
    graph.connect(source, blocks.null_sink(8))
    graph.msg_connect(source, "status", status, "store")
    gnsslab.run_flowgraph(graph)
    messages = stored(status)
    assert [message["event"] for message in messages] == ["started", "clipping", "finished"]
    assert messages[-1]["sample"] == 40_000
    assert messages[-1]["clipped_samples"] == pytest.approx(0.295 * 40_000, rel=0.05)
    assert "beyond full scale" in caplog.text


def test_the_sink_records_any_stream_and_skips_stray_messages(tmp_path, caplog):
    graph = gr.top_block()
    sink = gnsslab.recording_sink(
        path=tmp_path / "any", format="ci16", samp_rate="1M", center_freq=0
    )
    graph.connect(blocks.vector_source_c([0.5 - 0.25j, 2, complex("nan")]), sink)
    for message in (pmt.intern("hello"), pmt.to_pmt({"signals": [{"sample": 0}]}), pmt.PMT_NIL):
        sink.to_basic_block()._post(pmt.intern("truth"), message)
    gnsslab.run_flowgraph(graph)
    assert list(np.fromfile(tmp_path / "any.sigmf-data", np.int16)) == [
        16384,
        -8192,
        32767,
        0,
        0,
        0,
    ]
    fields = metadata(tmp_path / "any")["global"]
    assert (fields["core:sample_rate"], fields["gnsslab:clipped_samples"]) == (1e6, 2)
    assert caplog.text.count("no truth epoch") == 3
    assert not (tmp_path / "any.truth.csv").exists()


def test_bad_settings_fail_in_the_constructor(tmp_path):
    with pytest.raises(gnsslab.InputError, match="complex, sc16"):
        gnsslab.b1_source(output_type="float")
    with pytest.raises(gnsslab.InputError, match="does not exist"):
        gnsslab.recording_sink(path=tmp_path / "nowhere" / "sky")
