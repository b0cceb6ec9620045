"""Compiles flowgraphs against the installed blocks, and runs them without a screen."""

import fcntl
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import matplotlib
import pytest
import yaml
from gnuradio import gr
from gnuradio.gnsslab.installation.locations import PACKAGE

from .commands import forked_python, python

ROOT = Path(__file__).parents[2]
BLOCKS = PACKAGE / "grc"
RELEASED = ROOT / "tests" / "released" / "0.1.0"
STOCK = Path(gr.prefix(), "share/gnuradio/grc/blocks")
HAS_UHD = (STOCK / "uhd_usrp_sink.block.yml").exists()


def offscreen(home, **variables):
    """Return an environment that leaves the user's screen and settings alone."""
    caches = {
        "CUPY_CACHE_DIR": str(Path.home() / ".cupy" / "kernel_cache"),
        "MPLCONFIGDIR": matplotlib.get_cachedir(),
    }
    kept = {k: v for k, v in os.environ.items() if not re.match(r"XDG_|(WAYLAND_)?DISPLAY", k)}
    own = {
        "HOME": str(home),
        "XDG_RUNTIME_DIR": str(home),
        "QT_QPA_PLATFORM": "offscreen",
        "GR_CONF_LOG_LOG_LEVEL": "warn",  # in a new home, 3.10.12 prints a note among the results
    }
    return caches | kept | own | variables


def _stock_blocks(flowgraphs, folder):
    """Gather the definitions that are used, since parsing all of GNU Radio's takes seconds."""
    words = {b"options"}.union(*(re.findall(rb"\w+", Path(one).read_bytes()) for one in flowgraphs))
    folder.mkdir(exist_ok=True)
    for path in [*STOCK.glob("*.block.yml"), *STOCK.glob("*.domain.yml")]:
        named = re.search(rb"(?m)^id: *(\w+)", path.read_bytes())
        is_used = path.name.endswith(".domain.yml") or not named or named[1] in words
        if is_used and not path.name.startswith("gnsslab_"):
            shutil.copy(path, folder)
    return folder


def grcc(flowgraphs, folder):
    program = Path(gr.prefix(), "bin", "grcc")
    if not program.exists():
        pytest.skip("grcc is not installed")
    stock = _stock_blocks(flowgraphs, folder / "stock")
    environment = offscreen(
        folder, GRC_BLOCKS_PATH=str(BLOCKS), GR_CONF_GRC_GLOBAL_BLOCKS_PATH=str(stock)
    )
    return python(program, "-o", folder, *flowgraphs, env=environment, cwd=folder)


def write_flowgraph(path, blocks, connections, **options):
    """`blocks` gives each block's kind and fields, by its name."""
    states = {"coordinate": [0, 0], "rotation": 0, "state": "enabled"}
    graph = {
        "options": {"parameters": {"id": path.stem, **options}, "states": states},
        "blocks": [
            {"name": name, "id": kind, "parameters": fields, "states": states}
            for name, (kind, fields) in blocks.items()
        ],
        "connections": connections,
        "metadata": {"file_format": 1},
    }
    path.write_text(yaml.safe_dump(graph, sort_keys=False))
    return path


def compile_once(flowgraphs, tmp_path_factory, name):
    """Return a folder of their scripts, which the first of the run's workers to ask compiles."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"compiled-{name}"
    folder.mkdir(exist_ok=True)
    with (folder / "done").open("a") as done:
        fcntl.flock(done, fcntl.LOCK_EX)
        if not os.fstat(done.fileno()).st_size:
            result = grcc([one for one in flowgraphs if HAS_UHD or "uhd" not in one.name], folder)
            assert result.returncode == 0, result.stdout + result.stderr
            done.write("yes")
    return folder


def isolated_python():
    return [*forked_python(), str(Path(__file__).with_name("isolated.py"))]


def run_script(script, folder, *arguments, **variables):
    return python(script, *arguments, cwd=folder, env=offscreen(folder, **variables))


def run_window(script, folder, is_enough, radio=None):
    """Run a Qt flowgraph until what it has printed is enough, close it, and return that text."""
    pytest.importorskip("gnuradio.qtgui")
    log, environment = folder / "printed.txt", radio.environment() if radio else offscreen(folder)
    command = [*(isolated_python() if radio else forked_python()), script]
    with log.open("w") as file:
        window = subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 180
        while not is_enough(log.read_text()):
            assert window.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        window.terminate()
        assert window.wait(60) == 0, log.read_text()
    finally:
        window.kill()
        window.wait()
    return log.read_text()
