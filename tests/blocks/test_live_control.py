import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr

from support.stores import stored

RATE = 4_000_000
SKY = {"samp_rate": RATE, "signals": "B1I", "satellites": "C23,C59", "noise_dbfs": -15}
ECHO = {"delay_m": 70, "satellites": "C23"}


class Bench:
    def __init__(self, throttled=False, **settings):
        self.graph, self.source = gr.top_block(), gnsslab.b1_source(**SKY, **settings)
        self.sink = blocks.vector_sink_c()
        self.heard = {port: blocks.message_debug() for port in ("status", "truth")}
        pace = [blocks.throttle(8, RATE / 8)] if throttled else []
        self.graph.connect(self.source, *pace, self.sink)
        for port, store in self.heard.items():
            self.graph.msg_connect(self.source, port, store, "store")

    def send(self, message):
        message = message if isinstance(message, pmt.pmt_base) else pmt.to_pmt(message)
        self.source.to_basic_block()._post(pmt.intern("control"), message)

    def messages(self, port):
        store = self.heard[port]
        return stored(store)

    def answers(self):
        events = ("applied", "late", "rejected")
        return [one for one in self.messages("status") if one["event"] in events]

    def run(self):
        gnsslab.run_flowgraph(self.graph)
        return np.array(self.sink.data(), np.complex64)


def test_commands_act_at_their_samples_as_a_scenario_would(backend):
    bench = Bench(duration_s=0.2, echoes=ECHO, echoes_on=False, truth_rate_hz=20, backend=backend)
    bench.send({"mute": True, "satellites": ["C59"], "sample": 100_001, "id": "a"})
    bench.send({"mute": False, "sample": 300_003})
    bench.send({"echoes_on": True, "time_s": 0.09})
    bench.send({"cn0_dbhz": 35, "ramp_s": 0.1, "satellites": "c23", "time_s": 0.05})
    samples = bench.run()

    scripted = gnsslab.B1Simulator(
        **SKY,
        outages={"satellites": "C59", "from_s": 100_001 / RATE, "until_s": 300_003 / RATE},
        echoes=ECHO | {"from_s": 0.09},
        levels={"satellites": "C23", "time_s": 0.05, "ramp_s": 0.1, "cn0_dbhz": 35},
        backend=backend,
    )
    assert np.array_equal(samples, scripted.render(0, len(samples)))
    answers = bench.answers()
    assert [one["sample"] for one in answers] == [100_001, 300_003, 360_000, 200_000]
    assert (answers[0]["event"], answers[0]["id"]) == ("applied", "a")
    assert [
        [(row["satellite"], round(row["cn0_dbhz"], 6)) for row in epoch["signals"]]
        for epoch in bench.messages("truth")
    ] == [
        [("C23", 45), ("C59", 45)],
        [("C23", 45)],
        [("C23", 40), ("C23", 34), ("C59", 45)],
        [("C23", 35), ("C23", 29), ("C59", 45)],
    ]


def test_setters_act_while_it_runs_with_no_jump_in_phase(backend):
    bench = Bench(throttled=True, noise=False, latency_s=0.005, backend=backend)

    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    bench.graph.start()
    try:
        wait_for(lambda: bench.sink.nitems_read(0) > 0)
        bench.source.set_cn0_dbhz(39)
        wait_for(lambda: len(bench.answers()) == 1)
        bench.source.set_muted_satellites("C59")
        wait_for(lambda: len(bench.answers()) == 2)
        bench.send({"mute": False, "sample": 0})
        wait_for(lambda: len(bench.answers()) == 3)
        wait_for(lambda: bench.sink.nitems_read(0) > bench.answers()[2]["sample"] + 1000)
    finally:
        bench.graph.stop()
        bench.graph.wait()

    assert [one["event"] for one in bench.answers()] == ["applied", "applied", "late"]
    weaker, muted, back = (one["sample"] / RATE for one in bench.answers())
    scripted = gnsslab.B1Simulator(
        **SKY,
        noise=False,
        levels={"time_s": weaker, "cn0_dbhz": 39},
        outages={"satellites": "C59", "from_s": muted, "until_s": back},
        backend=backend,
    )
    samples = np.array(bench.sink.data(), np.complex64)
    assert 0 < weaker < muted <= back
    assert np.array_equal(samples, scripted.render(0, len(samples)))


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ({"cn0": 30}, "nearest is 'cn0_dbhz'"),
        ({"satellites": "C23"}, "changes nothing"),
        ({"mute": True, "satellites": "C24"}, "no signal of this run"),
        ({"mute": True, "sample": 1, "time_s": 1}, "both sample and time_s"),
        ({"mute": np.ones(3, np.float32)}, "True or False"),
        ({"echoes_on": True}, "no echoes"),
        ({"mute": True, "satellites": []}, "empty list"),
        ({"mute": True, "ramp_s": 5}, "only with cn0_dbhz"),
        (pmt.intern("louder"), "no JSON object"),
        (pmt.from_long(3), "neither a dictionary nor a pair"),
        (pmt.intern('{"cn0_dbhz": NaN}'), "cn0_dbhz"),
        (pmt.intern('{"\\ud800": 1, "id": 1e999}'), "there is no setting"),
        (pmt.intern("[" * 4000), "no JSON object"),
        (pmt.intern('{"id": "%s"}' % ("x" * 5000)), "over 4096 bytes"),
        (pmt.cons(pmt.intern("cn0_dbhz"), pmt.from_double(500)), "cn0_dbhz is 500"),
    ],
)
def test_a_bad_command_is_answered_and_skipped(message, reason):
    bench = Bench(duration_s=0.001, backend="cpu")
    bench.send(message)
    assert np.array_equal(bench.run(), gnsslab.B1Simulator(**SKY, backend="cpu").render(0, 4000))
    (answer,) = bench.answers()
    assert answer["event"] == "rejected"
    assert reason in answer["reason"]


def test_the_first_sample_can_carry_a_transmit_time():
    bench = Bench(duration_s=0.001, tx_time_s=12.25, backend="cpu")
    bench.run()
    (tag,) = (tag for tag in bench.sink.tags() if str(tag.key) == "tx_time")
    assert tag.offset == 0
    assert pmt.is_tuple(tag.value)
    assert pmt.to_uint64(pmt.tuple_ref(tag.value, 0)) == 12
    assert pmt.to_double(pmt.tuple_ref(tag.value, 1)) == 0.25
