"""The virtual radio does what the other tests count on, under the stock blocks alone."""

import json

import numpy as np
import pytest

from support.commands import python

LOOP = """
import json, sys, time
import numpy as np, pmt
from gnuradio import blocks, gr, soapy, uhd
sent = np.load("sent.npy")
if sys.argv[1] == "uhd":
    stream = uhd.stream_args(cpu_format="fc32", channels=[0, 1])
    sink, source = uhd.usrp_sink("", stream, ""), uhd.usrp_source("", stream)
    sink.set_samp_rate(1e6), source.set_samp_rate(1e6)
else:
    sink, source = (kind("driver=virtual", "fc32", 2, "", "", [""], [""])
                    for kind in (soapy.sink, soapy.source))
graph, kept = gr.top_block(), [blocks.vector_sink_c(), blocks.vector_sink_c()]
first, second = (blocks.vector_source_c(one, True) for one in sent)
# The Soapy sink takes from every channel as much as the first holds, so that one must not lead.
held_back = blocks.add_cc()
graph.connect(first, held_back, (sink, 0))
graph.connect(second, (sink, 1))
graph.connect(second, blocks.multiply_const_cc(0), (held_back, 1))
for n in range(2):
    graph.connect((source, n), blocks.head(8, 100_000), kept[n])
graph.start()
while min(len(one.data()) for one in kept) < 100_000:
    time.sleep(0.05)
graph.stop(), graph.wait()
np.save("received.npy", [one.data() for one in kept])
times = [tag for tag in kept[0].tags() if str(tag.key) == "rx_time"]
print(json.dumps({tag.offset: sum(pmt.to_python(tag.value)) for tag in times}))
"""


@pytest.mark.parametrize("driver", ["uhd", "soapy"])
def test_each_channel_loops_back_through_the_amplifier(radio, tmp_path, driver):
    sent = np.random.default_rng(1).uniform(-0.5, 0.5, (2, 20_000)).view(complex)
    np.save(tmp_path / "sent.npy", sent)
    bench = radio(driver, lockstep=1, loopback=1, delay_samples=37, overflow_at=[50_000])
    bench.options |= {"saturation": 0.6, "am_pm_rad": 0.3, "loop_gain": 0.5}
    result = bench.python("-c", LOOP, driver)
    assert result.returncode == 0, result.stderr

    drive = abs(sent / 0.6) ** 2
    amplified = 0.5 * sent * (1 + drive**2) ** -0.25 * np.exp(0.3j * drive / (1 + drive))
    ticks = np.r_[37:50_000, 60_007:110_007] - 37
    received = np.load(tmp_path / "received.npy")[:, 37:]
    assert abs(received - amplified[:, ticks % 10_000]).max() < 1e-6
    if driver == "uhd":
        times = json.loads(result.stdout.splitlines()[-1])
        assert times["50000"] - times["0"] == pytest.approx(0.060007, abs=1e-8)


def test_its_programs_have_no_network_and_no_usb(radio):
    code = "import glob; print(glob.glob('/dev/bus/usb/*'))"
    seen = radio("soapy").python("-c", code + "; print(open('/proc/net/route').read())")
    assert seen.stdout.splitlines()[0] == "[]"
    assert len(seen.stdout.strip().splitlines()) <= 2  # no route under the table's heading


@pytest.mark.parametrize("driver", ["uhd", "soapy"])
def test_other_programs_cannot_import_a_driver(driver):
    assert "None in sys.modules" in python("-c", f"import gnuradio.{driver}").stderr
