"""radio_sink, through the real UHD and Soapy sinks."""

import json

import numpy as np
import pytest
from gnuradio import gnsslab

DRIVERS = ["uhd", "soapy"]
SCRIPT = """
import json, sys, time
import numpy as np, pmt
from gnuradio import blocks, gnsslab, gr
def tone(seconds, rate=1e6, **more):
    tags = [gr.python_to_tag((0, pmt.intern(key), pmt.to_pmt(value), pmt.PMT_F))
            for key, value in ({"rx_rate": rate, "rx_freq": 1575.42e6} | more).items() if value]
    source = blocks.vector_source_c([0.5] * 10_000, True, 1, tags)
    return source, blocks.head(8, round(seconds * rate))
graph = gr.top_block()
def send(*chain, **settings):
    global graph
    sink = gnsslab.radio_sink(radio=sys.argv[1], **settings)
    graph.connect(*chain, sink)
    for port in range(1, settings.get("channels", 1)):
        graph.connect(chain[-1], (sink, port))
    try:
        gnsslab.run_flowgraph(graph)
    except gnsslab.FlowgraphError as error:
        sys.exit(str(error))
    print(json.dumps([sink.sent_samples, sink.clipped_samples, sink.underruns, sink.late_bursts]))
    del graph  # which closes the radio
"""
BURSTS = """
traffic = gnsslab.rdss_traffic(samp_rate=12.5e6, schedule="schedule.csv")
source = gnsslab.rdss_source(samp_rate=12.5e6, gated=True, wait_for_sender=True, noise=False)
graph.msg_connect(traffic, "bursts", source, "bursts")
"""


def send(bench, code):
    return bench.python("-c", SCRIPT + code, bench.address)


def counts(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def last_line(result):
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    return result.stderr.splitlines()[-1]


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_stream_tunes_the_radio_and_all_of_it_leaves(radio, driver):
    bench, signal = radio(driver, fifo_s=10), {"samp_rate": 4e6, "signals": "B1I", "backend": "cpu"}
    source = f"gnsslab.b1_source(**{signal}, duration_s=0.15, output_type='sc16')"
    result = send(
        bench, f"send({source}, input_type='sc16', antenna='RX2', clock_source='external')"
    )
    reported = len(bench.events("underrun")) if driver == "uhd" else 0  # on a busy machine
    assert counts(result) == [600_000, 0, reported, 0]
    burst = bench.events("burst")[0]
    wanted = {
        "rate": 4e6,
        "frequency": 1561.098e6,
        "gain": -10,
        "antenna": "RX2",
        "clock": "external",
    }
    assert wanted.items() <= burst.items()
    assert driver == "uhd" or burst["bandwidth"] == 4e6
    expected = gnsslab.B1Simulator(**signal).render(0, 600_000, "ci16").ravel()
    sent = bench.sent(np.int16) if driver == "uhd" else np.rint(bench.sent(np.float32) * 32767)
    assert np.array_equal(sent[: len(expected)], expected) and not sent[len(expected) :].any()
    assert bench.events("closed")[0]["unsent"] <= (len(sent) - len(expected)) / 2


@pytest.mark.parametrize(
    ("driver", "options", "code", "message"),
    [
        ("uhd", {}, "send(*tone(1, 2.6e6))", "runs at 2.5974025974 MS/s when asked for 2.6"),
        ("soapy", {"tuning_step_hz": 1e6}, "send(*tone(1))", "tunes to 1575 MHz"),
        ("soapy", {}, "send(*tone(1), gain_db=61)", "takes -10 to 60"),
        ("soapy", {}, "send(*tone(1, rx_freq=None))", "give center_freq"),
        ("soapy", {}, "send(*tone(1, tx_sob=True))", "cannot time or gate"),
    ],
)
def test_what_cannot_be_sent_rightly_is_not_sent(radio, driver, options, code, message):
    bench = radio(driver, **options)
    assert message in last_line(send(bench, code))
    assert not bench.events("burst")


def test_samples_beyond_full_scale_are_counted_and_cannot_wrap_round(radio):
    bench = radio("soapy", fifo_s=10)
    result = send(bench, "send(*tone(0.01), blocks.multiply_const_cc(3 - 1j))")
    assert counts(result)[:2] == [10_000, 10_000] and "10,000 samples were clipped" in result.stderr
    assert np.all(bench.sent()[:10_000] == 1 - 0.5j)


def test_gated_bursts_keep_their_times_through_uhd(radio, tmp_path):
    bench, times_s = radio("uhd", fifo_s=10), [0.0, 1.0, 1.3]
    rows = "".join(f"{time_s},{n},00\n" for n, time_s in enumerate(times_s))
    (tmp_path / "schedule.csv").write_text("time_s,code,payload\n" + rows)
    assert counts(send(bench, BURSTS + "send(source)"))[2:] == [0, 0]
    bursts = bench.events("burst")
    assert [one["timed"] for one in bursts] == [1, 1, 1] and len(bench.events("end")) == 3
    assert np.diff([one["time_s"] for one in bursts]) == pytest.approx([1.0, 0.3], abs=2e-6)
    assert not bench.events("late", "underrun") and bench.events("closed")[0]["unsent"] == 0


def test_a_burst_whose_time_on_the_radios_clock_has_passed_is_reported(radio):
    result = send(
        radio("uhd", fifo_s=10),
        "time_tag = gr.python_to_tag((0, pmt.intern('tx_time'), pmt.to_pmt((0, 0.0)), pmt.PMT_F))\n"
        "send(blocks.vector_source_c([0.5] * 1000, False, 1, [time_tag]), radio_time=True,"
        " samp_rate=1e6, center_freq=1e9)",
    )
    assert counts(result)[3] == 1 and "too late" in result.stderr


@pytest.mark.parametrize(("driver", "channels"), [*((name, 1) for name in DRIVERS), ("uhd", 2)])
def test_a_source_that_pauses_makes_an_underrun_and_no_late_burst(radio, driver, channels):
    pause = """
class pause(gr.sync_block):
    def work(self, inputs, outputs):
        if self.nitems_read(0) <= 900_000 < self.nitems_read(0) + len(outputs[0]):
            time.sleep(1.2)
        outputs[0][:] = inputs[0]
        return len(outputs[0])
held = pause("pause", [np.complex64], [np.complex64])
"""
    bench = radio(driver)
    result = send(bench, f"{pause}send(*tone(1.2), held, channels={channels})")
    *_, underruns, late_bursts = counts(result)
    assert underruns >= 1 and bench.events("underrun")
    assert late_bursts == 0 and "too late" not in result.stderr


def test_a_flowgraph_can_be_run_again(radio):
    twice = """
source, head = tone(0.1)
sink = gnsslab.radio_sink(radio=sys.argv[1])
graph.connect(source, head, sink)
for gain_db in (None, 5):
    head.reset(), sink.set_gain_db(gain_db), gnsslab.run_flowgraph(graph)
print(sink.sent_samples)
"""
    bench = radio("soapy", lockstep=1)
    result = send(bench, twice)
    assert result.stdout == "200000\n"  # and GNU Radio has not logged that it shrank a buffer
    assert [one["gain"] for one in bench.events("burst")] == [-10, 5]


@pytest.mark.parametrize(
    "address", ["uhd", "uhd:", "soapy: ", "soapy:hackrf", "hackrf:serial=1", "uhd:serial="]
)
def test_no_radio_is_picked_by_default(address):
    with pytest.raises(gnsslab.InputError, match="name one radio"):
        gnsslab.radio_sink(radio=address)
