"""gnsslab inspect."""

import json

import numpy as np
from gnuradio.gnsslab import inspect

from support.commands import succeed
from support.gps import tone
from support.recordings import ONE, record, spoiled


def test_the_command_prints_a_report_or_json_and_plots(tmp_path):
    good, quick = record(tmp_path / "good", **ONE | {"duration_s": 0.15}), ("--clock-max", 0)
    assert succeed("inspect", good, *quick).stdout.endswith("No findings.\n")
    bad = spoiled(good, tmp_path / "bad", lambda x: x + tone(np.std(x), 0.1, len(x)))
    report = succeed("inspect", bad, *quick, "--plot", tmp_path / "a.png").stdout
    assert "spur +400.000 kHz from the centre (1561.498000 MHz), +0.0 dB" in report.replace(
        "-0.0", "+0.0"
    )
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    printed = json.loads(succeed("inspect", bad, *quick, "--json").stdout)
    assert printed["findings"] == inspect(bad, clock_max_ppm=0)["findings"]
