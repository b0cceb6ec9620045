"""gnsslab verify."""

import json
from pathlib import Path

import numpy as np
from gnuradio.gnsslab import verify

from support.commands import gnsslab
from support.recordings import ONE, record, spoiled


def test_the_command_reports_and_sets_its_status(tmp_path):
    good = record(tmp_path / "good", **ONE)
    result = gnsslab("verify", f"{good}.sigmf-data")
    assert (result.returncode, result.stdout.splitlines()[-1][:5]) == (0, "PASS:")
    assert "| C23 B1I |" in Path(f"{good}.verify.md").read_text()
    assert Path(f"{good}.verify.png").read_bytes().startswith(b"\x89PNG")
    bad = spoiled(good, tmp_path / "bad", np.conj)
    result = gnsslab("verify", bad, "--json", "-o", tmp_path / "x")
    assert (result.returncode, json.loads(result.stdout)["verdict"]) == (1, "fail")
    assert json.loads(result.stdout) == verify(bad)
    assert "conjugated" in (tmp_path / "x.md").read_text()


def test_an_inconclusive_result_is_not_a_success(tmp_path):
    weak = record(tmp_path / "weak", **ONE | {"duration_s": 0.05, "cn0_dbhz": 20})
    result = gnsslab("verify", weak)
    assert (result.returncode, result.stdout.splitlines()[-1][:13]) == (3, "INCONCLUSIVE:")
