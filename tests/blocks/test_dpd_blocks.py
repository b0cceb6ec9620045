"""The three blocks in running flowgraphs."""

import json
import threading
import time
from contextlib import contextmanager

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.dpd.coefficients import load_coefficients
from gnuradio.gnsslab.dpd.training import Trainer

from support.measure import error_db
from support.predistortion import (
    RATE,
    evaluate,
    feedback,
    lte,
    noise,
    random_model,
    score,
    transmit,
)
from support.stores import stored

CAUSAL, LEADING = random_model(), random_model(taps=7, lead=3, lags=(-1,), seed=2)


def tag(offset, key, value=pmt.PMT_T):
    return gr.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F))


def through(block, samples, tags=()):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(blocks.vector_source_c(samples, False, 1, tags), block, sink)
    gnsslab.run_flowgraph(graph)
    return np.array(sink.data()), sorted((t.offset, str(t.key)) for t in sink.tags())


def post(block, message):
    block.to_basic_block()._post(pmt.intern("coefficients"), message)


@contextmanager
def running(graph):
    graph.start()
    try:
        yield
    finally:
        graph.stop()
        graph.wait()


def wait_for(condition, explain=str):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.005)


def test_without_coefficients_samples_and_tags_pass(backend):
    x = noise(10_003)
    out, tags = through(gnsslab.aph_dpd(backend=backend), x, [tag(0, "a"), tag(10_002, "b")])
    assert np.array_equal(out, x)
    assert tags == [(0, "a"), (10_002, "b")]


@pytest.mark.parametrize("model", [CAUSAL, LEADING], ids=["causal", "leading"])
@pytest.mark.parametrize("call", [1, 61, 4096])
def test_the_whole_stream_comes_out_at_any_call_size(backend, model, call):
    x, block = noise(5 * call + 200), gnsslab.aph_dpd(coefficients=model, backend=backend)
    block.set_max_noutput_items(call)
    out, tags = through(block, x, [tag(len(x) - 1, "last")])
    assert error_db(out, evaluate(model, x)) < -120
    assert tags == [(len(x) - 1, "last")]
    assert block.latency_samples == (0 if model is CAUSAL else 4)


def test_a_chain_is_right_through_many_turns_of_its_buffers(backend, tmp_path):
    settings, model = {"satellites": "C23", "backend": backend}, LEADING | {"limit": 0.3}
    predistorter = gnsslab.aph_dpd(coefficients=model, backend=backend)
    graph = gr.top_block()
    source = gnsslab.b1_source(duration_s=0.15, **settings)
    graph.connect(source, predistorter, gnsslab.recording_sink(path=tmp_path / "out"))
    gnsslab.run_flowgraph(graph)
    on_arrays = gnsslab.Predistorter(model, backend=backend)
    expected = on_arrays.process(gnsslab.B1Simulator(**settings).render(0, 11_250_000))
    assert np.array_equal(np.fromfile(tmp_path / "out.sigmf-data", np.complex64), expected)
    assert predistorter.limited_samples == on_arrays.limited_samples > 0


@pytest.mark.parametrize("call", [50, 4096])
@pytest.mark.parametrize("keys", [("tx_sob",), ("tx_sob", "tx_eob")])
def test_each_burst_stands_alone(backend, keys, call):
    edges = [0, 100, 101, 103, 1000, 3000]
    x, block = noise(edges[-1]), gnsslab.aph_dpd(coefficients=LEADING, backend=backend)
    block.set_max_noutput_items(call)
    places = [(n, "tx_sob") for n in edges[:-1]] + [(n - 1, "tx_eob") for n in edges[1:]]
    places = sorted(place for place in places if place[1] in keys)
    out, tags = through(block, x, [tag(*place) for place in places])
    expected = np.concatenate([evaluate(LEADING, burst) for burst in np.split(x, edges[1:-1])])
    assert np.abs(out - expected).max() < 1e-5
    assert tags == places


