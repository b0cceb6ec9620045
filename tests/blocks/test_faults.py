"""A fault ends the run with one line and a non-zero status, however the graph is run."""

import signal
import sys

import pytest

from support import navfiles
from support.commands import metadata, run

SCRIPT = """
import gc, signal, sys
from gnuradio import gnsslab, gr
graph = gr.top_block()
graph.connect(
    gnsslab.b1_source(samp_rate=4e6, backend="cpu", nav=sys.argv[2], offset_s=sys.argv[3]),
    gnsslab.recording_sink(path=sys.argv[1]),
)
gc.collect()
"""
WAYS = {
    "run_flowgraph": "gnsslab.run_flowgraph(graph)",
    "plain run": "graph.run()",
    "Companion's main": """
def leave(*_):
    graph.stop(); graph.wait(); sys.exit(0)
signal.signal(signal.SIGTERM, leave)
graph.start()
while True:
    __import__("time").sleep(0.05)
""",
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("fault", ["disk is full", "navigation data cover"])
def test_a_fault_ends_the_run(tmp_path, way, fault):
    if fault == "disk is full":
        (tmp_path / "out.sigmf-data").symlink_to("/dev/full")
    nav = navfiles.whole_sky(tmp_path)
    result = run([sys.executable, "-c", SCRIPT + WAYS[way], tmp_path / "out", nav, 6599.5])
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert fault in line


def script(body, *arguments, **options):
    return run([sys.executable, "-c", PRELUDE + body, *arguments], **options)


PRELUDE = """
import gc, os, signal, sys, threading, time
import numpy as np
from gnuradio import blocks, gnsslab, gr
graph, cpu = gr.top_block(), {"backend": "cpu"}

def bench():
    "Return a graph's worth of every block, running without end."
    b1 = gnsslab.b1_source(samp_rate=4e6, signals="B1I", satellites="C23", **cpu)
    dpd, amplifier = gnsslab.aph_dpd(**cpu), gnsslab.pa_model(**cpu)
    trainer = gnsslab.dpd_trainer(iterations=0, capture_samples=4000, **cpu)
    acquisition = gnsslab.acquisition_sink(
        signals="B1I", satellites="C23", dwell_s=0.002, interval_s=0, **cpu)
    graph.connect(b1, dpd, amplifier, acquisition)
    for port, block in enumerate((b1, dpd, amplifier)):
        graph.connect(block, (trainer, port))
    graph.msg_connect(trainer, "coefficients", dpd, "coefficients")
    traffic, source = gnsslab.rdss_traffic(), gnsslab.rdss_source(wait_for_sender=True, **cpu)
    graph.msg_connect(traffic, "bursts", source, "bursts")
    graph.connect(source, gnsslab.rdss_receiver(codes="0", subcarriers="0", **cpu))
    np.ones(1000, np.complex64).tofile("in.cf32")
    player = gnsslab.recording_source(path="in.cf32", format="cf32", samp_rate=1e6, repeat=True)
    graph.connect(player, blocks.throttle(8, 1e5), gnsslab.recording_sink(path="out"))
"""

# Breaks the work of each block in turn, in one process: a start takes longer than all the runs.
EACH_BLOCK = """
from importlib import import_module
def broken(*_, **__):
    raise RuntimeError("broken")
for block, home, method in [line.split() for line in sys.argv[1:]]:
    module, _, name = home.rpartition(".")
    owner = getattr(import_module("gnuradio.gnsslab." + module), name)
    graph = gr.top_block()
    bench()
    sound = getattr(owner, method)
    setattr(owner, method, broken)
    try:
        gnsslab.run_flowgraph(graph)
    except SystemExit as end:
        print(end)
    graph.wait()
    setattr(owner, method, sound)
"""
WORK = [
    "b1_source blocks.b1_source.b1_source _process",
    "aph_dpd blocks.aph_dpd.aph_dpd _begin",
    "pa_model blocks.pa_model.pa_model _process",
    "dpd_trainer dpd.training.Trainer iterate",
    "acquisition_sink acquisition.engine.Engine search",
    "rdss_traffic blocks.rdss_traffic.rdss_traffic _send_step",
    "rdss_source blocks.rdss_source.rdss_source _control",
    "rdss_receiver rdss.receiver.Receiver feed",
    "recording_source blocks.recording_source.recording_source _process",
    "recording_sink files.recording.RecordingWriter write",
]


def test_a_fault_in_any_block_ends_the_whole_bench(tmp_path):
    result = script(EACH_BLOCK, *WORK, cwd=tmp_path)
    expected = [f"gnsslab {line.split()[0]}: RuntimeError: broken" for line in WORK]
    assert (result.returncode, result.stdout.splitlines()) == (0, expected), result.stderr


@pytest.mark.parametrize("source", ["null_source(8)", "vector_source_c([0] * 4000)"])
def test_a_stock_file_sink_on_a_full_disk_ends_the_run(source):
    result = script(
        f"graph.connect(blocks.{source}, blocks.file_sink(8, '/dev/full'))\n"
        "gnsslab.run_flowgraph(graph)"
    )
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "file_sink" in line and "disk full" in line


# The search stands for one that takes far longer than anybody waits.
INTERRUPTED = """
from gnuradio.gnsslab.acquisition.engine import Engine
def search(*_):
    while not os.path.exists("out.sigmf-data") or not os.path.getsize("out.sigmf-data"):
        time.sleep(0.01)
    os.kill(os.getpid(), int(sys.argv[1]))
    time.sleep(3600)
Engine.search = search
bench()
try:
    gnsslab.run_flowgraph(graph)
finally:
    print("the script tidied up")
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_the_files_and_does_not_wait_for_a_search(tmp_path, number):
    result = script(INTERRUPTED, int(number), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (128 + number, "the script tidied up\n")
    assert result.stderr.splitlines()[-1] == f"gnsslab: stopped by {number.name}"
    assert "gnsslab:clipped_samples" in metadata(tmp_path / "out")["global"]  # written on closing


def test_running_blocks_outlive_their_last_reference(tmp_path):
    body = """
bench()
graph.start()
for size in (0, 100_000):
    gc.collect()
    while not os.path.exists("out.sigmf-data") or os.path.getsize("out.sigmf-data") <= size:
        time.sleep(0.01)
graph.stop()
graph.wait()
"""
    result = script(body, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
