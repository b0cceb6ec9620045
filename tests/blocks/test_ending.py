"""A finite flowgraph ends, with all its work done. A stopped one drops what is under way."""

import threading

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.acquisition.engine import Engine
from gnuradio.gnsslab.blocks.runtime.topology import Topology
from gnuradio.gnsslab.core.cancellation import check_cancelled

from support.flowgraphs import CPU, ONE_SATELLITE, Idling, ending_by_itself, hidden_copy, wait_for
from support.measure import error_db
from support.predistortion import evaluate, noise, random_model
from support.stores import stored

LEADING = random_model(taps=7, lead=3)
COMMAND = pmt.to_pmt({"cn0_dbhz": 50.0})


@pytest.fixture(params=["run_flowgraph", "bare run"])
def run_to_end(request):
    def run(graph):
        with ending_by_itself(graph):
            graph.run() if request.param == "bare run" else gnsslab.run_flowgraph(graph)

    return run


class Controller(gr.basic_block):
    def __init__(self):
        super().__init__("controller", None, None)
        self.message_port_register_out(pmt.intern("strobe"))


@pytest.mark.parametrize("sender", [lambda: blocks.message_strobe(COMMAND, 10), Controller])
def test_a_sender_does_not_keep_a_finite_flowgraph_alive(run_to_end, sender):
    graph, sender, results = gr.top_block(), sender(), blocks.message_debug()
    source = gnsslab.b1_source(**ONE_SATELLITE, duration_s=0.01)
    search = gnsslab.acquisition_sink(**ONE_SATELLITE, dwell_s=0.002, interval_s=0, live=False)
    graph.connect(source, search)
    graph.msg_connect(sender, "strobe", source, "control")
    graph.msg_connect(sender, "strobe", results, "store")
    graph.msg_connect(search, "results", results, "store")
    run_to_end(graph)
    assert sum("satellite" in message for message in stored(results)) == 5


@pytest.mark.parametrize("between", [0, 2])
def test_a_gated_source_ends_when_head_is_full(run_to_end, between):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    source = gnsslab.rdss_source(samp_rate=8e6, gated=True, **CPU)
    burst = pmt.cons(pmt.make_dict(), pmt.init_u8vector(3, [1, 2, 3]))
    source.to_basic_block()._post(pmt.intern("bursts"), burst)
    chain = [source, *[blocks.copy(8) for _ in range(between)], blocks.head(8, 20_000), sink]
    for link in range(len(chain) - 1):
        graph.connect(*chain[link : link + 2])
    run_to_end(graph)
    assert len(sink.data()) == 20_000


def test_another_modules_idle_source_ends_with_its_last_reader(run_to_end):
    graph, x, sink = gr.top_block(), noise(200), blocks.vector_sink_c()
    source = Idling(x)
    graph.connect(source, blocks.copy(8), blocks.head(8, 150), gnsslab.aph_dpd(**CPU), sink)
    run_to_end(graph)
    assert np.array_equal(sink.data(), x[:150])


class Ended:
    alias, detail, done = (lambda _: "short"), (lambda self: self), (lambda _: True)


def test_a_source_goes_on_while_it_has_a_reader():
    streams = "a:0->short:0\nshort:0->sink:0\nb:0->copy:0\ncopy:0->short:1\nb:0->file:0\n"
    assert Topology(streams, "", [Ended()]).unread_sources() == {"a"}


def test_a_sender_goes_on_while_it_serves_a_stream_that_has_not_ended():
    streams = "short:0->sink:0\nlong:0->radio:0\n"
    messages = "a:out->short:in\nb:out->short:in\nb:out->radio:in\nc:out->store:in\n"
    assert Topology(streams, messages, [Ended()]).spent_senders(set()) == {"a"}


def test_lead_taps_wait_for_the_input_however_long_it_pauses(caplog):
    class Pausing(gr.sync_block):
        def __init__(self, samples):
            super().__init__("pausing", None, [np.complex64])
            self.pieces, self.idle_calls = np.split(samples, 2), 0

        def work(self, inputs, outputs):
            if len(self.pieces) == 1 and self.idle_calls < 3:  # a quarter of a second each
                self.idle_calls += 1
                return 0
            if not self.pieces:
                return -1
            outputs[0][:100] = self.pieces.pop(0)
            return 100

    x, graph, sink = noise(200), gr.top_block(), blocks.vector_sink_c()
    source = Pausing(x)
    graph.connect(source, gnsslab.aph_dpd(coefficients=LEADING, **CPU), sink)
    gnsslab.run_flowgraph(graph)
    assert error_db(np.array(sink.data()), evaluate(LEADING, x)) < -120
    assert caplog.text == ""


def test_the_last_samples_come_out_behind_a_block_that_hides_its_parts():
    x, graph, sink, hidden = noise(200), gr.top_block(), blocks.vector_sink_c(), hidden_copy()
    chain = blocks.vector_source_c(x), hidden, gnsslab.aph_dpd(coefficients=LEADING, **CPU), sink
    for change in (graph.connect, graph.disconnect, graph.connect):
        change(*chain)
    gnsslab.run_flowgraph(graph)
    assert error_db(np.array(sink.data()), evaluate(LEADING, x)) < -120


def test_stopping_cancels_a_search_and_the_flowgraph_can_run_again(monkeypatch):
    searching, graph, results = threading.Event(), gr.top_block(), blocks.message_debug()

    def endless_search(*_):
        searching.set()
        wait_for(check_cancelled)

    source = blocks.vector_source_c(gnsslab.B1Simulator(**ONE_SATELLITE).render(0, 8000))
    search = gnsslab.acquisition_sink(**ONE_SATELLITE, dwell_s=0.002, interval_s=0, live=False)
    graph.connect(source, search)
    graph.msg_connect(search, "results", results, "store")
    with monkeypatch.context() as patch, ending_by_itself(graph):
        patch.setattr(Engine, "search", endless_search)
        graph.start()
        wait_for(searching.is_set)
        graph.stop()
        graph.wait()
    assert stored(results) == []
    source.rewind()
    gnsslab.run_flowgraph(graph)
    assert [result["sample"] for result in stored(results)] == [8000]