def test_new_coefficients_begin_whole_at_the_chosen_sample(backend, tmp_path):
    (tmp_path / "dpd.json").write_text(json.dumps(CAUSAL))
    x, block = noise(9000), gnsslab.aph_dpd(backend=backend)
    post(block, pmt.to_pmt({"coefficients": str(tmp_path / "dpd.json"), "sample": 5001}))
    post(block, pmt.to_pmt({"coefficients": LEADING, "sample": 1234}))
    block.set_coefficients(None, sample=5002)
    out, tags = through(block, x)
    parts = x[:1234], evaluate(LEADING, x)[1234:5001], evaluate(CAUSAL, x)[5001:5002], x[5002:]
    assert np.abs(out - np.concatenate(parts)).max() < 1e-5
    assert tags == [(n, "dpd_coefficients") for n in (1234, 5001, 5002)]


def test_a_running_block_takes_good_coefficients_and_refuses_bad(backend, caplog):
    x, graph, sink = noise(1000), gr.top_block(), blocks.vector_sink_c()
    block = gnsslab.aph_dpd(coefficients=CAUSAL, backend=backend)
    graph.connect(blocks.vector_source_c(x, True), blocks.throttle(8, 2e5), block, sink)
    infinite = LEADING | {"constant": [float("inf"), 0.0]}
    bad = [infinite, "missing.json", 7, {"coefficients": LEADING, "sample": -1}, {"sample": 1}]
    with running(graph):
        for message in (*map(pmt.to_pmt, bad), pmt.PMT_NIL, pmt.make_s8vector(3, 0)):
            post(block, message)
        with pytest.raises(gnsslab.InputError, match="constant"):
            block.set_coefficients(infinite)
        wait_for(lambda: caplog.text.count("keeps its coefficients") == 7 and sink.data())
        post(block, pmt.to_pmt(LEADING))
        wait_for(lambda: sink.tags() and len(sink.data()) > sink.tags()[0].offset + 1000)
    (change,), out = sink.tags(), np.array(sink.data())
    stream = np.resize(x, len(out) + 10)
    old, new = evaluate(CAUSAL, stream)[: change.offset], evaluate(LEADING, stream)[change.offset :]
    assert np.abs(out - np.concatenate([old, new])[: len(out)])[:-4].max() < 1e-5
    assert pmt.to_python(change.value) == {"latency_samples": 4}


def test_a_restart_keeps_the_sample_count(backend):
    x, graph, sink = noise(3000), gr.top_block(), blocks.vector_sink_c()
    source, block = blocks.vector_source_c(x), gnsslab.aph_dpd(backend=backend)
    block.set_coefficients(CAUSAL, sample=4000)
    graph.connect(source, block, sink)
    for _ in range(2):
        source.rewind()
        gnsslab.run_flowgraph(graph)
    expected = np.concatenate([x, x[:1000], evaluate(CAUSAL, x)[1000:]])
    assert error_db(np.array(sink.data()), expected) < -120


@pytest.mark.parametrize("memory", [False, True])
def test_the_amplifier_model_is_the_papers(backend, memory):
    x, block = noise(20_000), gnsslab.pa_model(memory=memory, backend=backend)
    block.set_max_noutput_items(999)
    assert error_db(through(block, x)[0][3:], transmit(x.astype(complex), memory)[3:]) < -120


def test_a_fitted_amplifier_follows_the_one_captured(backend, tmp_path):
    sent, x = lte()[:20_000], lte(seed=1)[:20_000] * 0.95
    np.save(tmp_path / "sent.npy", sent)
    np.save(tmp_path / "received.npy", feedback(transmit(sent), delay=7.7, gain=0.1j))
    files = {"sent": tmp_path / "sent.npy", "received": tmp_path / "received.npy"}
    out, _ = through(gnsslab.pa_model(**files, backend=backend), x)
    gain = np.vdot(sent, transmit(sent)) / np.vdot(sent, sent)
    assert error_db(out[50:-50], transmit(x)[50:-50] / gain) < -48


