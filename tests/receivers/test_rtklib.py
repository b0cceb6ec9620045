"""RTKLIB finds the true track in our RINEX truth."""

import numpy as np
import pytest

from support.commands import read_csv, run, succeed

GPS = ("--signals", "L1CA", "--rate", "2.1M")
B1I = ("--signals", "B1I", "--rate", "3M")
BOTH = ("--signals", "B1I,B1C,L1CA", "--rate", "18M", "--center", "1568.259M")
VACUUM = ("--ionosphere", "off", "--troposphere", "off")


@pytest.fixture
def solve(tmp_path, record_property, program):
    rnx2rtkp = program("rnx2rtkp")

    def solve(*options, seconds=3, models="pos1-ionoopt=off\npos1-tropopt=off\n"):
        """Return the worst errors of position and velocity."""
        name = tmp_path / "run"
        succeed(
            *("simulate", "-o", name, "--duration", seconds, "--truth-rate", 10, "--format", "ci8"),
            *("--export", "rinex,track", "--no-noise", *options),
        )
        (tmp_path / "run.sigmf-data").unlink()
        (tmp_path / "rtklib.conf").write_text(f"{models}pos1-navsys=33\nout-outvel=on\n")
        command = [rnx2rtkp, "-k", tmp_path / "rtklib.conf", "-p", 0, "-m", 10, "-e"]
        output = run([*command, f"{name}.truth.obs", f"{name}.truth.nav"]).stdout
        fixes = np.array(
            [line.split()[2:] for line in output.splitlines() if line[0] != "%"], float
        )
        keys = ("x_m", "y_m", "z_m", "vx_m_s", "vy_m_s", "vz_m_s")
        true = np.array(
            [[row[key] for key in keys] for row in read_csv(f"{name}.track.csv")], float
        )
        assert len(fixes) == len(true) == 10 * seconds
        error_m = np.linalg.norm(fixes[:, :3] - true[:, :3], axis=1).max()
        error_m_s = np.linalg.norm(fixes[:, 13:16] - true[:, 3:], axis=1).max()
        record_property("error_m", float(error_m))
        record_property("error_m_s", float(error_m_s))
        return error_m, error_m_s

    return solve


@pytest.mark.parametrize(
    "options",
    [
        B1I,
        GPS,
        (*B1I, "--trajectory", "circle,speed_m_s=30,radius_m=500", "--offset", 100.3),
        (*GPS, "--trajectory", "orbit", "--position", "30,114,550e3"),
    ],
    ids=["B1I", "GPS", "B1I circle", "GPS orbit"],
)
def test_rtklib_solves_the_built_in_sky(solve, options):
    error_m, error_m_s = solve(*options, *VACUUM)
    assert error_m < 0.05
    assert error_m_s < 0.1


def test_rtklib_solves_both_systems_of_a_real_sky_in_motion(solve, merged_nav):
    options = ("--nav", merged_nav, "--trajectory", "line,speed_m_s=250", "--offset", 1000)
    assert solve(*BOTH, *VACUUM, *options, seconds=1)[0] < 0.05


def test_rtklib_removes_the_receiver_s_clock(solve, tmp_path):
    (tmp_path / "clock.toml").write_text("clock_offset_s = 0.002\nclock_drift_ppm = 2\n")
    options = ("--scenario", tmp_path / "clock.toml", "--trajectory", "line,speed_m_s=250")
    assert solve(*GPS, *VACUUM, *options)[0] < 0.05


def test_rtklib_removes_gps_s_atmosphere_by_the_exported_coefficients(solve):
    models = "pos1-ionoopt=brdc\npos1-tropopt=saas\n"
    assert solve(*GPS, "--start", "2025-01-01T06:10", models=models)[0] < 0.05
