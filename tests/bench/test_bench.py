"""The benchmarks run, check what they time, and survive a failure. No speed is asserted."""

import gc
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from gnuradio.gnsslab.bench import USUAL_CASES, b1, memory
from gnuradio.gnsslab.bench.capacity import SPARE, most_held
from gnuradio.gnsslab.bench.figures import Options, WrongResultError, checked_db
from gnuradio.gnsslab.bench.runner import Step, run_steps
from gnuradio.gnsslab.bench.timing import run_timed
from gnuradio.gnsslab.compute.render.cpu import CpuRenderer

from support import steps
from support.commands import gnsslab, succeed
from support.companion import RELEASED


def test_every_case_gives_checked_figures_as_json_and_plots(backend, tmp_path):
    cases = [*USUAL_CASES, *["study"] * (backend == "cuda")]
    result = succeed("bench", *cases, "--quick", "--json", "-o", tmp_path, "--backend", backend)
    report = json.loads(result.stdout)
    assert report == json.loads((tmp_path / "bench.json").read_text())
    assert (report["format_version"], report["failures"]) == (1, [])
    assert list(dict.fromkeys(figure["case"] for figure in report["figures"])) == cases
    assert {"b1", "rdss", "dpd"} <= set(cases)
    for figure in report["figures"]:
        assert figure["name"] in result.stderr
        if figure["case"] in ("b1", "rdss", "dpd"):
            assert figure["error_db"] < -60
    released = json.loads((RELEASED / "files" / "bench.json").read_text())
    assert released.keys() <= report.keys()
    assert released["figures"][0].keys() <= report["figures"][0].keys()
    assert {"real_time.png", "restarts_host_memory.png"} <= {
        path.name for path in tmp_path.iterdir()
    }


def test_the_chain_carries_a_signal_that_is_acquired():
    report = json.loads(succeed("bench", "chain", "--quick", "--json", "--backend", "cpu").stdout)
    assert report["figures"][0]["unit"] == "underruns"
    assert re.search(r"([1-9]\d*) of \1 found", report["figures"][0]["note"])
    assert report["figures"][-1]["name"] == "from a state to the radio's output"
    assert report["figures"][-1]["value"] > 0


@pytest.mark.parametrize("fault", ["skipped", "a channel short", "a sample late"])
def test_a_wrong_kernel_gives_no_figure(monkeypatch, fault):
    render = CpuRenderer.render

    def wrong(self, plan, first, out):
        if fault == "skipped" and len(out) > 1000:
            return 0
        if fault == "a channel short":
            plan = replace(plan, channels=plan.channels[:, 1:].copy())
        return render(self, plan, first + (fault == "a sample late"), out)

    monkeypatch.setattr(CpuRenderer, "render", wrong)
    with pytest.raises(WrongResultError):
        next(b1.STEPS[0](Options(backend="cpu", quick=True)))


def test_nan_is_never_right():
    with pytest.raises(WrongResultError):
        checked_db(np.array([np.nan, 1]), np.ones(2))


def test_a_step_that_raises_crashes_or_hangs_loses_nothing_else():
    plan = [Step("x", steps.raises), Step("x", steps.crashes), Step("x", steps.works)]
    plan += [Step("x", steps.hangs, patience_s=0.5), Step("x", steps.works)]
    results = [result[:2] for _, result in run_steps(plan, Options(backend="cpu"))]
    assert results == [
        ("before", 1),
        ("raises", "ZeroDivisionError: no"),
        ("crashes", "its process ended with status -9"),
        ("fine", 2),
        ("hangs", "it gave no figure in 0.5 s"),
        ("fine", 2),
    ]


@pytest.mark.parametrize(("fixed_s", "each_s"), [(0.1, 0.05), (0.02, 3e-4), (0.5, 0.2), (1, 0.1)])
def test_the_capacity_was_seen_to_run_and_is_near_the_most(fixed_s, each_s):
    tried = {}

    def speed_with(load):
        return tried.setdefault(load, 1 / (fixed_s + each_s * load))

    held, speed = most_held(speed_with, 12, 20_000, tries=5)
    most = max(int((1 / SPARE - fixed_s) / each_s), 0)
    assert 0.9 * most <= held <= most
    assert speed == tried[held or 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["warp"], "'warp' is not one of"),
        (["study"], "cuda"),
        (["--rate", "fast"], "samp_rate is 'fast'"),
        (["-o", "/dev/null/figures"], "cannot be written"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    result = gnsslab("bench", "--backend", "cpu", *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_restarts_leave_no_objects_behind():
    graph, heads = memory._every_engine(Options(backend="cpu"), 20_000, with_traffic=False)
    counts = []
    for _ in range(12):
        run_timed(graph)
        counts.append(len(gc.get_objects()))
        for head in heads:
            head.reset()
    assert counts[-1] - counts[1] < 300
