"""Flowgraphs for the tests of starting, stopping and failing."""

import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from gnuradio import blocks, gnsslab, gr

from .commands import run

CPU = {"backend": "cpu"}
ONE_SATELLITE = {"samp_rate": 4e6, "signals": "B1I", "satellites": "C23", **CPU}
PATIENCE_S = 120


def whole_bench(folder, duration_s=None):
    """Return a graph of every block but the view, and keep no reference to any of them."""
    graph = gr.top_block()
    b1 = gnsslab.b1_source(**ONE_SATELLITE, duration_s=duration_s, latency_s=0.01)
    dpd, amplifier = gnsslab.aph_dpd(**CPU), gnsslab.pa_model(**CPU)
    for block in (dpd, amplifier):
        block.set_max_noutput_items(8192)
    trainer = gnsslab.dpd_trainer(iterations=0, capture_samples=4000, **CPU)
    acquisition = gnsslab.acquisition_sink(**ONE_SATELLITE, dwell_s=0.002, interval_s=0)
    graph.connect(b1, dpd, amplifier, acquisition)
    for port, block in enumerate((b1, dpd, amplifier)):
        graph.connect(block, (trainer, port))
    graph.msg_connect(trainer, "coefficients", dpd, "coefficients")

    source = gnsslab.rdss_source(samp_rate=8e6, wait_for_sender=True, duration_s=duration_s, **CPU)
    graph.msg_connect(gnsslab.rdss_traffic(samp_rate=8e6), "bursts", source, "bursts")
    narrow = {"codes": "0", "subcarriers": "0", "frequency_max_hz": 50}
    graph.connect(source, gnsslab.rdss_receiver(samp_rate=8e6, **narrow, **CPU))

    np.ones(1000, np.complex64).tofile(Path(folder, "in.cf32"))
    player = gnsslab.recording_source(
        path=Path(folder, "in.cf32"), format="cf32", samp_rate=1e6, repeat=duration_s is None
    )
    graph.connect(player, blocks.throttle(8, 1e5), gnsslab.recording_sink(path=Path(folder, "out")))
    return graph


class Idling(gr.sync_block):
    """Gives its samples once `is_due`, and then never ends, like a radio that has fallen silent."""

    def __init__(self, samples, is_due=lambda: True):
        super().__init__("idling", None, [np.complex64])
        self._samples, self._is_due = samples, is_due
        if hasattr(self, "set_blkd_input_timer_value"):  # not in the earliest GNU Radio
            self.set_blkd_input_timer_value(5)

    def work(self, inputs, outputs):
        count = min(len(self._samples), len(outputs[0])) if self._is_due() else 0
        outputs[0][:count], self._samples = self._samples[:count], self._samples[count:]
        return count


def hidden_copy():
    hidden = gr.hier_block2("hidden", gr.io_signature(1, 1, 8), gr.io_signature(1, 1, 8))
    hidden.connect(hidden, blocks.multiply_const_cc(1), hidden)
    return hidden


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


@contextmanager
def ending_by_itself(graph):
    """Fail, rather than hang, if the graph does not end."""
    gave_up = threading.Event()
    watchdog = threading.Timer(PATIENCE_S, lambda: (gave_up.set(), graph.stop()))
    watchdog.start()
    try:
        yield
    finally:
        watchdog.cancel()
        watchdog.join()
        assert not gave_up.is_set(), "the flowgraph had to be stopped"


def script(body, *arguments, **options):
    """Run Python in a process of its own, with this module's names at hand."""
    prelude = (
        f"import atexit, gc, os, signal, sys; sys.path.append({str(Path(__file__).parents[1])!r})\n"
        "from support.flowgraphs import *\n"
    )
    return run([sys.executable, "-c", prelude + body, *arguments], **options)
