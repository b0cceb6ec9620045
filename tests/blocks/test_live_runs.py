"""Live input as text, and runs made again from their metadata."""

import json

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.blocks.runtime.json_lines import JsonLines
from gnuradio.gnsslab.io.formats import FORMATS
from gnuradio.gnsslab.io.live_input import LiveInput
from gnuradio.gnsslab.io.recording import RecordingWriter
from gnuradio.gnsslab.simulator.past_run import PastRun

from support.engines import simulator_engine
from support.stores import stored
from support.vehicles import circle_state

RATE = 4_000_000
SKY = {"samp_rate": RATE, "signals": "B1I", "satellites": "C23,C59", "cn0_dbhz": 50}


def pdu(data):
    return pmt.cons(pmt.PMT_NIL, pmt.init_u8vector(len(data), list(data)))


class Sender(gr.sync_block):
    """Does each thing once the stream has reached its time."""

    def __init__(self, steps):
        super().__init__("sender", [np.complex64], None)
        self.steps = sorted(steps, key=lambda step: -step[0])

    def work(self, inputs, outputs):
        while self.steps and self.steps[-1][0] * RATE <= self.nitems_read(0):
            self.steps.pop()[1]()
        return min(len(inputs[0]), 20_000)


def run(source, steps=(), name=None):
    graph, status, sender = gr.top_block(), blocks.message_debug(), Sender(steps)
    graph.connect(source, sender)
    if name:
        graph.connect(source, gnsslab.recording_sink(path=name))
    graph.msg_connect(source, "status", status, "store")
    gnsslab.run_flowgraph(graph)
    return stored(status)


def test_a_live_run_is_made_again_bit_for_bit_and_verified(tmp_path, backend):
    echo = {"delay_m": 5000, "satellites": "C23"}
    source = gnsslab.b1_source(
        **SKY, trajectory="live", duration_s=2.4, offset_s=0.7, latency_s=0.01, truth_rate_hz=2,
        echoes=echo, clock_drift_ppm=0.1, commands={"time_s": 0.7, "cn0_dbhz": 51}, backend=backend,
    )  # fmt: skip
    source.move(**circle_state(0.7))
    random = np.random.default_rng(2)
    steps = [
        (t + random.uniform(-0.04, 0.02), lambda t=t: source.move(**circle_state(0.7 + t, True)))
        for t in np.arange(0.02, 2.3, 0.02)
        if random.random() > 0.1
    ]
    steps += [
        (0.25, lambda: source.command(cn0_dbhz=47, ramp_s=0.1, satellites="C23", id=7)),
        (0.3, lambda: source.move(**circle_state(90) | {"time_s": 1.11})),
        (0.8, lambda: source.set_muted_satellites("C59")),
        (1.3, lambda: source.command(echoes_on=False, sample=5)),
        (1.3, lambda: source.command(mute=False, time_s=2.6)),
    ]
    status = run(source, steps, tmp_path / "live")
    assert [one["event"] for one in status if one.get("id") == 7] == ["applied"]
    last = status[-1]
    assert (last["states"], last["rejected_states"]) == (len(steps) - 4, 1)
    assert min(last[key] for key in ("late_states", "missing_states", "extrapolated_s")) > 0

    meta, samples = tmp_path / "live.sigmf-meta", np.fromfile(tmp_path / "live.sigmf-data", "c8")
    gnsslab.simulate(scenario=meta, output=tmp_path / "again", backend=backend)
    for suffix in (".sigmf-data", ".truth.csv"):
        assert (tmp_path / f"again{suffix}").read_bytes() == meta.with_suffix(suffix).read_bytes()
    later = gnsslab.B1Simulator(scenario=meta, offset_s=2.7, backend=backend)
    assert np.array_equal(later.render(0, 100_000), samples[2 * RATE :][:100_000])
    assert gnsslab.verify(meta)["verdict"] == "pass"
    without = gnsslab.B1Simulator(scenario=meta, trajectory="line,speed_m_s=1", commands=[])
    assert without.settings["states"] == without.settings["commands"] == []


