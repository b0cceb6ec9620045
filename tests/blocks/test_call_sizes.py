"""Long calls, and samples left on their way from a GPU, change no bit and delay nothing."""

import numpy as np
import pytest
from gnuradio import blocks, gr
from gnuradio.gnsslab import B1Simulator, b1_source, recording_sink, run_flowgraph
from gnuradio.gnsslab.blocks.runtime import call_sizes
from gnuradio.gnsslab.blocks.runtime.call_sizes import CallSizes

RATE = 2_600_000
LOUD = {
    "signals": "L1CA",
    "satellites": "G05",
    "mask_deg": -90,
    "noise_dbfs": -9,
    "samp_rate": RATE,
}


def test_a_buffer_grows_only_if_no_reader_has_a_pace():
    calls = CallSizes(1 << 18, 8, foreseen_samples=1e9)
    sizes = [calls.buffer]
    for kind in ("null_sink", "recording_sink", "throttle", "null_sink"):
        calls.note_reader(kind)
        sizes.append(calls.buffer)
    assert sizes == [1 << 18, 1 << 23, 1 << 23, 1 << 18, 1 << 18]


@pytest.mark.parametrize(("samples", "buffer"), [(0, 1 << 18), (1e7, 1 << 18), (np.inf, 1 << 24)])
def test_a_buffer_grows_with_the_run_up_to_a_limit(samples, buffer):
    calls = CallSizes(1 << 18, 8, samples)
    calls.note_reader("null_sink")
    assert calls.buffer == buffer


def test_messages_wait_no_longer_for_a_grown_buffer():
    calls = CallSizes(1 << 18, 8, foreseen_samples=1e9)
    calls.note_reader("null_sink")
    assert (calls.call(1 << 22), calls.call(1 << 21)) == ((1 << 22, 1 << 21), (1 << 21, 0))
    calls.is_steered = True
    assert calls.call(1 << 22) == (1 << 17, 0)


@pytest.mark.parametrize(("latency_s", "reader"), [(None, blocks.copy), (0.1, blocks.null_sink)])
def test_a_latency_or_another_reader_keeps_the_buffer_short(backend, latency_s, reader):
    graph, source = gr.top_block(), b1_source(**LOUD, backend=backend, latency_s=latency_s)
    graph.connect(source, blocks.null_sink(8))
    graph.connect(source, reader(8))
    assert source.min_output_buffer(0) < 0.2 * RATE


def test_connecting_keeps_a_buffer_size_that_was_set(backend):
    graph, source = gr.top_block(), b1_source(**LOUD, backend=backend)
    source.set_min_output_buffer(0, 1 << 21)
    graph.connect(source, blocks.copy(8))
    assert source.min_output_buffer(0) == 1 << 21


def test_a_recording_in_long_calls_has_the_bits_and_clipping_of_an_array(
    backend, tmp_path, monkeypatch
):
    monkeypatch.setattr(call_sizes, "_FEWEST_FILLS", 2)
    # The step and the end of the first plan fall in the middle of calls.
    settings = LOUD | {
        "levels": {"time_s": 3.3, "cn0_dbhz": 55},
        "duration_s": 8,
        "backend": backend,
    }
    graph, source = gr.top_block(), b1_source(**settings)
    graph.connect(source, recording_sink(path=tmp_path / "run"))
    assert (source.min_output_buffer(0) > RATE) == (backend == "cuda")
    run_flowgraph(graph)
    simulator = B1Simulator(**settings)
    expected = simulator.render(0, 8 * RATE)
    assert np.array_equal(np.memmap(tmp_path / "run.sigmf-data", np.complex64, "r"), expected)
    assert source._engines[0].clipped_samples == simulator.clipped_samples > 0
    (tmp_path / "run.sigmf-data").unlink()
