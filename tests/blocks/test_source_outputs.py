"""The source's port for each output."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr

from support.bands import TWO_BANDS
from support.commands import read_csv

RUN = TWO_BANDS | {"duration_s": 0.06, "truth_rate_hz": 40}


def test_each_port_is_recorded_as_simulate_records_it(backend, tmp_path):
    source, graph = gnsslab.b1_source(**RUN | {"backend": backend}, latency_s=0.01), gr.top_block()
    heard = blocks.message_debug()
    for port, name in enumerate(source.outputs):
        graph.connect((source, port), gnsslab.recording_sink(path=tmp_path / name))
    graph.msg_connect(source, "truth", heard, "store")
    source.command(mute=True, satellites="GPS", outputs="low", time_s=0.03)
    gnsslab.run_flowgraph(graph)

    for name in ("high", "low"):
        stored = tmp_path / f"{name}.sigmf-meta"
        made = gnsslab.simulate(scenario=stored, output=tmp_path / "again", backend=backend)
        assert made["path"].read_bytes() == (tmp_path / f"{name}.sigmf-data").read_bytes()
        rows = read_csv(tmp_path / f"{name}.truth.csv")
        assert rows == read_csv(tmp_path / f"again.{name}.truth.csv")
        assert len(rows) == {"high": 12, "low": 10}[name]
    epoch = pmt.to_python(heard.get_message(0))
    assert [row["output"] for row in epoch["signals"]] == ["high"] * 4 + ["low"] * 4
    assert np.allclose(epoch["position"], (30, 114, 50), atol=1e-6)


def test_a_flowgraph_that_expects_another_number_of_ports_is_refused():
    with pytest.raises(gnsslab.InputError, match=r"output_count is 1, .* 2 \(high, low\)"):
        gnsslab.b1_source(**RUN, output_count=1)
    assert gnsslab.b1_source(**RUN, output_count=1, only_outputs="low").outputs == ["low"]
