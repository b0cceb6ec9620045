"""However the sent signal ends, the trainer waits for its feedback, and then the run ends."""

import numpy as np
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.blocks import dpd_trainer
from gnuradio.gnsslab.dpd.coefficients import load_coefficients

from support.feedback_bench import amplify, carrier, true_aclr
from support.flowgraphs import CPU, Idling, ending_by_itself, hidden_copy

X = carrier(8192)
FEEDBACK = np.pad(amplify(X), (100, 300_000))


def make_trainer(folder, capture_samples=8000):
    path = folder / "dpd.json"
    return gnsslab.dpd_trainer(samp_rate=1e6, capture_samples=capture_samples, path=path, **CPU)


def run(graph):
    with ending_by_itself(graph):
        gnsslab.run_flowgraph(graph)


@pytest.mark.parametrize("capture_samples", [8000, 20_000], ids=["whole", "short burst"])
@pytest.mark.parametrize("ending", ["original", "sent", "hidden original", "another reader"])
def test_feedback_that_comes_after_the_end_is_trained_on(tmp_path, ending, capture_samples):
    graph, trainer = gr.top_block(), make_trainer(tmp_path, capture_samples)
    ends, idles = blocks.vector_source_c(X), Idling(X)
    if ending == "another reader":
        graph.connect(idles, (trainer, 0))
        graph.connect(idles, head := blocks.head(8, 100), blocks.null_sink(8))
    else:
        between = [hidden_copy()] * (ending == "hidden original")
        graph.connect(head := ends, *between, (trainer, int(ending == "sent")))
    graph.connect(idles, (trainer, int(ending != "sent")))
    checks = iter(range(20, 0, -1))  # time for the trainer to see the end

    def is_due():
        return head.detail().done() and trainer.nitems_read(1) == len(X) and not next(checks, 0)

    graph.connect(feedback := Idling(FEEDBACK, is_due), (trainer, 2))
    run(graph)
    assert feedback.nitems_written(0) > len(X)
    assert true_aclr(load_coefficients(tmp_path / "dpd.json"), X) < -60


@pytest.mark.parametrize("feedback", ["ends", "stalls"])
def test_a_run_without_feedback_ends_and_says_so(tmp_path, monkeypatch, caplog, feedback):
    monkeypatch.setattr(dpd_trainer, "_STALL_S", 0.1)
    graph, trainer, source = gr.top_block(), make_trainer(tmp_path), blocks.vector_source_c(X)
    receiver = (Idling if feedback == "stalls" else blocks.vector_source_c)(X[:100])
    for port, block in enumerate((source, source, receiver)):
        graph.connect(block, (trainer, port))
    run(graph)
    assert "dpd_trainer has trained nothing" in caplog.text
    assert not (tmp_path / "dpd.json").exists()


def test_a_radio_that_falls_silent_does_not_keep_the_run_alive(radio):
    code = """
import faulthandler, gnuradio.gnsslab.blocks.dpd_trainer
from gnuradio import blocks, gnsslab, gr, uhd
gnuradio.gnsslab.blocks.dpd_trainer._STALL_S = 1
faulthandler.dump_traceback_later(60, exit=True)
stream = uhd.stream_args(cpu_format="fc32", channels=[0])
sink, source = uhd.usrp_sink("", stream, ""), uhd.usrp_source("", stream)
graph, signal = gr.top_block(), blocks.vector_source_c(gnsslab.dpd_test_signal()[:5000])
trainer = gnsslab.dpd_trainer(samp_rate=1e6, capture_samples=4000, path="dpd.json", backend="cpu")
graph.connect(signal, sink)
for port, block in enumerate((signal, signal, source)):
    graph.connect(block, (trainer, port))
gnsslab.run_flowgraph(graph)
"""
    # In lockstep it receives no more than was sent, which is too little to fill a buffer.
    usrp = radio("uhd", lockstep=1, loopback=1, saturation=0.8, noise_rms=1e-4)
    result = usrp.python("-c", code)
    assert result.returncode == 0, result.stderr
    assert load_coefficients(usrp.folder / "dpd.json").progress.iteration == 1
