"""The blocks leave the process that runs them as they found it."""

import gc
import os
import sys
import weakref

import pytest
from gnuradio import blocks, gnsslab, gr

from support.commands import metadata, run
from support.flowgraphs import CPU, ONE_SATELLITE, script, wait_for, whole_bench


def short_graph():
    graph = gr.top_block()
    graph.connect(blocks.vector_source_c([0] * 10), gnsslab.pa_model(**CPU), blocks.null_sink(8))
    return graph


@pytest.mark.parametrize("switch_s", [1e-4, 0.0123])
def test_a_hosts_frozen_objects_and_switch_interval_are_kept(switch_s):
    usual_s, graph, frozen = sys.getswitchinterval(), short_graph(), []
    sys.setswitchinterval(switch_s)
    gc.freeze()
    try:
        found_s, fresh = sys.getswitchinterval(), []
        graph.run()
        assert sys.getswitchinterval() == found_s
        collectable = set(map(id, gc.get_objects()))
        assert id(fresh) in collectable and id(frozen) not in collectable
    finally:
        gc.unfreeze()
        sys.setswitchinterval(usual_s)


def test_running_blocks_outlive_their_last_reference_and_go_with_their_flowgraph(tmp_path):
    class Wrapper(gr.hier_block2):
        def __init__(self, inner):
            super().__init__("wrapper", gr.io_signature(1, 1, 8), gr.io_signature(0, 0, 0))
            self.connect(self, inner)

    graph, recorded = (
        whole_bench(tmp_path),
        [tmp_path / "out.sigmf-data", tmp_path / "x.sigmf-data"],
    )
    nested = gnsslab.recording_sink(path=tmp_path / "x", samp_rate=1e5)
    graph.connect(blocks.null_source(8), blocks.throttle(8, 1e5), Wrapper(Wrapper(nested)))
    nested = weakref.ref(nested)
    gc.collect()
    graph.start()
    for size in (0, 100_000):
        gc.collect()
        wait_for(lambda n=size: all(one.exists() and one.stat().st_size > n for one in recorded))
    graph.stop()
    graph.wait()
    assert nested() is not None
    del graph
    gc.collect()
    assert nested() is None


def test_a_dropped_flowgraph_lets_go_of_other_modules_blocks_at_once():
    graph, radio = gr.top_block(), blocks.null_sink(8)
    graph.connect(gnsslab.b1_source(**ONE_SATELLITE, duration_s=0.001), radio)
    gnsslab.run_flowgraph(graph)
    radio = weakref.ref(radio)
    del graph
    assert radio() is None


def test_a_block_serves_a_second_flowgraph_once_the_first_has_gone(tmp_path):
    source = gnsslab.b1_source(**ONE_SATELLITE, truth_rate_hz=1000)
    for name in ("first", "second"):
        graph, sink = gr.top_block(), gnsslab.recording_sink(path=tmp_path / name, samp_rate=4e6)
        graph.connect(source, blocks.head(8, 10_000), sink)
        graph.msg_connect(source, "truth", sink, "truth")
        gnsslab.run_flowgraph(graph)
        del graph, sink
        gc.collect()
        assert (tmp_path / f"{name}.sigmf-data").stat().st_size == 80_000


def test_a_script_may_end_while_its_flowgraph_runs(tmp_path):
    result = script("whole_bench('.').start(); gc.collect()", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "gnsslab:clipped_samples" in metadata(tmp_path / "out")["global"]  # written on closing


# Every tenth holds all the blocks. Prints what is in use before and after.
MANY = """
import ctypes
def use():
    gc.collect()
    time.sleep(0.2)  # a thread is listed for a moment after it has been joined
    ctypes.CDLL(None).malloc_trim(0)
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    print(len(os.listdir("/proc/self/task")), threading.active_count(),
          len(os.listdir("/proc/self/fd")),
          gr.basic_block_ncurrently_allocated(), gr.buffer_ncurrently_allocated(), resident)
def run(count):
    for number in range(count):
        if number % 10 == 0:
            graph = whole_bench(".", duration_s=0.003)
        else:
            graph = gr.top_block()
            source = gnsslab.b1_source(**ONE_SATELLITE, duration_s=0.001)
            graph.connect(source, gnsslab.recording_sink(path="out"))
        gnsslab.run_flowgraph(graph) if number % 20 < 10 else graph.run()
run(2)
use()
gc.freeze()  # which makes each run's collection short
run(100)
use()
"""


def test_a_hundred_flowgraphs_leave_threads_files_and_memory_where_they_began(tmp_path):
    # With one arena, the C library gives back all that is free.
    result = script(MANY, cwd=tmp_path, env=os.environ | {"MALLOC_ARENA_MAX": "1"})
    assert result.returncode == 0, result.stderr
    before, after = ([*map(int, line.split())] for line in result.stdout.splitlines())
    print(before, after)
    assert after[:-1] == before[:-1]
    assert after[-1] - before[-1] < 10e6  # one flowgraph's buffers are larger


def test_a_progress_bar_leaves_no_thread_and_no_start_method(tmp_path):
    code = f"""
import multiprocessing, threading
from gnuradio import gnsslab
gnsslab.simulate(output="a", duration_s=0.001, **{ONE_SATELLITE})
print(multiprocessing.get_start_method(allow_none=True), "tqdm" in str(threading.enumerate()))
"""
    assert run([sys.executable, "-c", code], cwd=tmp_path).stdout == "None False\n"
