"""The source and the traffic block in real flowgraphs."""

import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.rdss import engine
from gnuradio.pdu import tagged_stream_to_pdu

from support.bursts import Bench, pdu, post
from support.stores import stored, stored_pmts

SLOW = {"samp_rate": 8e6, "noise": False}
END = {"end": True}


def expected(backend, count, *requests):
    simulator = gnsslab.RdssSimulator(**SLOW, backend=backend)
    for payload, keys in requests:
        simulator.add(payload, **keys)
    return simulator.render(count)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_a_lone_message_yields_its_whole_burst_while_the_graph_runs_on(backend):
    bench = Bench(**SLOW, gated=True, backend=backend)
    bench.graph.start()
    post(bench.source, pdu(b"hello", id="first"))
    wait_until(lambda: bench.sink.nitems_read(0) == 240_024)
    bench.graph.stop()
    bench.graph.wait()
    ((time_s, samples),) = bench.transmissions()
    assert time_s is None
    assert np.array_equal(samples, expected(backend, 240_024, (b"hello", {"sample": 12})))
    assert bench.answers == [
        {
            "event": "sent",
            "id": "first",
            "time_s": 1.5e-6,
            "sample": 12,
            "duration_s": pytest.approx(0.03),
        }
    ]


def test_gated_output_merges_overlaps_and_times_each_transmission(backend):
    requests = [
        (bytes(40), {"time_s": t, "code": n}) for n, t in enumerate((0.5, 0.01, 0.04, 0.07003))
    ]
    bench = Bench(**SLOW, gated=True, wait_for_sender=True, tx_time_s=1_700_000.6, backend=backend)
    bench.run(*(pdu(payload, **keys) for payload, keys in requests), END)
    stream = expected(backend, 4_500_000, *requests)
    assert len(bench.transmissions()) == 2
    for time_s, samples in bench.transmissions():
        first = round((time_s - 1_700_000.6) * 8e6)
        assert np.array_equal(samples, stream[first : first + len(samples)])
        stream[first : first + len(samples)] = 0
    assert not stream.any()


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("count", [0, 1])
def test_a_finite_graph_ends_with_no_message_or_one(gated, count):
    bench = Bench(**SLOW, gated=gated, duration_s=0.1, backend="cpu").run(
        *[pdu(b"x", time_s=0.05)] * count
    )
    assert len(bench.samples) == (240_024 * count if gated else 800_000)
    stream = expected("cpu", 800_000, *[(b"x", {"time_s": 0.05})] * count)
    assert np.array_equal(np.trim_zeros(bench.samples), np.trim_zeros(stream))
    assert len(np.trim_zeros(stream)) == pytest.approx(240_020 * count, abs=4)
    assert len(bench.answers) == count


@pytest.mark.parametrize("settings", [{"wait_for_sender": True}, {"gated": True}])
def test_a_sender_that_finishes_without_a_word_loses_no_burst(settings):
    sender = blocks.vector_source_b([1, 2, 3, 4], False)
    tagger = blocks.stream_to_tagged_stream(1, 1, 2, "length")
    packer = tagged_stream_to_pdu(gr.types.byte_t, "length")
    bench = Bench(**SLOW, **settings, backend="cpu")
    bench.graph.connect(sender, tagger, packer)
    bench.graph.msg_connect(packer, "pdus", bench.source, "bursts")
    bench.run()
    assert [answer["event"] for answer in bench.answers] == ["sent", "sent"]
    assert len(bench.samples) == bench.answers[1]["sample"] + 240_012


def test_the_stream_waits_for_its_sender_and_carries_on_after_a_restart(backend):
    requests = [(b"one", {"time_s": 0.001}), (b"two", {"time_s": 0.02, "code": 1})]
    bench = Bench(**SLOW, wait_for_sender=True, backend=backend)
    post(bench.source, pdu(b"one", time_s=0.001), {"until_s": 0.02})
    bench.graph.start()
    wait_until(lambda: bench.sink.nitems_read(0) >= 159_988)
    time.sleep(0.05)
    bench.graph.stop()
    bench.graph.wait()
    assert len(bench.samples) == 159_988
    bench.run(pdu(b"two", **requests[1][1]), END)
    assert np.array_equal(bench.samples, expected(backend, 400_012, *requests))
    assert [answer["event"] for answer in bench.answers] == ["sent", "sent"]


@pytest.mark.parametrize("late", ["send", "drop"])
def test_a_late_burst_is_sent_at_once_or_dropped(late):
    bench = Bench(**SLOW, wait_for_sender=True, late=late, backend="cpu")
    post(bench.source, {"until_s": 0.01})
    bench.graph.start()
    wait_until(lambda: bench.sink.nitems_read(0) == 79_988)
    post(bench.source, pdu(b"x", time_s=0.005), END)
    bench.graph.wait()
    (answer,) = bench.answers
    assert (answer["event"], answer["dropped"]) == ("late", late == "drop")
    assert answer.get("time_s") == (0.01 if late == "send" else None)
    assert bench.samples.any() == (late == "send")


