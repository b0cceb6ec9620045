"""A fault ends its own flowgraph with one line, however that is run, and harms nothing else."""

import signal
from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name

import pytest
import yaml
from gnuradio import blocks, gnsslab, gr

from support import navfiles
from support.commands import metadata, python
from support.companion import ROOT, grcc, run_script
from support.flowgraphs import CPU, ending_by_itself, script, wait_for, whole_bench

FAULTS = ["disk is full", "navigation data cover"]


def failing(fault, folder):
    """Return the settings of a source and a recording sink that meet that fault."""
    if fault == "disk is full":
        (folder / "out.sigmf-data").symlink_to("/dev/full")
    source = {"samp_rate": 4e6, "nav": str(navfiles.whole_sky(folder)), "offset_s": 6599.5, **CPU}
    return source | {"ionosphere": "off"}, {"path": str(folder / "out")}


def failing_graph(fault, folder):
    graph, (source, sink) = gr.top_block(), failing(fault, folder)
    graph.connect(gnsslab.b1_source(**source), gnsslab.recording_sink(**sink))
    return graph


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_raised_as_one_line_with_its_cause(tmp_path, capfd, fault):
    with pytest.raises(gnsslab.FlowgraphError, match=f"^gnsslab .*{fault}.*$") as raised:
        gnsslab.run_flowgraph(failing_graph(fault, tmp_path))
    assert isinstance(raised.value, RuntimeError)
    assert isinstance(raised.value.__cause__, gnsslab.InputError)
    assert capfd.readouterr().err == ""


HOST = """
signal.signal(signal.SIGTERM, lambda *_: print("signalled"))
atexit.register(print, "tidied up")
log = open("results.txt", "w")
log.write("an hour of results")
graph = gr.top_block()
graph.connect(gnsslab.b1_source(**{}), gnsslab.recording_sink(**{}))
graph.connect(blocks.null_source(8), blocks.throttle(8, 1e6), blocks.null_sink(8))
gc.collect()
graph.run()
print("carried on")
sys.exit({})
"""


