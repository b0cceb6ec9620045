"""A sample keeps its time through overflows, retunes, locks and resamplers."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, filter, gnsslab, gr

from support.commands import metadata, read_csv
from support.flowgraphs import ONE_SATELLITE, wait_for
from support.streams import FIRST_SECOND, radio, radio_tags, run_chain, tag

RATE, L1, RETUNED = 4e6, 1575.42e6, 1575.92e6
GPS = {
    "samp_rate": RATE,
    "signals": "L1CA",
    "cn0_dbhz": 52,
    "truth_rate_hz": 1000,
    "backend": "cpu",
}
ONES = np.ones(1000, np.complex64)


def places(name):
    return [
        (one["core:sample_start"], one.get("core:global_index", 0), one.get("core:frequency"))
        for one in metadata(name)["captures"]
    ]


@pytest.fixture(scope="module")
def overflowing():
    """Ten overflows, and then a retune that loses nothing."""
    satellite = gnsslab.B1Simulator(**GPS).truth()[0]["satellite"]
    skies = {
        f: gnsslab.B1Simulator(**GPS, satellites=satellite, center_freq=f) for f in (L1, RETUNED)
    }
    random, position, pieces = np.random.default_rng(1), 0, []
    for n in range(12):
        frequency, length = L1 if n < 11 else RETUNED, int(random.integers(50_000, 70_000))
        pieces.append((position, frequency, skies[frequency].render(position, length)))
        position += length + (int(random.integers(1, 20_000)) if n < 10 else 0)
    return satellite, skies[L1], pieces


def test_captures_place_every_sample_and_a_player_gives_the_tags_back(
    overflowing, tmp_path, caplog
):
    pieces = overflowing[2]
    run_chain(radio(RATE, pieces), gnsslab.recording_sink(path=tmp_path / "air"))
    starts = np.cumsum([0, *(len(piece[2]) for piece in pieces)])
    expected = [(start, *piece[:2]) for start, piece in zip(starts, pieces, strict=False)]
    assert places(tmp_path / "air") == expected
    assert "lost" in caplog.text and "11 gaps or retunes" in caplog.text

    sink = blocks.vector_sink_c()
    run_chain(gnsslab.recording_source(path=tmp_path / "air"), sink)
    assert np.array_equal(sink.data(), np.concatenate([piece[2] for piece in pieces]))
    played = {(one.offset, str(one.key)): pmt.to_python(one.value) for one in sink.tags()}
    for start, position, frequency in expected:
        for sent in radio_tags(int(start), position, RATE, frequency):
            assert played[sent.offset, str(sent.key)] == pmt.to_python(sent.value)


@pytest.mark.parametrize("is_replayed", [False, True])
def test_code_offsets_agree_with_the_truth_beside_every_gap(overflowing, tmp_path, is_replayed):
    satellite, sky, pieces = overflowing
    source = radio(RATE, pieces)
    if is_replayed:
        run_chain(source, gnsslab.recording_sink(path=tmp_path / "air"))
        source = gnsslab.recording_source(path=tmp_path / "air")
    sink = gnsslab.acquisition_sink(satellites=satellite, dwell_s=0.01, interval_s=0, backend="cpu")
    results = run_chain(source, sink, port="results")
    starts = [position + after for position, *_ in pieces for after in (0, 40_000)]
    assert [row["sample"] for row in results] == starts
    for row in results:
        delay_s = sky.truth(row["sample"], 4000)[0]["pseudorange_m"] / 299_792_458
        error_s = (row["sample"] / RATE + row["code_offset_s"] - delay_s + 5e-4) % 1e-3 - 5e-4
        assert row["detected"] and abs(error_s) * 1.023e6 < 0.05


def test_a_single_search_waits_for_a_whole_window(overflowing):
    satellite, sky, _ = overflowing
    pieces = [(0, L1, sky.render(0, 9000)), (9500, L1, sky.render(9500, 50_000))]
    sink = gnsslab.acquisition_sink(satellites=satellite, dwell_s=0.01, backend="cpu")
    assert [row["sample"] for row in run_chain(radio(RATE, pieces), sink, port="results")] == [9500]


def test_a_retune_away_from_the_signals_is_not_searched(overflowing, caplog):
    satellite, sky, _ = overflowing
    pieces = [(n * 8000, f, sky.render(n * 8000, 8000)) for n, f in enumerate((L1, 1e9, L1))]
    sink = gnsslab.acquisition_sink(satellites=satellite, interval_s=0, backend="cpu")
    results = run_chain(radio(RATE, pieces), sink, port="results")
    assert [row["sample"] for row in results] == [0, 16_000]
    assert "not searched there" in caplog.text


def test_a_clock_that_is_set_back_leaves_a_gap_of_unknown_length(tmp_path):
    pieces = [(5000, L1, ONES), (6000, L1, ONES), (0, L1, ONES), (1500, L1, ONES)]
    run_chain(radio(RATE, pieces), gnsslab.recording_sink(path=tmp_path / "a"))
    run_chain(
        gnsslab.recording_source(path=tmp_path / "a"), gnsslab.recording_sink(path=tmp_path / "b")
    )
    assert places(tmp_path / "a") == [(0, 0, L1), (2000, 2000, L1), (3000, 3500, L1)]
    captures = metadata(tmp_path / "a")["captures"]
    assert ["gnsslab:unknown_gap" in one for one in captures] == [False, True, False]
    assert captures[1]["gnsslab:rx_time"] == [FIRST_SECOND, 0]
    assert metadata(tmp_path / "b")["captures"] == captures


def test_gaps_and_retunes_are_scaled_and_shifted_as_the_arguments_say(tmp_path, caplog):
    pieces = [(0, L1, ONES), (1000, L1, ONES), (3000, RETUNED, ONES)]
    sink = gnsslab.recording_sink(path=tmp_path / "a", samp_rate=1e6, center_freq=L1 + 1e5)
    run_chain(radio(RATE, pieces), filter.fir_filter_ccf(4, [1.0]), sink)
    assert places(tmp_path / "a") == [(0, 0, L1 + 1e5), (500, 750, RETUNED + 1e5)]
    assert "goes by samp_rate" in caplog.text and "goes by center_freq" in caplog.text


def test_a_change_of_rate_ends_a_recording_whole(tmp_path):
    tags = radio_tags(0, 0, RATE, L1) + radio_tags(600, 600, 2 * RATE, L1)
    with pytest.raises(gnsslab.FlowgraphError, match="rate changes to 8000000"):
        run_chain(
            blocks.vector_source_c(ONES, False, 1, tags),
            gnsslab.recording_sink(path=tmp_path / "a"),
        )
    assert (tmp_path / "a.sigmf-data").stat().st_size == 600 * 8


SINKS = {
    "acquisition": lambda folder, **given: gnsslab.acquisition_sink(backend="cpu", **given),
    "bursts": lambda folder, **given: gnsslab.rdss_receiver(codes="0", backend="cpu", **given),
    "recording": lambda folder, **given: gnsslab.recording_sink(path=folder / "a", **given),
}


@pytest.mark.parametrize("kind", SINKS)
def test_a_sink_never_guesses_a_rate(kind, tmp_path):
    def refusal(tags, *between, **given):
        with pytest.raises(gnsslab.FlowgraphError) as caught:
            source = blocks.vector_source_c(ONES, False, 1, tags)
            run_chain(source, *between, SINKS[kind](tmp_path, **given))
        return str(caught.value)

    tags = radio_tags(0, 0, 16e6, L1)
    assert "no rx_rate tag to say its rate; give samp_rate" in refusal(
        [tag(0, "rx_rate", pmt.PMT_T)]
    )
    assert "resamples it; give samp_rate" in refusal(tags, filter.fir_filter_ccf(2, [1.0]))
    assert "resamples it; give samp_rate" in refusal(tags, blocks.keep_one_in_n(8, 2))
    assert "no resampler between" in refusal(tags, blocks.copy(8), samp_rate=8e6)
    assert list(tmp_path.iterdir()) == []


def test_a_rate_is_taken_as_given_behind_a_block_that_does_not_declare_its_ratio(tmp_path):
    source = blocks.vector_source_c(ONES, False, 1, radio_tags(0, 0, RATE, L1))
    run_chain(source, blocks.keep_one_in_n(8, 2), SINKS["recording"](tmp_path, samp_rate=RATE / 2))
    assert metadata(tmp_path / "a")["global"]["core:sample_rate"] == RATE / 2


def test_a_sum_of_two_frequencies_is_recorded_only_at_a_stated_one(tmp_path):
    tags = radio_tags(0, 0, RATE, L1) + radio_tags(0, 0, RATE, RETUNED)
    with pytest.raises(gnsslab.FlowgraphError, match="give center_freq"):
        run_chain(blocks.vector_source_c(ONES, False, 1, tags), SINKS["recording"](tmp_path))
    run_chain(
        blocks.vector_source_c(ONES, False, 1, tags), SINKS["recording"](tmp_path, center_freq=1e9)
    )
    assert places(tmp_path / "a") == [(0, 0, 1e9)]


def test_acquisition_takes_rate_and_frequency_from_the_stream(backend):
    source = gnsslab.b1_source(**{**ONE_SATELLITE, "samp_rate": 5e6}, duration_s=0.02)
    sink = gnsslab.acquisition_sink(satellites="C22,C23", dwell_s=0.01, backend=backend)
    results = run_chain(source, sink, port="results")
    assert [(row["signal"], row["satellite"]) for row in results if row["detected"]] == [
        ("B1I", "C23")
    ]


@pytest.mark.parametrize("is_wired", [False, True])
def test_behind_a_resampler_every_epoch_is_there_once_at_the_recordings_rate(tmp_path, is_wired):
    source = gnsslab.b1_source(
        **{**ONE_SATELLITE, "samp_rate": 8e6}, duration_s=0.04, truth_rate_hz=100
    )
    graph, sink = gr.top_block(), gnsslab.recording_sink(path=tmp_path / "half", samp_rate=4e6)
    graph.connect(source, filter.fir_filter_ccf(2, [1.0]), sink)
    if is_wired:
        graph.msg_connect(source, "truth", sink, "truth")
    gnsslab.run_flowgraph(graph)
    rows = read_csv(tmp_path / "half.truth.csv")
    assert [(float(row["time_s"]), int(row["sample"])) for row in rows] == [
        (n / 100, n * 40_000) for n in range(4)
    ]
    assert metadata(tmp_path / "half")["global"]["core:sample_rate"] == 4e6


def test_the_truth_follows_a_filters_declared_delay(tmp_path, caplog):
    source = gnsslab.b1_source(**ONE_SATELLITE, duration_s=0.02, truth_rate_hz=100)
    delaying = filter.fir_filter_ccf(1, [0, 0, 0, 1])
    delaying.declare_sample_delay(3)
    run_chain(source, delaying, gnsslab.recording_sink(path=tmp_path / "a"))
    assert [row["sample"] for row in read_csv(tmp_path / "a.truth.csv")] == ["3", "40003"]
    assert places(tmp_path / "a") == [(0, 0, 1561.098e6)] and not caplog.text


def test_the_port_brings_the_truth_where_tags_are_lost(tmp_path):
    source = gnsslab.b1_source(**ONE_SATELLITE, duration_s=0.03, truth_rate_hz=100)
    graph, sink = gr.top_block(), gnsslab.recording_sink(path=tmp_path / "a", samp_rate=2e6)
    halving = filter.fir_filter_ccf(2, [1.0])
    halving.set_tag_propagation_policy(gr.TPP_DONT)
    graph.connect(source, halving, sink)
    graph.msg_connect(source, "truth", sink, "truth")
    gnsslab.run_flowgraph(graph)
    assert [row["sample"] for row in read_csv(tmp_path / "a.truth.csv")] == ["0", "20000", "40000"]


def test_no_truth_is_worked_out_for_a_stream_that_is_not_recorded():
    sink = blocks.vector_sink_c()
    run_chain(gnsslab.b1_source(**ONE_SATELLITE, duration_s=0.001), sink)
    keys = {str(one.key) for one in sink.tags()}
    assert "rx_rate" in keys and "gnsslab_truth" not in keys


@pytest.mark.parametrize("locks_after", [0, 100_000])
def test_a_lock_leaves_every_index_true(tmp_path, locks_after):
    settings = {**ONE_SATELLITE, "duration_s": 0.6, "truth_rate_hz": 100}
    graph, sink = gr.top_block(), gnsslab.recording_sink(path=tmp_path / "a")
    graph.connect(gnsslab.b1_source(**settings), blocks.throttle(8, RATE), sink)
    graph.start()
    wait_for(lambda: sink.nitems_read(0) >= locks_after)
    graph.lock()
    graph.unlock()
    graph.wait()

    samples = np.fromfile(tmp_path / "a.sigmf-data", np.complex64)
    sent = gnsslab.B1Simulator(**settings).render(0, 2_400_000)
    starts, firsts, _ = zip(*places(tmp_path / "a"), strict=True)
    ends = [*starts[1:], len(samples)]
    positions = np.concatenate(
        [f + np.arange(e - s) for s, e, f in zip(starts, ends, firsts, strict=True)]
    )
    assert np.array_equal(samples, sent[positions])
    truth = [
        (int(row["sample"]), round(float(row["time_s"]) * RATE))
        for row in read_csv(tmp_path / "a.truth.csv")
    ]
    assert truth == [(n, positions[n]) for n in np.flatnonzero(positions % 40_000 == 0)]


def test_a_lock_loses_only_what_the_sink_had_yet_to_read(tmp_path):
    source = blocks.vector_source_c(np.arange(200_000, dtype=np.complex64))
    graph, sink = gr.top_block(), gnsslab.recording_sink(path=tmp_path / "a", samp_rate=4e5)
    graph.connect(source, blocks.throttle(8, 4e5), sink)
    graph.start()
    wait_for(lambda: sink.nitems_read(0) > 20_000)
    graph.lock()
    graph.unlock()
    graph.wait()
    samples = np.fromfile(tmp_path / "a.sigmf-data", np.complex64)
    assert samples[-1] == 199_999 and len(samples) > 150_000
    last = metadata(tmp_path / "a")["captures"][-1]
    assert last["gnsslab:unknown_gap"]
    assert (np.diff(samples[last["core:sample_start"] :]) == 1).all()


def test_a_short_loop_is_played_in_long_pieces(tmp_path):
    once = np.exp(1j * np.arange(41)).astype(np.complex64)
    once.tofile(tmp_path / "loop")
    source = gnsslab.recording_source(
        path=tmp_path / "loop", format="cf32", samp_rate=4e6, repeat=True
    )
    lengths, process, sink = [], source._process, blocks.vector_sink_c()
    source._process = lambda *buffers: lengths.append(process(*buffers)) or lengths[-1]
    run_chain(source, blocks.head(8, 41 * 10_000), sink)
    assert np.array_equal(sink.data(), np.tile(once, 10_000))
    assert min(lengths) > 10_000


@pytest.mark.parametrize(("name", "skips"), [("copy", False), ("usrp_source", True)])
def test_windows_are_skipped_only_for_a_radio(overflowing, name, skips):
    class Between(gr.sync_block):
        def work(self, inputs, outputs):
            outputs[0][:] = inputs[0]
            return len(inputs[0])

    between = Between(name, [np.complex64], [np.complex64])
    sink = gnsslab.acquisition_sink(signals="L1CA", dwell_s=0.002, interval_s=0, backend="cpu")
    source = radio(RATE, [(0, L1, overflowing[1].render(0, 160_000))])
    results = run_chain(source, between, sink, port="results")
    assert (len({row["sample"] for row in results}) < 20) == skips
    assert (results[-1]["skipped_samples"] > 0) == skips


@pytest.mark.parametrize("kind", SINKS)
def test_a_sink_leaves_a_source_its_latency(kind, tmp_path):
    source = gnsslab.b1_source(
        **{**ONE_SATELLITE, "samp_rate": 8e6}, duration_s=0.01, latency_s=0.002
    )
    room, process = [], source._process
    source._process = lambda inputs, outputs: room.append(len(outputs[0])) or process(
        inputs, outputs
    )
    run_chain(source, SINKS[kind](tmp_path))
    assert max(room) <= 0.002 * 8e6
