"""What dual-frequency and RTK receivers make of the exported observations."""

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.io.rinex import read_navigation
from gnuradio.gnsslab.simulator.past_run import PastRun
from gnuradio.gnsslab.systems import SIGNALS

from support.commands import read_csv, run
from support.orbits import CARRIER, WEEK, local_axes, path
from support.vehicles import PLACE

DAY = "2025-01-01T06:10:00"  # when the ionosphere is thickest


def pseudoranges(name):
    """Return the first signal's, at the first epoch."""
    lines = name.read_text().split("\n>")[1].splitlines()[1:]
    return {int(line[1:3]): float(line[3:17]) for line in lines}


@pytest.mark.parametrize("sky", ["built-in", "real"])
@pytest.mark.parametrize("pair", ["L1CA L5", "E1 E5a", "B1C B2a", "B1I B3I"])
def test_the_ionosphere_free_combination_gives_the_position(
    request, tmp_path, record_property, pair, sky
):
    high, low = pair.split()
    choice = {"start": DAY} if sky == "built-in" else {"nav": request.getfixturevalue("merged_nav")}
    made = gnsslab.simulate(
        **{"samp_rate": 12.5e6, "duration_s": 1e-4, "troposphere": "off", "backend": "cpu"}
        | choice,
        outputs=[{"name": one, "signals": one} for one in (high, low)],
        output=tmp_path / "run",
        export="rinex",
    )
    ranges = {one: pseudoranges(tmp_path / f"run.{one}.truth.obs") for one in made["outputs"]}
    system = SIGNALS[high].system
    (navigation,) = read_navigation([tmp_path / f"run.{high}.truth.nav"], [system]).values()
    start = PastRun(made["path"]).scenario.start

    def error_m(weights):
        """Take one step of least squares from the true position, with the ICD's equations."""
        design, residuals = [], []
        for one in navigation.ephemerides:
            residual = 0
            for signal, weight in weights.items():
                vacuum_m, _, azimuth, elevation = path(
                    one, signal, PLACE, np.array([float(start % WEEK)])
                )
                residual += weight * (ranges[signal][one.prn] - vacuum_m[0])
            level = np.cos(elevation[0])
            design.append(
                [level * np.sin(azimuth[0]), level * np.cos(azimuth[0]), np.sin(elevation[0]), 1]
            )
            residuals.append(residual)
        assert len(residuals) >= 6
        return np.linalg.norm(np.linalg.lstsq(design, residuals, rcond=None)[0][:3])

    share = 1 / (1 - (CARRIER[low] / CARRIER[high]) ** 2)
    combined_m = error_m({high: share, low: 1 - share})
    record_property("error_m", float(combined_m))
    assert combined_m < 0.05 and error_m({high: 1}) > 1


def test_rtklib_fixes_a_baseline_to_a_moving_antenna(program, tmp_path, record_property):
    base = (30.002, 114.001, 52)
    gnsslab.simulate(
        **{"samp_rate": 4e6, "signals": "L1CA,E1", "start": DAY, "format": "ci8", "noise": False},
        trajectory="circle,speed_m_s=6,radius_m=20",
        outputs=[
            {"name": "rover", "lever_arm_m": [1.2, 0.3, -0.5]},
            {"name": "base", "position": base},
        ],
        duration_s=2,
        truth_rate_hz=10,
        output=tmp_path / "run",
        export="rinex,track",
    )
    (tmp_path / "rtklib.conf").write_text("pos1-navsys=9\npos1-frequency=l1\n")
    files = [
        tmp_path / f"run.{end}" for end in ("rover.truth.obs", "base.truth.obs", "base.truth.nav")
    ]
    options = ["-k", tmp_path / "rtklib.conf", "-p", 2, "-m", 15, "-e", "-r", *local_axes(base)[0]]
    output = run([program("rnx2rtkp"), *options, *files]).stdout
    fixes = np.array([line.split()[2:6] for line in output.splitlines() if line[0] != "%"], float)
    track = read_csv(tmp_path / "run.rover.track.csv")
    true = np.array([[row[key] for key in ("x_m", "y_m", "z_m")] for row in track], float)
    error_m = np.linalg.norm(fixes[:, :3] - true, axis=1).max()
    record_property("error_m", float(error_m))
    assert len(fixes) == 20 and (fixes[:, 3] == 1).all()  # with whole ambiguities
    assert error_m < 0.005
