"""The acquisition sink, on files and live streams."""

import numpy as np
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.blocks.runtime.windows import Tuning, WindowPlan, WindowQueue
from gnuradio.gnsslab.io.playback import open_recording

from support.gps import found
from support.recordings import record
from support.stores import stored

SKY = {"samp_rate": 5e6, "signals": "B1I", "satellites": "C23,C59"}
SEARCH = {**SKY, "satellites": "C01,C23,C59", "dwell_s": 0.01}


def results_of(sink, *upstream):
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(*upstream, sink)
    graph.msg_connect(sink, "results", store, "store")
    gnsslab.run_flowgraph(graph)
    return stored(store)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("acquisition") / "sky", "ci16", **SKY, duration_s=0.055)


@pytest.mark.parametrize(
    ("interval_s", "starts"),
    [(None, [0]), (0, range(0, 275_000, 50_000)), (0.025, [0, 125_000, 250_000])],
)
def test_on_a_file_the_sink_misses_nothing(backend, recording, interval_s, starts):
    sink = gnsslab.acquisition_sink(**SEARCH, interval_s=interval_s, backend=backend)
    results = results_of(sink, gnsslab.recording_source(path=recording))
    samples = open_recording(recording).read(0, 275_000)
    acquirer = gnsslab.Acquirer(**SEARCH, backend=backend)
    expected = [(start, row) for start in starts for row in acquirer.search(samples[start:])]
    for result, (start, row) in zip(results, expected, strict=True):
        assert (result.pop("sample"), result.pop("skipped_samples")) == (start, 0)
        assert result.pop("cn0_dbhz") == pytest.approx(row.pop("cn0_dbhz"), abs=1e-6)
        assert result == row
    assert list(found(results)) == ["C23", "C59"]


@pytest.mark.parametrize("live", [True, False])
def test_a_stream_shorter_than_the_dwell_is_reported_before_the_end(backend, live):
    source = gnsslab.b1_source(**SKY, duration_s=0.02, backend=backend)
    sink = gnsslab.acquisition_sink(samp_rate=5e6, signals="B1I", live=live, backend=backend)
    assert list(found(results_of(sink, source))) == ["C23", "C59"]


def test_a_live_sink_accounts_for_every_sample_that_it_skips(recording):
    source = gnsslab.recording_source(path=recording, repeat=True)
    sink = gnsslab.acquisition_sink(
        samp_rate=5e6, signals="B1I", dwell_s=0.01, interval_s=0, live=True, backend="cpu"
    )
    results = results_of(sink, source, blocks.head(8, 10_000_000))
    searched = len(results) // 63
    assert searched * 50_000 + results[-1]["skipped_samples"] == 10_000_000


def test_a_live_queue_never_waits_and_keeps_the_newest_window():
    windows = WindowQueue()
    windows.is_live = True
    windows.begin_segment(0, Tuning(1, None), WindowPlan(length=4, spacing=6, shortest=4))
    for piece in np.array_split(np.arange(25), 7):
        windows.feed(piece)
    windows.finish()
    ((sample, samples, skipped, *_),) = list(windows)
    assert (sample, list(samples), skipped) == (18, [18, 19, 20, 21], 12)


def test_a_dead_stream_is_warned_of(caplog):
    sink = gnsslab.acquisition_sink(**SEARCH, interval_s=0, backend="cpu")
    assert not results_of(sink, blocks.null_source(8), blocks.head(8, 200_000))
    assert caplog.text.count("every sample is zero") == 1


def test_a_single_search_waits_for_a_radio_that_starts_with_zeros(recording):
    sink = gnsslab.acquisition_sink(**SEARCH, backend="cpu")
    results = results_of(sink, gnsslab.recording_source(path=recording), blocks.delay(8, 100_000))
    assert [(row["sample"], row["detected"]) for row in results] == [
        (100_000, False),
        *[(100_000, True)] * 2,
    ]