@pytest.mark.parametrize(("fault", "own", "status"), [(FAULTS[0], 0, 1), (FAULTS[1], 7, 7)])
def test_a_bare_run_fails_the_host_only_after_its_clean_up(tmp_path, fault, own, status):
    result = script(HOST.format(*failing(fault, tmp_path), own), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (status, "carried on\ntidied up\n")
    (line,) = result.stderr.splitlines()
    assert fault in line
    assert (tmp_path / "results.txt").read_text() == "an hour of results"


def test_an_example_script_ends_with_one_line(tmp_path):
    (tmp_path / "out.sigmf-data").symlink_to("/dev/full")
    result = python(ROOT / "examples" / "train_then_transmit.py", "-o", tmp_path / "out")
    (line,) = [line for line in result.stderr.splitlines() if "using the CPU" not in line]
    assert result.returncode == 1 and "disk is full" in line


def saved_flowgraph(kind, fault, folder):
    states = {"coordinate": [0, 0], "rotation": 0, "state": "enabled"}
    names = ("b1_source", "recording_sink")
    options = {"id": kind, "generate_options": kind, "run_options": "run"}
    (folder / kind).mkdir()
    graph = {
        "options": {"parameters": options, "states": states},
        "blocks": [
            {
                "name": name,
                "id": f"gnsslab_{name}",
                "parameters": {key: str(value) for key, value in settings.items()},
                "states": states,
            }
            for name, settings in zip(names, failing(fault, folder / kind), strict=True)
        ],
        "connections": [[names[0], "0", names[1], "0"]],
        "metadata": {"file_format": 1},
    }
    (folder / f"{kind}.grc").write_text(yaml.safe_dump(graph, sort_keys=False))
    return folder / f"{kind}.grc"


def test_a_fault_closes_companions_window_and_ends_its_headless_script(tmp_path):
    pytest.importorskip("gnuradio.qtgui")
    cases = dict(zip(["qt_gui", "no_gui"], FAULTS, strict=True))
    compiled = grcc([saved_flowgraph(*case, tmp_path) for case in cases.items()], tmp_path)
    assert compiled.returncode == 0, compiled.stdout
    for kind, fault in cases.items():
        result = run_script(tmp_path / f"{kind}.py", tmp_path)
        assert result.returncode == 1
        (line,) = [line for line in result.stderr.splitlines() if "propagateSizeHints" not in line]
        assert fault in line


WORK = {
    "b1_source": "blocks.b1_source:b1_source._process",
    "aph_dpd": "blocks.aph_dpd:aph_dpd._begin",
    "pa_model": "blocks.pa_model:pa_model._process",
    "dpd_trainer": "dpd.training:Trainer.iterate",
    "acquisition_sink": "acquisition.engine:Engine.search",
    "rdss_traffic": "blocks.rdss_traffic:rdss_traffic._send_step",
    "rdss_source": "blocks.rdss_source:rdss_source._control",
    "rdss_receiver": "rdss.receiver:Receiver.feed",
    "recording_source": "blocks.recording_source:recording_source._process",
    "recording_sink": "io.recording:RecordingWriter.write",
}


@pytest.mark.parametrize("block", WORK)
def test_a_fault_in_any_block_ends_the_whole_bench(tmp_path, monkeypatch, block):
    def broken(*_, **__):
        raise RuntimeError("broken")

    graph, (owner, _, method) = whole_bench(tmp_path), WORK[block].rpartition(".")
    monkeypatch.setattr(resolve_name(f"gnuradio.gnsslab.{owner}"), method, broken)
    with pytest.raises(gnsslab.FlowgraphError) as raised, ending_by_itself(graph):
        gnsslab.run_flowgraph(graph)
    assert str(raised.value) == f"gnsslab {block}: RuntimeError: broken"


def into_file(source, path):
    graph = gr.top_block()
    graph.connect(source, blocks.throttle(8, 1e6), blocks.file_sink(8, str(path)))
    return graph


sees_stock_faults = pytest.mark.skipif(
    not hasattr(gr, "dictionary_logger_backend"), reason="needs GNU Radio 3.10.5"
)


@sees_stock_faults
@pytest.mark.parametrize("endless", [True, False])
def test_a_stock_file_sink_on_a_full_disk_ends_the_run(endless):
    graph = gr.top_block()
    graph.connect(blocks.vector_source_c([0] * 4000, endless), blocks.file_sink(8, "/dev/full"))
    one_line = r"^gnsslab: .*file_sink.*disk full\?$"
    with pytest.raises(gnsslab.FlowgraphError, match=one_line), ending_by_itself(graph):
        gnsslab.run_flowgraph(graph)


def test_flowgraphs_run_where_gnu_radio_keeps_no_log(tmp_path, monkeypatch):
    monkeypatch.delattr(gr, "dictionary_logger_backend", raising=False)
    with pytest.raises(gnsslab.FlowgraphError, match="disk is full"):
        gnsslab.run_flowgraph(failing_graph("disk is full", tmp_path))


@pytest.mark.parametrize("whose", ["ours", pytest.param("stock", marks=sees_stock_faults)])
def test_another_flowgraph_runs_on_to_its_end(tmp_path, whose):
    source, good = blocks.vector_source_c([1] * 1000, True), tmp_path / "good"
    innocent = into_file(source, good)
    guilty = (
        failing_graph("disk is full", tmp_path)
        if whose == "ours"
        else into_file(blocks.null_source(8), "/dev/full")
    )
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(gnsslab.run_flowgraph, innocent)
        try:
            wait_for(lambda: good.stat().st_size)
            with pytest.raises(gnsslab.FlowgraphError, match="full"):
                gnsslab.run_flowgraph(guilty)
            size = good.stat().st_size
            wait_for(lambda: run.done() or good.stat().st_size > size + 8 * 300_000)
            assert not run.done()
        finally:
            source.set_repeat(False)
        run.result()


# The search stands for one that takes far longer than anybody waits.
INTERRUPTED = """
from gnuradio.gnsslab.acquisition.engine import Engine
from gnuradio.gnsslab.core.cancellation import check_cancelled
def search(*_):
    wait_for(lambda: os.path.exists("out.sigmf-data") and os.path.getsize("out.sigmf-data"))
    os.kill(os.getpid(), int(sys.argv[1]))
    while True:
        check_cancelled()
        time.sleep(0.01)
Engine.search = search
atexit.register(print, "the script tidied up")
gnsslab.run_flowgraph(whole_bench("."))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_the_files_and_cancels_a_search(tmp_path, number):
    result = script(INTERRUPTED, int(number), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (128 + number, "the script tidied up\n")
    assert result.stderr.splitlines()[-1] == f"gnsslab: stopped by {number.name}"
    assert "gnsslab:clipped_samples" in metadata(tmp_path / "out")["global"]  # written on closing
