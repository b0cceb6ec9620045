"""Compiles and runs example flowgraphs. No radio is ever opened or searched for."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from .commands import run

ROOT = Path(__file__).parents[2]

# Takes the place of gnuradio.uhd: the source plays radio.in, and the sink records radio.out.
_WITH_STAND_IN_RADIO = """
import runpy, sys
from unittest.mock import Mock
import gnuradio
from gnuradio import blocks, gr

class Radio(gr.hier_block2):
    def __getattr__(self, name):
        return Mock() if name.startswith("set_") else super().__getattr__(name)

def source(*_):
    radio = Radio("source", gr.io_signature(0, 0, 0), gr.io_signature(1, 1, 8))
    radio.connect(blocks.file_source(8, "radio.in"), radio)
    return radio

def sink(*_):
    radio = Radio("sink", gr.io_signature(1, 1, 8), gr.io_signature(0, 0, 0))
    radio.connect(radio, blocks.file_sink(8, "radio.out"))
    return radio

gnuradio.uhd = sys.modules["gnuradio.uhd"] = Mock(usrp_source=source, usrp_sink=sink)
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def compile_example(name, folder):
    if not shutil.which("grcc"):
        pytest.skip("grcc is not installed")
    environment = {**os.environ, "GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(folder)}
    result = run(["grcc", "-o", folder, ROOT / "examples" / f"{name}.grc"], env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    return folder / f"{name}.py"


def run_example(name, folder, *arguments):
    """Return what the example printed."""
    script = compile_example(name, folder)
    result = run([sys.executable, "-c", _WITH_STAND_IN_RADIO, script, *arguments], cwd=folder)
    assert result.returncode == 0, result.stderr
    return result.stdout


def first_output(name, folder, wanted):
    """Run an endless Qt example offscreen until it prints a line with that text, and return it."""
    pytest.importorskip("PyQt5")
    command = ["timeout", "120", "stdbuf", "-oL", sys.executable, compile_example(name, folder)]
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "HOME": str(folder)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        line = next((line for line in process.stdout if wanted in line), "")
        process.terminate()
        process.communicate()
    return line