def live_loop(backend, source, received=None, **settings):
    """Return a closed loop with late, turning and noisy feedback, and its status messages."""
    graph, status = gr.top_block(), blocks.message_debug()
    predistorter, amplifier = gnsslab.aph_dpd(backend=backend), gnsslab.pa_model(backend=backend)
    trainer = gnsslab.dpd_trainer(samp_rate=RATE, backend=backend, **settings)
    throttle, noisy = blocks.throttle(8, 2e6), blocks.add_cc()
    graph.connect(source, throttle, predistorter, amplifier, noisy)
    hiss = blocks.vector_source_c(noise(200_003, 0.22 * 10**-2.5), True)
    late, turning = blocks.delay(8, 137), blocks.rotator_cc(2 * np.pi * 200 / RATE)
    for block in (hiss, noisy, late):  # or on a busy machine the feedback falls far behind
        block.set_min_output_buffer(1 << 18)
    graph.connect(hiss, (noisy, 1))
    graph.connect(noisy, late, turning, *received or [], (trainer, 2))
    graph.connect(throttle, (trainer, 0))
    graph.connect(predistorter, (trainer, 1))
    graph.msg_connect(trainer, "coefficients", predistorter, "coefficients")
    graph.msg_connect(trainer, "status", status, "store")

    def messages():
        return stored(status)

    return graph, messages


def test_the_live_loop_converges_in_three_iterations(backend, tmp_path, record_property):
    source = blocks.vector_source_c(lte(), True)
    graph, messages = live_loop(backend, source, path=tmp_path / "dpd.json")
    with running(graph):
        wait_for(lambda: len(messages()) >= 4, messages)
    events = [(message["event"], message["iteration"]) for message in messages()]
    assert events == [("accepted", 1), ("accepted", 2), ("accepted", 3), ("finished", 3)]
    assert messages()[-1]["nmse_db"] < -49  # the feedback's noise is at -50
    assert messages()[-1]["delay_samples"] == pytest.approx(137, abs=0.0005)
    figures = score(load_coefficients(tmp_path / "dpd.json"), lte(seed=1))
    record_property("figures", str(figures))
    assert figures.spurious <= -70
    assert figures.nmse <= -62
    assert max(figures.image, figures.lo) <= -80


def test_samples_keep_flowing_while_training_takes_its_time(monkeypatch):
    began, release, iterate = threading.Event(), threading.Event(), Trainer.iterate

    def slow(*arguments, **options):
        began.set()
        release.wait(60)
        return iterate(*arguments, **options)

    monkeypatch.setattr(Trainer, "iterate", slow)
    graph, source = gr.top_block(), blocks.vector_source_c(lte(), True)
    trainer = gnsslab.dpd_trainer(samp_rate=RATE, backend="cpu")
    for port in range(3):
        graph.connect(source, (trainer, port))
    with running(graph):
        wait_for(lambda: began.is_set() and source.nitems_written(0) > 20_000_000)
        release.set()


@pytest.mark.parametrize("ending", ["stop", "end of stream"])
def test_a_live_trainer_reports_bad_feedback_tries_again_and_lets_the_graph_end(
    tmp_path, caplog, ending
):
    source = blocks.vector_source_c(lte(), True)
    settings = {"capture_samples": 10_000, "path": tmp_path / "dpd.json"}
    graph, messages = live_loop("cpu", source, [blocks.conjugate_cc()], **settings)
    with running(graph):
        wait_for(lambda: len(messages()) > 1, messages)
        if ending == "end of stream":
            source.set_repeat(False)
            graph.wait()
    assert {(m["event"], "mirrored" in m["reason"]) for m in messages()} == {("refused", True)}
    assert caplog.text.count("mirrored") == 1
    assert not (tmp_path / "dpd.json").exists()
