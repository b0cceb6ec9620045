"""The block definitions and examples, through Companion's own compiler."""

import inspect
import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from gnuradio.gnsslab.simulator.settings import Settings

from support.commands import metadata, read_csv, run

ROOT = Path(__file__).parents[2]


@pytest.fixture
def compiled(tmp_path):
    if not shutil.which("grcc"):
        pytest.skip("grcc is not installed")

    def compile_example(name):
        environment = {**os.environ, "GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(tmp_path)}
        result = run(["grcc", "-o", tmp_path, ROOT / "examples" / f"{name}.grc"], env=environment)
        assert result.returncode == 0, result.stdout + result.stderr
        return tmp_path / f"{name}.py"

    return compile_example


def test_the_file_example_makes_a_recording(compiled, tmp_path):
    result = run([sys.executable, compiled("b1_to_file"), "-d", "1.1"], cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "b1i.sigmf-data").stat().st_size == 2 * 5_500_000
    assert metadata(tmp_path / "b1i")["captures"][0]["core:frequency"] == 1561.098e6
    assert len(read_csv(tmp_path / "b1i.truth.csv")) == 2 * 14


def test_companion_offers_every_setting_under_its_own_name():
    block = yaml.safe_load((ROOT / "grc" / "gnsslab_b1_source.block.yml").read_text())
    names = {parameter["id"] for parameter in block["parameters"]}
    assert names == {*inspect.signature(Settings).parameters, "output_type", "backend", "threads"}
    assert all(f"    {name}=" in block["templates"]["make"] for name in names)
