"""The means of running in real time. Whether a machine does so is for `gnsslab bench chain`."""

import gc
import sys
import time

import numpy as np
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.bench.paced_sink import Fifo
from gnuradio.gnsslab.blocks.runtime import real_time

from support.stores import stored

SMALL = {"samp_rate": 4e6, "signals": "B1I", "satellites": "C23", "backend": "cpu"}


def test_the_fifo_counts_a_late_buffer_and_takes_only_what_fits():
    fifo = Fifo(1000, 0.05)
    assert fifo.offer(80, now=1.0) == 50
    assert fifo.offer(80, now=1.0405) == 40
    assert (fifo.underruns, fifo.lowest_s) == (0, pytest.approx(0.0095))
    assert fifo.offer(80, now=1.1) == 50
    assert (fifo.underruns, fifo.plays_at(90)) == (1, pytest.approx(1.1))


def test_the_margin_is_signal_time_over_busy_time_and_runs_out_when_it_stays_low():
    now = 0.0
    margin, reports = real_time.Margin(1000, lambda: now), []
    for samples, busy_s in [(1000, 0.25), (500, 1), (1000, 0.5), *[(800, 1)] * 3]:
        now += 1
        reports.append((margin.add(samples, began=now - busy_s), margin.has_run_out))
    assert reports == [(4, False), (0.5, False), (2, False), *[(0.8, False)] * 2, (0.8, True)]


def test_blocks_report_their_margin_and_warn_when_it_has_gone(monkeypatch, caplog):
    monkeypatch.setattr(real_time, "_REPORT_S", 0)
    # No machine keeps up with this: a call's overhead alone is longer than its samples.
    source = gnsslab.b1_source(**SMALL | {"samp_rate": 1e9}, duration_s=1e-4)
    predistorter, graph = gnsslab.aph_dpd(backend="cpu"), gr.top_block()
    source.set_max_noutput_items(1000)
    predistorter.set_max_noutput_items(1000)
    graph.connect(source, predistorter, blocks.null_sink(8))
    stores = [blocks.message_debug(), blocks.message_debug()]
    for block, store in zip((source, predistorter), stores, strict=True):
        graph.msg_connect(block, "status", store, "store")
    gnsslab.run_flowgraph(graph)
    for name, store in zip(("b1_source", "aph_dpd"), stores, strict=True):
        heard = stored(store, margins=True)
        assert 0 < max(one["real_time_factor"] for one in heard if one["event"] == "margin") < 1
        assert caplog.text.count(f"{name} runs at") == 1


class Stalled(gr.sync_block):
    """Takes nothing, and ends the run once the blocks before it have stopped moving."""

    def __init__(self, source):
        super().__init__("stalled", [np.complex64], None)
        self.source, self.counts = source, []

    def work(self, inputs, outputs):
        self.counts.append(self.source.nitems_written(0))
        self.frozen, self.switch_s = gc.get_freeze_count(), sys.getswitchinterval()
        time.sleep(0.02)
        return -1 if self.counts[-15:] == [self.counts[-1]] * 15 else 0


@pytest.mark.parametrize("latency_s", [0.01, 0.2])
def test_latency_bounds_what_each_block_holds(latency_s):
    source = gnsslab.b1_source(**SMALL, latency_s=latency_s)
    predistorter = gnsslab.aph_dpd(samp_rate=4e6, latency_s=latency_s, backend="cpu")
    graph, sink, switch_s = gr.top_block(), Stalled(source), sys.getswitchinterval()
    graph.connect(source, predistorter, sink)
    gnsslab.run_flowgraph(graph)
    assert 0 < sink.counts[-1] / 4e6 <= 2 * latency_s
    assert sink.frozen > 1000 > gc.get_freeze_count()  # Python 3.12 keeps a few frozen
    assert sink.switch_s < switch_s == sys.getswitchinterval()
