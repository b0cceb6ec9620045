"""The example flowgraphs, through Companion's own compiler. No radio is ever opened."""

import inspect
import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest
import yaml
from gnuradio import gnsslab
from gnuradio.gnsslab.dpd.training import Trainer
from gnuradio.gnsslab.files.coefficients import load_coefficients

from support.commands import run
from support.companion import ROOT, compile_example
from support.predistortion import lte, random_model, score

# Runs a compiled example with a file in place of gr-uhd, which is never imported.
STAND_IN = """
import runpy, sys, types
import gnuradio
from gnuradio import blocks, gr

class Radio(gr.hier_block2):
    def __init__(self, *arguments):
        super().__init__("radio", gr.io_signature(1, 1, 8), gr.io_signature(0, 0, 0))
        self.connect(self, blocks.file_sink(8, "radio.cf32"))
        self.set_samp_rate = self.set_center_freq = self.set_antenna = lambda *arguments: None
        self.set_gain = lambda gain, channel: print("gain", gain)
        self.get_samp_rate = lambda: granted

granted = float(sys.argv.pop(1))
uhd = types.SimpleNamespace(usrp_sink=Radio, stream_args=dict)
gnuradio.uhd = sys.modules["gnuradio.uhd"] = uhd
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.parametrize("name", ["aph_dpd", "dpd_trainer", "pa_model"])
def test_companion_offers_every_setting_under_its_own_name(name):
    block = yaml.safe_load((ROOT / "grc" / f"gnsslab_{name}.block.yml").read_text())
    settings = {*inspect.signature(getattr(gnsslab, name)).parameters}
    if "settings" in settings:
        settings ^= {"settings", *inspect.signature(Trainer).parameters}
    assert {parameter["id"] for parameter in block["parameters"]} == settings
    assert all(f"    {setting}=" in block["templates"]["make"] for setting in settings)


def test_the_loop_example_linearises_its_amplifier(tmp_path):
    pytest.importorskip("gnuradio.qtgui")
    command, log = [sys.executable, compile_example("dpd_loop", tmp_path)], tmp_path / "log"
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    with log.open("w") as file:
        window = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 60
        while "finished" not in log.read_text():
            assert window.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
    finally:
        window.kill()
        window.wait()
    assert score(load_coefficients(tmp_path / "dpd.json"), lte(seed=1)).spurious < -70


def test_the_radio_example_sends_predistorted_b1c_at_the_lowest_gain(tmp_path):
    script, model = compile_example("dpd_b1_uhd", tmp_path), random_model()
    (tmp_path / "dpd.json").write_text(json.dumps(model))

    def transmit_at(rate):
        arguments = [rate, script, "-c", "dpd.json", "-d", "0.01"]
        return run([sys.executable, "-c", STAND_IN, *arguments], cwd=tmp_path)

    result = transmit_at(25e6)
    assert (result.returncode, result.stdout) == (0, "gain 0\n"), result.stderr
    b1c = gnsslab.B1Simulator(samp_rate=25e6, signals="B1C").render(0, 250_000)
    sent = np.fromfile(tmp_path / "radio.cf32", np.complex64)
    assert np.array_equal(sent, gnsslab.Predistorter(model).process(b1c))
    assert "runs at 30.72 MS/s" in transmit_at(30.72e6).stderr
