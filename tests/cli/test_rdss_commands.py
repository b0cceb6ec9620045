"""gnsslab rdss, from a schedule to a recording and back."""

import json

import pytest
from gnuradio import gnsslab, gr

from support import commands

SCHEDULE = """id,time_s,subcarrier,code,frequency_offset_hz,payload
007,0.0123456789,-1,5,1500,00112233
first,0,0,0,,48656c6c6f
"""


@pytest.mark.parametrize("options", [(), ("--no-noise", "--format", "ci16")])
def test_the_commands_write_annotated_bursts_and_read_them_back(tmp_path, options):
    (tmp_path / "s.csv").write_text(SCHEDULE)
    commands.succeed("rdss", "simulate", tmp_path / "s.csv", "-o", tmp_path / "out", *options)
    recording = pytest.importorskip("sigmf").sigmffile.fromfile(str(tmp_path / "out.sigmf-meta"))
    recording.validate()
    notes = recording.get_annotations()
    assert [(note["core:label"], note["core:sample_start"]) for note in notes] == [
        ("first", 0),
        ("007", 308641),
    ]
    search = ("--codes", "0,5", "--subcarriers", "-1,0", "--frequency-max", 2000, "--json")
    result = commands.succeed("rdss", "decode", tmp_path / "out.sigmf-data", *search, "--center", 1)
    found = json.loads(result.stdout)
    assert "--center has no effect" in result.stderr
    for note, burst in zip(notes, found, strict=True):
        assert burst["crc_ok"]
        assert all(
            burst[key] == note[f"gnsslab:{key}"] for key in ("payload", "subcarrier", "code")
        )
        assert burst["time_s"] == pytest.approx(note["gnsslab:time_s"], abs=1e-8)


def test_the_traffic_block_plays_a_schedule_as_the_command_does(tmp_path):
    (tmp_path / "s.csv").write_text(SCHEDULE)
    commands.succeed("rdss", "simulate", tmp_path / "s.csv", "-o", tmp_path / "command")
    graph, source = gr.top_block(), gnsslab.rdss_source(wait_for_sender=True)
    graph.msg_connect(gnsslab.rdss_traffic(schedule=tmp_path / "s.csv"), "bursts", source, "bursts")
    graph.connect(source, gnsslab.recording_sink(path=tmp_path / "graph"))
    gnsslab.run_flowgraph(graph)
    assert (tmp_path / "graph.sigmf-data").read_bytes() == (
        tmp_path / "command.sigmf-data"
    ).read_bytes()


@pytest.mark.parametrize(
    ("row", "options"), [("x,1,2,0,0,aa\n", ()), ("x,1,0,0,0,aa\n", ("--duration", 1))]
)
def test_a_bad_row_is_named_before_anything_is_written(tmp_path, row, options):
    (tmp_path / "s.csv").write_text(SCHEDULE + row)
    result = commands.gnsslab(
        "rdss", "simulate", tmp_path / "s.csv", "-o", tmp_path / "out", "--backend", "cpu", *options
    )
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "line 4" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["s.csv"]
