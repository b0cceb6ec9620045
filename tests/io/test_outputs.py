"""A recording harms no other file, cannot be spoilt, and can be shared."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.core.files import check_output, replace_text
from gnuradio.gnsslab.io.formats import FORMATS
from gnuradio.gnsslab.io.outputs import RecordingName
from gnuradio.gnsslab.io.playback import open_start
from gnuradio.gnsslab.io.recording import RecordingWriter
from gnuradio.gnsslab.io.segments import Segment
from gnuradio.gnsslab.rdss.runner import record_schedule
from gnuradio.gnsslab.rdss.settings import RecordingSettings

from support.commands import GNSSLAB, forked_python, metadata
from support.flowgraphs import ONE_SATELLITE, script
from support.streams import radio, run_chain

SHORT = {**ONE_SATELLITE, "duration_s": 0.002}
OPTIONS = ["--rate", "4M", "--signals", "B1I", "--satellites", "C23", "--backend", "cpu"]
DRIVE = "time_s,lat,lon,height\n0,30,114,50\n1,30.0001,114,50\n2,30.0002,114,50\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("kind", ["foreign", "ours", "bare", "over a simulation"])
def test_a_capture_is_moved_aside_and_a_simulation_is_replaced(kind, caplog):
    if kind == "over a simulation":
        gnsslab.simulate(output="roof", **SHORT)
    if kind == "ours":
        run_chain(radio(4e6, [(0, 1e9, np.ones(99))]), gnsslab.recording_sink(path="roof"))
    else:
        Path("roof.sigmf-data").write_bytes(b"capture!")
    if kind == "foreign":
        Path("roof.sigmf-meta").write_text('{"global": {"core:datatype": "ci8"}, "captures": []}')
    Path("roof.track.nmea").write_text("the receiver's log")
    before = contents()
    for _ in range(2):
        gnsslab.simulate(output="roof", **SHORT)
    kept = {name.replace(".kept1", ""): data for name, data in contents().items() if "kept" in name}
    assert kept == before
    assert caplog.text.count("roof.kept1.sigmf-data") == 1
    assert Path("roof.sigmf-data").stat().st_size == 8000 * 8


def test_a_timed_simulation_is_no_capture():
    for _ in range(2):
        run_chain(gnsslab.b1_source(**SHORT, tx_time_s=3), gnsslab.recording_sink(path="a"))
    assert sorted(contents()) == ["a.sigmf-data", "a.sigmf-meta", "a.truth.csv"]


def test_no_file_of_an_earlier_run_stays():
    gnsslab.simulate(output="run", export="rinex,track,nmea", **SHORT)
    for end in ("md", "png"):
        Path(f"run.verify.{end}").write_text("a report")
    run_chain(radio(4e6, [(0, 1e9, np.ones(99))]), gnsslab.recording_sink(path="run"))
    assert sorted(contents()) == ["run.sigmf-data", "run.sigmf-meta"]


@pytest.mark.parametrize("name", ["d.truth.csv", "d.track.csv"])
def test_an_input_is_never_replaced(name):
    Path(name).write_text(DRIVE)
    with pytest.raises(gnsslab.InputError, match=f"replace this run's input '{name}'"):
        gnsslab.simulate(output="d", trajectory=name, **SHORT)
    with pytest.raises(gnsslab.FlowgraphError, match="replace this run's input"):
        run_chain(gnsslab.b1_source(trajectory=name, **SHORT), gnsslab.recording_sink(path="d"))
    assert contents() == {name: DRIVE.encode()}


def test_a_recording_is_an_input_by_any_of_its_names():
    gnsslab.simulate(output="a", **SHORT)
    with pytest.raises(gnsslab.InputError, match="this run's input"):
        gnsslab.simulate(output="a", scenario="a.sigmf-meta")
    Path("link.json").symlink_to("a.sigmf-meta")
    with pytest.raises(gnsslab.InputError, match="this run's input"):
        check_output(Path("link.json"), ["a.sigmf-data"])
    with pytest.raises(gnsslab.InputError, match="name of a recording's file"):
        check_output(Path("a.sigmf-data"))


def test_a_second_writer_is_refused():
    first = RecordingWriter("two", FORMATS["cf32"])
    first.open()
    first.write(np.ones(5, np.complex64))
    before = contents()
    with pytest.raises(gnsslab.InputError, match="being written by another"):
        gnsslab.simulate(output="two", **SHORT)
    assert contents() == before
    first.close()

    graph, source = gr.top_block(), gnsslab.b1_source(**SHORT)
    for stored in ("ci8", "cf32"):
        graph.connect(source, gnsslab.recording_sink(format=stored))
    with pytest.raises(gnsslab.FlowgraphError, match="being written by another"):
        gnsslab.run_flowgraph(graph)


def test_of_two_writers_that_claim_a_new_name_together_one_is_refused(monkeypatch):
    first, second = RecordingName("two"), RecordingName("two")
    look = Path.stat

    def look_and_be_overtaken(path, **options):
        monkeypatch.setattr(Path, "stat", look)
        try:
            return look(path, **options)
        finally:
            first.claim()

    monkeypatch.setattr(Path, "stat", look_and_be_overtaken)
    with pytest.raises(gnsslab.InputError, match="being written by another"):
        second.claim()
    first.release()


def test_a_sink_needs_a_name():
    with pytest.raises(gnsslab.InputError, match="has no name"):
        gnsslab.recording_sink(path="")


def test_the_files_cover_the_samples_whenever_the_writer_is_killed():
    writer = RecordingWriter("a", FORMATS["cf32"])
    writer.annotations = [{"core:sample_start": 10 * n, "core:sample_count": 15} for n in range(99)]
    writer.open()
    for n in range(40):
        writer.begin_segment(Segment(20 * n, 30 * n, 1e9))
        writer.write(np.ones(20, np.complex64))
        found = metadata("a")
        assert [one["core:sample_start"] for one in found["captures"]] == [
            *range(0, 20 * n + 1, 20)
        ]
        assert found["annotations"] == writer.annotations[: 2 * n + 2]
    writer.close()
    cut = {"core:sample_start": 790, "core:sample_count": 10, "gnsslab:incomplete": True}
    assert metadata("a")["annotations"][-2:] == [writer.annotations[78], cut]


def test_on_a_full_disk_the_metadata_is_finished_in_place(monkeypatch):
    writer = RecordingWriter("a", FORMATS["cf32"])
    writer.annotations = [{"core:sample_start": 5, "core:sample_count": 50}]
    writer.open()
    writer.write(np.ones(20, np.complex64))
    monkeypatch.setattr(Path, "write_text", lambda *_: Path("/dev/full").write_bytes(b"0"))
    writer.close()
    assert metadata("a")["annotations"][0]["core:sample_count"] == 15


def test_a_writer_can_keep_all_but_the_samples():
    gnsslab.simulate(output="a", **SHORT)
    writer = RecordingWriter("a", FORMATS["ci8"], keeps_samples=False)
    writer.open()
    writer.add_truth(gnsslab.B1Simulator(**SHORT).truth())
    writer.write(FORMATS["ci8"].empty(10))
    writer.close()
    assert sorted(contents()) == ["a.sigmf-meta", "a.truth.csv"]
    assert metadata("a")["global"]["core:metadata_only"]
    with pytest.raises(gnsslab.InputError, match="samples of 'a' were not kept"):
        gnsslab.verify("a")


def test_a_pipe_or_a_link_is_written_through_and_not_replaced():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:  # noqa: PTH123
        replace_text(Path("pipe"), "rows")
        assert reader.read() == "rows" and Path("pipe").is_fifo()
    Path("link").symlink_to("target")
    replace_text(Path("link"), "rows")
    assert Path("link").is_symlink() and Path("target").read_text() == "rows"


def test_a_dash_is_refused_where_it_cannot_mean_a_pipe():
    gnsslab.simulate(output="a", **SHORT)
    for write in (
        lambda: gnsslab.recording_sink(path="-"),
        lambda: gnsslab.verify("a", output="-"),
        lambda: check_output(Path("-")),
    ):
        with pytest.raises(gnsslab.InputError, match="needs a file"):
            write()


def test_a_folder_can_move_and_a_changed_input_is_noticed(tmp_path):
    Path("old/in").mkdir(parents=True)
    Path("old/in/drive.csv").write_text(DRIVE)
    gnsslab.simulate(output="old/a", trajectory="old/in/drive.csv", **SHORT)
    assert str(tmp_path) not in Path("old/a.sigmf-meta").read_text()
    Path("old").rename("new")
    gnsslab.simulate(output="b", scenario="new/a.sigmf-meta", backend="cpu")
    assert Path("b.sigmf-data").read_bytes() == Path("new/a.sigmf-data").read_bytes()
    assert list(metadata("b")["global"]["gnsslab:inputs"]) == ["./new/in/drive.csv"]

    Path("new/in/drive.csv").write_text(DRIVE.replace("114", "115"))
    with pytest.raises(gnsslab.InputError, match=r"drive\.csv' has changed since"):
        gnsslab.B1Simulator(scenario="new/a.sigmf-meta")
    gnsslab.B1Simulator(scenario="new/a.sigmf-meta", trajectory="new/in/drive.csv", backend="cpu")


def test_the_way_to_a_home_folder_is_not_spelt_out(tmp_path, monkeypatch):
    Path("alice").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "alice"))
    Path("alice/drive.csv").write_text(DRIVE)
    gnsslab.simulate(output="a", trajectory="alice/drive.csv", **SHORT)
    assert "alice" not in Path("a.sigmf-meta").read_text()
    again = gnsslab.B1Simulator(scenario="a.sigmf-meta", backend="cpu")
    assert again.settings["trajectory"] == str(tmp_path / "alice/drive.csv")


def started(*arguments, **options):
    command = [*forked_python(), *GNSSLAB[1:], *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def test_piped_samples_are_the_files():
    gnsslab.simulate(output="a", format="ci8", **SHORT)
    out, error = started(
        "simulate", "-o", "-", "--format", "ci8", "--duration", "0.002", *OPTIONS
    ).communicate()
    assert out == Path("a.sigmf-data").read_bytes()
    assert b"0.002 s at 4 MS/s" in error
    assert len(contents()) == 3


def test_piped_bursts_are_the_files_and_decode():
    Path("s.csv").write_text("time_s,payload\n0.001,ff\n")
    record_schedule(Path("s.csv"), "a", RecordingSettings(samp_rate=8e6, backend="cpu"))
    band = ["--rate", "8M", "--backend", "cpu"]
    out, _ = started("rdss", "simulate", "s.csv", "-o", "-", *band).communicate()
    assert out == Path("a.sigmf-data").read_bytes()
    narrow = ["--format", "cf32", "--codes", "0", "--frequency-max", "50", "--json"]
    reader = started("rdss", "decode", "-", *band, *narrow, stdin=subprocess.PIPE)
    assert [burst["payload"] for burst in json.loads(reader.communicate(out)[0])] == ["ff"]


def test_a_schedule_is_never_replaced():
    Path("b.truth.csv").write_text("time_s,payload\n0,ff\n")
    with pytest.raises(gnsslab.InputError, match="this run's input"):
        record_schedule(Path("b.truth.csv"), "b", RecordingSettings(backend="cpu"))


def test_an_endless_pipe_is_read_as_far_as_needed_and_ends_when_its_reader_leaves():
    with started("simulate", "-o", "-", *OPTIONS) as sender:
        start = open_start(f"/dev/fd/{sender.stdout.fileno()}", 0.002, format="cf32", samp_rate=4e6)
        sender.stdout.close()
        assert (sender.wait(120), sender.stderr.read()) == (128 + signal.SIGPIPE, b"")
    with start.spool:
        assert np.array_equal(start.read(0, 8000), gnsslab.B1Simulator(**SHORT).render(0, 8000))


@pytest.mark.parametrize("has_idle_reader", [False, True])
def test_a_signal_ends_a_flowgraph_that_waits_on_a_fifo(has_idle_reader):
    os.mkfifo("p.sigmf-data")
    body = f"""
