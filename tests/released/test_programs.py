"""Flowgraphs, scripts and commands that were written for a released version still work."""

import ast

import numpy as np
import pytest
import yaml
from gnuradio import gnsslab

from support.commands import read_csv
from support.companion import BLOCKS, HAS_UHD, RELEASED, ROOT, compile_once, run_script
from support.manual import code_blocks, run_page

EXAMPLES, FLOWGRAPHS = RELEASED / "examples", RELEASED / "flowgraphs"
BUILD = """
import runpy, sys
from PyQt5 import Qt
application = Qt.QApplication([])
graph = runpy.run_path(sys.argv[1])["every_field"]()
named = [one for name, one in vars(graph).items() if not name.startswith("_")]
print("blocks:", sum("gnsslab" in type(one).__module__ for one in named))
"""
SHORT_RUNS = {
    "burst_load_test.py": ("--load", 100, "--duration", 0.02),
    "sensitivity_sweep.py": ("--cn0", 42, "--trials", 1),
    "train_then_transmit.py": ("--duration", 0.01),
}


def has_changed(example):
    today = ROOT / "examples" / example.relative_to(EXAMPLES)
    return not today.exists() or today.read_bytes() != example.read_bytes()


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    changed = filter(has_changed, EXAMPLES.glob("*.grc"))
    return compile_once([FLOWGRAPHS / "every_field.grc", *changed], tmp_path_factory, "released")


def given_settings(script):
    """Return the keywords that each of our blocks gets in a generated script, less blank ones."""
    return {
        (ast.unparse(node.targets[0]), word.arg): ast.unparse(word.value)
        for node in ast.walk(ast.parse(script.read_bytes()))
        if isinstance(node, ast.Assign) and ast.unparse(node.value).startswith("gnsslab.")
        for word in node.value.keywords
        if ast.unparse(word.value) not in ("None", "''")
    }


def test_a_saved_flowgraph_compiles_with_no_field_lost(compiled):
    released = given_settings(FLOWGRAPHS / "every_field.py")
    assert len(released) > 200
    today = given_settings(compiled / "every_field.py")  # with the newer fields too
    assert {key: today.get(key) for key in released} == released


@pytest.mark.parametrize("compiler", ["released", "today's"])
def test_every_block_of_a_saved_flowgraph_constructs(request, files, compiler):
    pytest.importorskip("gnuradio.qtgui")
    folder = FLOWGRAPHS if compiler == "released" else request.getfixturevalue("compiled")
    sent = gnsslab.dpd_test_signal()[:4000]
    np.save(files / "sent.npy", sent)
    np.save(files / "received.npy", sent - 0.3 * sent * abs(sent) ** 2)
    (files / "build").write_text(BUILD)
    result = run_script(files / "build", files, folder / "every_field.py")
    assert result.returncode == 0 and "blocks: 23" in result.stdout, result.stdout + result.stderr


def test_a_generated_script_runs(tmp_path):
    result = run_script(FLOWGRAPHS / "b1_to_file.py", tmp_path, "-d", 0.01)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "b1i.sigmf-data").stat().st_size == 2 * 50_000
    assert len(read_csv(tmp_path / "b1i.truth.csv")) == 14


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.grc")))
def test_an_example_flowgraph_keeps_its_fields(compiled, name):
    example = EXAMPLES / f"{name}.grc"
    ours = [b for b in yaml.safe_load(example.read_bytes())["blocks"] if "gnsslab_" in b["id"]]
    assert ours
    for block in ours:
        definition = yaml.safe_load((BLOCKS / f"{block['id']}.block.yml").read_bytes())
        fields = {"comment", *(parameter["id"] for parameter in definition["parameters"])}
        assert block["parameters"].keys() <= fields
    if has_changed(example) and (HAS_UHD or "uhd" not in name):
        assert (compiled / f"{name}.py").exists()


@pytest.mark.parametrize(
    ("name", "seconds", "sample_bytes", "least_samples"),
    [("b1_uhd", 0.01, 4, 250_000), ("dpd_b1_uhd", 0.01, 8, 250_000), ("rdss_gated_uhd", 0.1, 8, 1)],
)
def test_an_example_still_reaches_a_radio(
    compiled, radio, name, seconds, sample_bytes, least_samples
):
    usrp = radio("uhd", lockstep=1)
    result = usrp.python(compiled / f"{name}.py", "-d", seconds)
    assert result.returncode == 0, result.stderr
    assert len(usrp.sent(f"V{sample_bytes}")) >= least_samples and usrp.sent("u1").any()
    assert {(one["rate"], one["gain"]) for one in usrp.events("burst")} == {(25e6, 0)}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("scenarios/*.toml")))
def test_an_example_scenario_opens(name):
    assert gnsslab.B1Simulator(scenario=EXAMPLES / "scenarios" / name, backend="cpu").truth(0, 1)


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_an_example_script_runs(tmp_path, name):
    if not has_changed(EXAMPLES / name):
        pytest.skip("today's example is the same")
    result = run_script(EXAMPLES / name, tmp_path, *SHORT_RUNS[name])
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("name", sorted(path.name for path in (RELEASED / "manual").iterdir()))
def test_what_the_manual_showed_runs(tmp_path, program, radio, name):
    page = RELEASED / "manual" / name
    today = ROOT / name if name == "README.md" else ROOT / "docs" / name
    shown = list(code_blocks(today)) if today.exists() else []
    if not [block for block in code_blocks(page) if block not in shown]:
        pytest.skip("today's manual shows the same")
    run_page(page, EXAMPLES, tmp_path, program, radio)