def test_json_text_is_taken_whole_or_in_pieces():
    source = gnsslab.b1_source(**SKY, trajectory="live", duration_s=0.001, backend="cpu")
    line = json.dumps(circle_state(0) | {"id": "北"}, ensure_ascii=False).encode() + b"\r\n"
    for port, message in [
        ("control", pmt.intern('{\n"mute": true, "id": 1\n}')),
        ("control", pdu(b'{"cn0_dbhz": 40, "id": 2}\n{"mute": fal')),
        ("control", pdu(b'se, "id": 3}\n{"id": 4}')),
        ("motion", pdu(line[:-5])),
        ("motion", pdu(line[-5:])),
    ]:
        source.to_basic_block()._post(pmt.intern(port), message)
    answers = {one["id"]: one["event"] for one in run(source) if "id" in one}
    assert answers == {1: "applied", 2: "applied", 3: "applied", 4: "time", "北": "applied"}


@pytest.mark.parametrize("size", [1, 7, 3000, 20_000])
def test_a_bad_line_spoils_no_other_however_the_text_is_cut(size):
    text = b'{"a": 1}\n\n' + b"x" * 9000 + b'\n{"b": "}"}\r\n\xff\xfe\n{"c": 3}'
    lines = JsonLines()
    found = [one for at in range(0, len(text), size) for one in lines.add(text[at : at + size])]
    assert [one if isinstance(one, dict) else str(one)[:13] for one in found] == [
        {"a": 1}, "the line is o", {"b": "}"}, "it is no JSON", {"c": 3}
    ]  # fmt: skip


def test_a_bad_datagram_does_not_spoil_the_next():
    lines = JsonLines()
    assert lines.add(b'{"a": ') == []
    assert lines.add(b'{"b": 2}')[1:] == [{"b": 2}]


def test_a_malformed_call_raises_in_the_caller():
    with pytest.raises(gnsslab.InputError, match="nearest is 'cn0_dbhz'"):
        gnsslab.b1_source(**SKY, backend="cpu").command(cn0=30)


@pytest.fixture
def writer(tmp_path):
    writer = RecordingWriter(tmp_path / "r", FORMATS["cf32"])
    writer.describe(simulator_engine(**SKY, trajectory="live", backend="cpu").metadata())
    writer.open()
    yield writer
    writer.close()


def two_commands():
    sent = LiveInput()
    for level in (40, 41):
        sent.add("commands", {"cn0_dbhz": level})
    return sent


def test_a_run_that_is_killed_keeps_its_live_input(writer):
    for _ in range(2):  # a source sends it all again after a restart
        writer.add_live_input(*two_commands().since(0))
        writer.write(np.zeros(10, np.complex64))
    commands = gnsslab.B1Simulator(scenario=writer.meta_path).settings["commands"]
    assert [one["cn0_dbhz"] for one in commands] == [40, 41]
    writer.close()
    assert json.loads(writer.meta_path.read_text())["annotations"] == []


@pytest.mark.parametrize(("most", "first"), [(1, 0), (2, 1)], ids=["too many", "a tag dropped"])
def test_metadata_that_lacks_its_live_input_is_refused(writer, monkeypatch, most, first):
    monkeypatch.setattr("gnuradio.gnsslab.io.live_input._MOST_UNRECORDED", most)
    writer.add_live_input(*two_commands().since(first))
    writer.close()
    with pytest.raises(gnsslab.InputError, match="lacks the live commands"):
        gnsslab.B1Simulator(scenario=writer.meta_path)
    with pytest.raises(gnsslab.InputError, match="its track is unknown"):
        PastRun(writer.meta_path)
    assert gnsslab.B1Simulator(scenario=writer.meta_path, commands=[]).settings["cn0_dbhz"] == 50
