"""The live trainer behind a radio whose feedback is late, overflows, or stops."""

import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.dpd.coefficients import load_coefficients

from support.feedback_bench import Receiver, amplify, carrier, true_aclr
from support.flowgraphs import CPU, Idling, ending_by_itself, wait_for
from support.stores import stored

RATE = 1e6
X = carrier(8192)


def tag(offset, key, value):
    if key.endswith("_time"):
        value = pmt.make_tuple(pmt.from_uint64(int(value)), pmt.from_double(value % 1))
    value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
    return gr.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F))


class Radio(gr.basic_block):
    """Amplifies, and returns that `delay` later. What is put in `lose` or `insert` acts once."""

    def __init__(self, delay, is_tagged=True, start_s=0):
        gr.basic_block.__init__(self, "radio", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.is_tagged, self.start_s, self.lose, self.insert = is_tagged, start_s, 0, 0
        self._past, self.on_air, self._time = np.zeros(3), np.zeros(delay, complex), 0
        self._random = np.random.default_rng(0)

    def general_work(self, inputs, outputs):
        time.sleep(0 if self._time else self.start_s)
        sent = np.concatenate([self._past, inputs[0][: len(outputs[0])]])
        count, self._past = len(sent) - 3, sent[-3:]
        pause, self.insert = np.zeros(self.insert), 0
        on_air = np.concatenate([self.on_air, pause, amplify(sent)[3:]])
        received, self.on_air = on_air[:count], on_air[count:]
        lost = min(self.lose, count - 1)
        self.lose -= lost
        if self.is_tagged and (lost or not self._time):
            time_s = 5 + (self._time + lost) / RATE
            self.add_item_tag(0, tag(self.nitems_written(0), "rx_time", time_s))
            self.add_item_tag(0, tag(self.nitems_written(0), "rx_rate", RATE))
        noise = 2e-4 * self._random.normal(size=2 * count).view(complex)
        outputs[0][: count - lost] = (received + noise)[lost:]
        self._time += count
        self.consume_each(count)
        return count - lost


class Loop:
    def __init__(self, folder, radio, tags=(), samples=X, repeat=True, **settings):
        self.graph, self.path, self.radio = gr.top_block(), folder / "dpd.json", radio
        source = blocks.vector_source_c(samples, repeat, 1, [tag(0, "rx_rate", RATE), *tags])
        self.throttle, self.status = blocks.throttle(8, RATE / 2, True), blocks.message_debug()
        self.predistorter = gnsslab.aph_dpd(**CPU)
        trainer = gnsslab.dpd_trainer(capture_samples=8192, path=self.path, **CPU, **settings)
        self.graph.connect(source, self.throttle, self.predistorter, radio, (trainer, 2))
        self.graph.connect(self.throttle, (trainer, 0))
        self.graph.connect(self.predistorter, (trainer, 1))
        self.graph.msg_connect(trainer, "coefficients", self.predistorter, "coefficients")
        self.graph.msg_connect(trainer, "status", self.status, "store")

    def __enter__(self):
        self.graph.start()
        return self

    def __exit__(self, *_):
        self.graph.stop()
        self.graph.wait()

    def results(self, count):
        def trained():
            return [message for message in stored(self.status) if message["event"] != "refused"]

        wait_for(lambda: len(trained()) >= count)
        return trained()

    def assert_linear(self, last):
        assert last["event"] == "finished" and not last["reason"]
        assert last["aclr_db"] < -60
        assert true_aclr(load_coefficients(self.path), X) < -66


def test_a_repeating_waveform_is_aligned_to_its_own_period_through_an_overflow(tmp_path):
    with Loop(tmp_path, Radio(400_000), iterations=2) as loop:
        loop.results(1)
        loop.radio.lose = 20_000
        results = loop.results(3)
    assert [one["delay_samples"] for one in results] == pytest.approx([400_000] * 3, abs=0.1)
    loop.assert_linear(results[-1])
    assert load_coefficients(loop.path).samp_rate == RATE


@pytest.mark.parametrize("mishap", [pytest.param("lose", marks=pytest.mark.slow), "insert"])
def test_a_delay_that_changes_without_a_tag_is_found_again(tmp_path, mishap):
    with Loop(tmp_path, Radio(50_000, is_tagged=False), iterations=2) as loop:
        loop.results(1)
        setattr(loop.radio, mishap, 30_001 if mishap == "lose" else 300_001)
        results = loop.results(3)
    assert [one["event"] for one in results[:2]] == ["accepted"] * 2
    loop.assert_linear(results[-1])


@pytest.mark.parametrize("start_s", [0, 0.5], ids=["at once", "after the capture"])
def test_time_tags_say_which_burst_is_the_feedback(tmp_path, start_s):
    # A decoy that the receiver hears first would otherwise be taken for it.
    radio, burst = (
        Radio(100_000, start_s=start_s),
        np.concatenate([np.tile(X, 2), np.zeros(150_000)]),
    )
    radio.on_air[: 2 * len(X)] = np.tile(X, 2)
    tags = [tag(0, "tx_sob", True), tag(0, "tx_time", 5.1)]
    loop = Loop(tmp_path, radio, tags, burst, repeat=False)
    with ending_by_itself(loop.graph):
        gnsslab.run_flowgraph(loop.graph)
    assert load_coefficients(loop.path).progress.iteration == 1
    assert true_aclr(load_coefficients(loop.path), X) < -60


@pytest.mark.parametrize("feedback", ["pauses", "ends"])
def test_feedback_that_stops_does_not_hold_the_transmitter_up(feedback, caplog):
    graph, source = gr.top_block(), blocks.vector_source_c(X, True)
    trainer, sent = gnsslab.dpd_trainer(samp_rate=RATE, **CPU), blocks.null_sink(8)
    receiver = blocks.vector_source_c(X[:100], feedback == "pauses")
    if feedback == "pauses":
        graph.connect(receiver, blocks.throttle(8, 1e3), receiver := blocks.keep_one_in_n(8, 10**9))
    graph.connect(receiver, (trainer, 2))
    for port in ((trainer, 0), (trainer, 1), sent):
        graph.connect(source, port)
    graph.start()
    try:
        wait_for(lambda: sent.nitems_read(0) > 20_000_000)
    finally:
        graph.stop()
        graph.wait()
    assert caplog.text.count("gets no feedback") == 1


def test_a_receiver_has_room_for_long_calls_beside_a_predistorter():
    graph, source, receiver = gr.top_block(), blocks.vector_source_c(X), Idling(X)
    predistorter, trainer = gnsslab.aph_dpd(**CPU), gnsslab.dpd_trainer(samp_rate=RATE, **CPU)
    receiver.work = lambda _, outputs: offered.append(len(outputs[0])) or -1
    offered = []
    graph.connect(source, predistorter)
    for port, block in enumerate((source, predistorter, receiver)):
        graph.connect(block, (trainer, port))
    gnsslab.run_flowgraph(graph)
    assert offered[0] >= 1 << 17


def test_without_a_rate_the_trainer_asks_for_it():
    graph, trainer = gr.top_block(), gnsslab.dpd_trainer(**CPU)
    for port in range(3):
        graph.connect(blocks.vector_source_c(X), (trainer, port))
    with pytest.raises(gnsslab.FlowgraphError, match="give samp_rate"):
        gnsslab.run_flowgraph(graph)


def test_tags_give_the_feedbacks_rate_and_a_gap_ends_a_capture(tmp_path):
    graph, first, second = gr.top_block(), carrier(8192), carrier(8192, seed=1)
    tags = [tag(0, "rx_rate", 61.44e6), tag(0, "rx_time", 1.0), tag(len(first), "rx_time", 2.0)]
    sent = blocks.vector_source_c(np.concatenate([first, second]), False, 1, tags)
    receiver = Receiver(silence_s=0.002, ratio=1.5, ppm=30, offset_hz=2e5, image=0.03)
    samples = np.pad(receiver(amplify(np.tile(first, 2)))[:-12_000], (0, 1000))
    received = blocks.vector_source_c(samples, False, 1, [tag(0, "rx_rate", 1.5 * 61.44e6)])
    trainer = gnsslab.dpd_trainer(capture_samples=12_000, path=tmp_path / "dpd.json", **CPU)
    for port, block in enumerate((sent, sent, received)):
        graph.connect(block, (trainer, port))
    with ending_by_itself(graph):
        gnsslab.run_flowgraph(graph)
    assert true_aclr(load_coefficients(tmp_path / "dpd.json"), first) < -63