def test_every_bad_message_is_answered_and_the_stream_is_unharmed():
    bad = [
        (pmt.intern("hello"), "neither a PDU"),
        (pmt.PMT_NIL, "no PDU"),
        (pmt.cons(pmt.from_long(1), pmt.from_long(2)), "neither a PDU"),
        (pmt.to_pmt({"until_s": "soon"}), "until_s"),
        (pmt.cons(pmt.PMT_NIL, pmt.init_f32vector(1, [1.0])), "u8vector"),
        (pdu(b""), "0 bytes"),
        (pdu(bytes(992)), "1 to 991"),
        (pdu(b"x", time_s=float("nan")), "time_s"),
        (pdu(b"x", time_s=1j), "not a number"),
        (pdu(b"x", time_s=0.1, sample=5), "both"),
        (pdu(b"x", time_s=5), "after the stream"),
        (pdu(b"x", frequency=5), "nearest is 'frequency_offset_hz'"),
        (pdu(b"x", subcarrier=1), "does not fit"),
        (pdu(b"x", code=32), "0 to 31"),
        (pdu(b"\2", raw_symbols=True), "0 or 1"),
    ]
    bench = Bench(**SLOW, duration_s=0.05, backend="cpu")
    bench.run(*(message for message, _ in bad), pdu(b"good", time_s=0.01))
    *refusals, last = bench.answers
    for number, (answer, (_, cause)) in enumerate(zip(refusals, bad, strict=True)):
        assert (answer["event"], answer["id"]) == ("rejected", number)
        assert cause in answer["reason"]
    assert last["event"] == "sent"
    assert np.array_equal(bench.samples, expected("cpu", 400_000, (b"good", {"time_s": 0.01})))


def test_a_flood_is_refused_beyond_the_backlog(monkeypatch):
    monkeypatch.setattr(engine, "MOST_QUEUED_BURSTS", 50)
    bench = Bench(**SLOW, wait_for_sender=True, backend="cpu").run(
        *[pdu(b"x", time_s=0.0)] * 80, END
    )
    assert [answer["event"] for answer in bench.answers] == ["rejected"] * 30 + ["sent"] * 50
    assert "backlog is full" in bench.answers[0]["reason"]


def test_random_traffic_is_poisson_and_seeded():
    def sent(seed):
        graph, store = gr.top_block(), blocks.message_debug()
        traffic = gnsslab.rdss_traffic(bursts_per_s=100, duration_s=20, terminals=40, seed=seed)
        graph.msg_connect(traffic, "bursts", store, "store")
        gnsslab.run_flowgraph(graph)
        messages = stored_pmts(store)
        assert pmt.to_python(messages[-1]) == END
        return [pmt.to_python(pmt.car(message)) for message in messages if pmt.is_pdu(message)]

    keys = sent(1)
    gaps = np.diff([one["time_s"] for one in keys])
    assert (gaps.mean(), gaps.std()) == pytest.approx((0.01, 0.01), rel=0.1)
    assert len({(one["code"], one["subcarrier"], one["frequency_offset_hz"]) for one in keys}) == 40
    assert keys == sent(1) != sent(2)


def test_traffic_into_an_unthrottled_sink_is_on_time_and_reproducible(backend):
    def run():
        traffic = gnsslab.rdss_traffic(samp_rate=8e6, bursts_per_s=200, duration_s=0.3)
        return Bench(traffic, samp_rate=8e6, wait_for_sender=True, backend=backend).run()

    one, other = run(), run()
    assert [(answer["event"], answer["id"]) for answer in one.answers] == [
        ("sent", n) for n in range(len(one.answers))
    ]
    assert len(one.answers) > 40
    assert np.array_equal(one.samples, other.samples)


@pytest.mark.parametrize("ending", ["duration", "head"])
def test_endless_traffic_ends_with_the_stream_that_it_feeds(ending):
    graph, status = gr.top_block(), blocks.message_debug()
    duration_s = 3 if ending == "duration" else None
    source = gnsslab.rdss_source(**SLOW, wait_for_sender=True, duration_s=duration_s, backend="cpu")
    sink = blocks.null_sink(8)
    graph.connect(source, *[blocks.head(8, 24_000_000)] * (ending == "head"), sink)
    graph.msg_connect(gnsslab.rdss_traffic(samp_rate=8e6), "bursts", source, "bursts")
    graph.msg_connect(source, "status", status, "store")
    gnsslab.run_flowgraph(graph)
    assert sink.nitems_read(0) == 24_000_000
    assert 40 < len(stored(status)) < 120
