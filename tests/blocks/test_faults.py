"""A fault ends the run with one line and a non-zero status, however the graph is run."""

import sys

import pytest

from support import navfiles
from support.commands import run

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