idle = {has_idle_reader} and os.open("p.sigmf-data", os.O_RDONLY | os.O_NONBLOCK)
graph, source = gr.top_block(), gnsslab.b1_source(**ONE_SATELLITE)
graph.connect(source, gnsslab.recording_sink(path="p"))
ending = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGTERM))
source._note_work = lambda *_: ending.ident or ending.start()
gnsslab.run_flowgraph(graph)
"""
    result = script(body)
    assert (result.returncode, result.stderr) == (143, "gnsslab: stopped by SIGTERM\n")


def test_a_sum_of_two_skies_is_not_passed_off_as_one(caplog):
    graph, adder = gr.top_block(), blocks.add_cc()
    source = gnsslab.b1_source(**SHORT, outputs=[{"name": "a"}, {"name": "b"}])
    for port in range(2):
        graph.connect((source, port), (adder, port))
    graph.connect(adder, gnsslab.recording_sink(path="sum"))
    graph.connect(source, gnsslab.recording_sink(path="alone"))
    gnsslab.run_flowgraph(graph)
    assert caplog.text.count("sums several") == caplog.text.count("'sum.sigmf-data' sums") == 1


def test_a_name_may_begin_with_a_tilde_that_is_no_user_s():
    Path("~nobody-here.toml").write_text("seed = 3")
    gnsslab.simulate(output="~nobody-here", scenario="~nobody-here.toml", **SHORT)
    assert open_start("~nobody-here", 1).fields["gnsslab:scenario"]["seed"] == 3
