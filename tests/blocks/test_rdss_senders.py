"""The burst source and those who send to it: live senders, and GNU Radio's own PDU blocks."""

import re
import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio import pdu as stock
from gnuradio.gnsslab.blocks.runtime.pacing import Pace, sink_lead_s
from gnuradio.gnsslab.blocks.runtime.topology import Topology

from support.bursts import Bench, pdu, post
from support.stores import stored

SLOW = {"samp_rate": 6.2e6, "noise": False, "backend": "cpu"}


def into_null_sink(**settings):
    graph, status = gr.top_block(), blocks.message_debug()
    source, sink = gnsslab.rdss_source(**SLOW, **settings), blocks.null_sink(8)
    graph.connect(source, sink)
    graph.msg_connect(source, "status", status, "store")
    return graph, source, sink, status


@pytest.mark.parametrize("gated", [False, True])
def test_a_sender_that_keeps_ahead_of_the_clock_is_never_late(gated):
    graph, source, _, status = into_null_sink(gated=gated, duration_s=60)
    began, ahead = time.monotonic(), []
    graph.start()
    for n in range(20):  # each overlaps the one before, and every other starts before it
        time_s = time.monotonic() - began + 0.1 + 0.015 * (n % 2)
        post(source, pdu(b"x", time_s=time_s, id=n))
        ahead += [n] * (time.monotonic() - began < time_s - 0.01)  # unless the machine stalled
        time.sleep(0.01)
    post(source, {"until_s": 2})
    while len([answer for answer in stored(status) if "id" in answer]) < 20:
        assert time.monotonic() < began + 30
        time.sleep(0.01)
    graph.stop()
    graph.wait()
    assert ahead and set(ahead) <= {one["id"] for one in stored(status) if one["event"] == "sent"}


@pytest.mark.parametrize("word", [{"end": True}, {"until_s": 101}])
def test_a_sender_that_says_how_far_it_has_sent_is_not_held_to_the_clock(word):
    graph, source, _, status = into_null_sink(gated=True, duration_s=100.04)
    post(source, pdu(b"x", time_s=100.0))
    source.command(**word)
    began = time.monotonic()
    graph.start()
    while not stored(status):
        assert time.monotonic() < began + 50
        time.sleep(0.01)
    graph.stop()
    graph.wait()
    assert stored(status)[0]["time_s"] == 100


@pytest.mark.parametrize(
    ("chain", "lead_s"),
    [
        (["head1", "file_sink2"], 0),
        (["recording_sink1"], 0),
        (["their block1"], 0.25),
        (["aph_dpd1", "usrp_sink2"], None),
        (["throttle1", "null_sink2"], None),
    ],
)
def test_only_a_sink_without_a_clock_is_given_one(chain, lead_s):
    edges = zip(["rdss_source0", *chain], chain, strict=False)
    topology = Topology("\n".join(f"{a}:0->{b}:0" for a, b in edges))
    assert sink_lead_s(topology, "rdss_source0") == lead_s


@pytest.mark.parametrize("speed", [1.0001, 1.01, np.inf])
def test_an_unknown_radio_with_a_fast_clock_is_followed_and_a_file_is_not(speed):
    now, stream_s = 0.0, 0.0
    pace = Pace(0.25, lambda: now)
    for now in np.arange(0.05, 3600, 0.05).tolist():
        taken_s = speed * now + 0.05  # its FIFO holds 50 ms
        assert speed == np.inf or now < 0.1 or stream_s > speed * now
        stream_s = min(pace.due_s(stream_s, stream_s <= taken_s), taken_s + 0.1)
    assert speed < np.inf or stream_s == pytest.approx(now + 0.25)


def stock_pdu(maker, *feed):
    """Return the first PDU that the maker cuts from a tagged stream, stamped and given a time."""
    rx_time = pmt.make_tuple(pmt.from_uint64(5), pmt.from_double(0.5))
    tags = [(0, "rx_time", rx_time), (0, "start", pmt.PMT_T), (4, "stop", pmt.PMT_T)]
    tags = [gr.tag_utils.python_to_tag((at, pmt.intern(key), value)) for at, key, value in tags]
    graph, made = gr.top_block(), blocks.message_debug()
    stamp = stock.add_system_time(pmt.intern("system_time"))
    timer = stock.pdu_set(pmt.intern("time_s"), pmt.from_double(0.01))
    data = blocks.vector_source_b(list(range(8)), True, 1, tags)
    graph.connect(data, blocks.throttle(1, 1e5), *feed, maker)
    graph.msg_connect(maker, "pdus", stamp, "pdu")
    graph.msg_connect(stamp, "pdu", timer, "pdus")
    graph.msg_connect(timer, "pdus", made, "store")
    graph.start()
    deadline = time.monotonic() + 10
    while not made.num_messages() and time.monotonic() < deadline:
        time.sleep(0.002)
    graph.stop()
    graph.wait()
    return made.get_message(0)


def test_pdus_from_stock_blocks_are_sent_whatever_else_they_carry(caplog):
    start, stop = pmt.intern("start"), pmt.intern("stop")
    lengths = blocks.stream_to_tagged_stream(1, 1, 8, "packet_len")
    pdus = [
        stock_pdu(stock.tags_to_pdu_b(start, stop, 100, 1e3, [], False, 0, 0.0)),
        stock_pdu(stock.take_skip_to_pdu_b(8, 0)),
        stock_pdu(stock.tagged_stream_to_pdu(gr.types.byte_t, "packet_len"), lengths),
    ]
    keys = {key for one in pdus for key in pmt.to_python(pmt.car(one))}
    assert {"rx_time", "pdu_num", "system_time"} <= keys
    bench = Bench(**SLOW).run(*pdus, {"end": True})
    assert [(one["event"], one["time_s"]) for one in bench.answers] == [("sent", 0.01)] * 3
    assert set(re.findall("key '(.*)' is not known", caplog.text)) == {"start", "stop"}


def test_a_slip_for_one_of_our_keys_is_refused_and_a_strangers_key_is_named(caplog):
    slips = ["time", "time_ms", "Code", "subcarier", "freq_offset", "cn0", "phase_deg", "samples"]
    messages = [pdu(b"x", **{key: 0}) for key in (*slips, "mode")]
    *refusals, last = Bench(**SLOW).run(*messages, {"end": True}).answers
    assert [one["reason"].split("'")[1] for one in refusals] == slips
    assert last["event"] == "sent" and "'mode' is not known" in caplog.text
