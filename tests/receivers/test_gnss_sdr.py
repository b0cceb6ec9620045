"""A receiver that we did not write finds its position in our samples."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.commands import read_csv, run, succeed
from support.orbits import local_axes

POSITION = (30.0, 114.0, 50.0)


@pytest.fixture(scope="module")
def gnss_sdr(tmp_path_factory):
    program = shutil.which("gnss-sdr")
    found = program and re.search(r"(\d+)\.(\d+)\.(\d+)", run([program, "--version"]).stdout)
    if not found or tuple(map(int, found.groups())) < (0, 0, 21):
        pytest.skip("needs gnss-sdr 0.0.21 or later on PATH")
    return program


@pytest.mark.parametrize("sky", ["built-in", "real"])
def test_gnss_sdr_fixes_on_b1i(gnss_sdr, request, tmp_path, sky, record_property):
    if sky == "real":
        choice = ("--nav", request.getfixturevalue("merged_nav"), "--mask", 15)
    else:
        # One GEO: the three have the same Doppler, so their cross-correlation biases a receiver.
        choice = ("--satellites", "C23,C25,C27,C30,C32,C33,C38,C39,C41,C59")
    succeed(
        *("simulate", "-o", tmp_path / "samples", "--duration", 70, "--signals", "B1I", *choice),
        *("--rate", "5M", "--format", "ci8", "--ionosphere", "off"),
        *("--troposphere", "off", "--cn0", 48, "--position", ",".join(map(str, POSITION))),
    )
    prns = sorted({int(row["satellite"][1:]) for row in read_csv(tmp_path / "samples.truth.csv")})
    configuration = Path(__file__).with_name("gnss-sdr-b1i.conf").read_text()
    configuration += f"Channels_B1.count={len(prns)}\nChannels.in_acquisition={len(prns)}\n"
    configuration += "".join(f"Channel{n}.satellite={prn}\n" for n, prn in enumerate(prns))
    (tmp_path / "b1i.conf").write_text(configuration)
    command = [gnss_sdr, "--config_file=b1i.conf", "--log_dir=."]
    output = run(command, cwd=tmp_path, stdin=subprocess.DEVNULL).stdout
    (tmp_path / "samples.sigmf-data").unlink()
    (tmp_path / "output.txt").write_text(output)

    number = r"(-?[\d.]+(?:e-?\d+)?)"
    fixes = re.findall(
        rf"using (\d+) obs.*Lat = {number}.*Long = {number}.*Height = {number}", output
    )
    speeds = re.findall(rf"East: {number}.*North: {number}.*Up = {number}", output)
    assert len(fixes) >= 10, output[-3000:]
    fixes, speeds = np.array(fixes[-10:], float), np.array(speeds[-10:], float)
    error_m = np.linalg.norm(local_axes(fixes[:, 1:].mean(axis=0))[0] - local_axes(POSITION)[0])
    speed_m_s = np.linalg.norm(speeds.mean(axis=0))
    record_property("error_m", float(error_m))
    record_property("speed_m_s", float(speed_m_s))
    record_property("satellites", f"{fixes[:, 0].min():.0f} of {prns}")
    assert error_m < 1
    assert speed_m_s < 1
    # The receiver's own observation file lists the satellites in its last fix.
    last_epoch = next(tmp_path.glob("*.??O")).read_text().rpartition(">")[2]
    used = {int(prn) for prn in re.findall(r"^C(\d\d)", last_epoch, re.MULTILINE)}
    assert len(used) == fixes[-1, 0]
    geo, igso, meo = {*range(1, 6), 59, 60}, {*range(6, 11), 16, 38, 39, 40}, {*range(19, 38)}
    assert all(used & kind for kind in (geo, igso, meo, set(range(38, 59))))
