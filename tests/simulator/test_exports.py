"""gnsslab simulate --export."""

import math
import signal
import subprocess
import time

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator
from gnuradio.gnsslab.io.rinex import read_navigation
from gnuradio.gnsslab.io.rinex_observations import read_observations
from gnuradio.gnsslab.io.rinex_output import Observations
from gnuradio.gnsslab.systems import SIGNALS, gps

from support import navfiles
from support.commands import GNSSLAB, gnsslab, read_csv, succeed
from support.navfiles import GPS_TOE, invented_gps

GPS = ("--signals", "L1CA", "--rate", "2.1M", "--format", "ci8")
EVERYTHING = ("--export", "rinex,track,nmea")


def epochs(name):
    """Return each epoch's heading and its satellites' lines."""
    body = name.with_suffix(".truth.obs").read_text().partition("END OF HEADER\n")[2]
    found = [epoch.splitlines() for epoch in body.split(">")[1:]]
    assert all(int(lines[0][31:]) == len(lines) - 1 for lines in found)
    return [(lines[0], {line[:3]: line[3:] for line in lines[1:]}) for lines in found]


def test_only_the_ephemerides_used_are_exported_and_they_give_the_same_sky(tmp_path):
    toes = range(GPS_TOE - 7200, GPS_TOE + 14401, 7200)
    nav = navfiles.write(tmp_path, [invented_gps(prn, toe) for prn in (5, 6) for toe in toes])
    sky = {"start": "2024-05-05T06:59:58 GPST", "signals": "L1CA", "mask_deg": -90}
    succeed(
        *("simulate", "-o", tmp_path / "run", "--duration", 4, *GPS, *EVERYTHING, "--nav", nav),
        *("--start", sky["start"], "--satellites", "G05", "--mask", -90),
    )
    exported = tmp_path / "run.truth.nav"
    used = [invented_gps(5, toe) for toe in toes[1:3]]
    assert read_navigation([exported], [gps.GPS])["G"].ephemerides == used
    first, again = (B1Simulator(**sky, satellites="G05", nav=path) for path in (nav, exported))
    assert np.array_equal(first.render(200_000_000, 1000), again.render(200_000_000, 1000))


def test_observations_are_the_direct_paths_with_lost_lock_marked(tmp_path):
    (tmp_path / "s.toml").write_text(
        '[[echoes]]\ndelay_m = 9\n[[outages]]\nsatellites = "C23"\nfrom_s = 0.15\nuntil_s = 0.25\n'
    )
    succeed(
        *("simulate", "-o", tmp_path / "run", "--scenario", tmp_path / "s.toml", *EVERYTHING),
        *("--duration", 0.5, "--truth-rate", 10, "--satellites", "C23,C59", "--format", "ci8"),
    )
    found = epochs(tmp_path / "run")
    assert found[1][0] == " 2025 01 01 00 10 18.1000000  0  2"
    assert [lines["C23"][30] if "C23" in lines else "-" for _, lines in found] == list("  -1 ")
    rows = [row for row in read_csv(tmp_path / "run.truth.csv") if row["path"] == "0"]
    for row in (row for row in rows if row["signal"] != "B1A"):
        line = found[round(float(row["time_s"]) * 10)][1][row["satellite"]]
        for n, key in enumerate(("pseudorange_m", "carrier_cycles", "doppler_hz", "cn0_dbhz")):
            field = line[16 * n + 64 * (row["signal"] == "B1C") :][:14]
            assert float(field) == pytest.approx(float(row[key]), abs=6e-4)
    assert (tmp_path / "run.track.nmea").read_text().count("GGA") == 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--export", "rinex,kml"), "kml"),
        (("--export", "rinex", "--signals", "B1A"), "stand-in"),
        ((*EVERYTHING, "--duration", "3e9"), "disk space"),
        ((*EVERYTHING, *GPS, "--mask", -90, "--nav", "run.truth.nav"), "would replace"),
    ],
)
def test_bad_input_touches_no_export(tmp_path, options, cause):
    navfiles.write(tmp_path, [invented_gps(5)], "run.truth.nav")
    (tmp_path / "run.track.csv").write_text("kept")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = gnsslab("simulate", "-o", "run", "--duration", 0.01, *options, cwd=tmp_path)
    assert result.returncode == 2
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_interrupted_run_exports_the_epochs_that_it_recorded(tmp_path):
    options = ("simulate", "-o", "run", "--duration", "200", "--truth-rate", "20", *GPS)
    observations = tmp_path / "run.truth.obs"
    with subprocess.Popen([*GNSSLAB, *options, *EVERYTHING], cwd=tmp_path) as process:
        while process.poll() is None and not (
            observations.exists() and observations.stat().st_size
        ):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    recorded = math.ceil((tmp_path / "run.sigmf-data").stat().st_size / 2 / 105_000)
    assert 0 < recorded < 4000
    for exported in (epochs(tmp_path / "run"), read_csv(tmp_path / "run.track.csv")):
        assert recorded - len(exported) in (0, 1)  # one may have been in hand


def test_observation_types_run_on_to_a_second_line(tmp_path):
    signals = [SIGNALS[name] for name in ("B1I", "B1C", "B3I", "B2a")]
    row = {"satellite": "C23", "carrier_cycles": 1, "doppler_hz": 2, "cn0_dbhz": 45}
    rows = [row | {"signal": one.name, "pseudorange_m": 2e7 + n} for n, one in enumerate(signals)]
    writer, path = Observations(signals), tmp_path / "wide.obs"
    path.write_text(writer.header(10**8, 1, [0, 0, 0]) + writer.epoch(10**8, rows))
    (epoch,) = read_observations(path, "log", signals)
    assert [one[1:] for one in epoch.observations] == [
        (one, 2e7 + n, 45) for n, one in enumerate(signals)
    ]
