"""The receiver test suite: its scenarios, a user's own receiver, and GNSS-SDR."""

import shlex
import shutil
import sys
from xml.etree import ElementTree

from gnuradio.gnsslab.analysis.scoring.settings import ScoreSettings
from gnuradio.gnsslab.installation.locations import EXAMPLES
from gnuradio.gnsslab.simulator.scenario import Scenario
from gnuradio.gnsslab.simulator.settings import RecordingSettings

from support.commands import python, read_csv

SUITE = EXAMPLES / "receiver_suite"
# Logs the true place, but nothing in one scenario, and crashes in another.
RECEIVER = """
import pathlib, sys
samples, log, rate = sys.argv[1:]
assert pathlib.Path(samples).stat().st_size == 2 * 0.05 * float(rate) and "drive" not in log
if "cold_start" in log:
    pathlib.Path(log).write_text("time_s,lat,lon,height_m,speed_m_s\\n0,30,114,50,0\\n")
"""


def test_every_scenario_has_limits_and_tests_something():
    rows = {row.pop("scenario"): row for row in read_csv(SUITE / "limits.csv")}
    assert rows.keys() == {path.stem for path in SUITE.glob("*.toml")} and len(rows) == 8
    for name, limits in rows.items():
        assert ScoreSettings.from_keywords(limits).max_horizontal_m
        settings = RecordingSettings.from_keywords({"scenario": SUITE / f"{name}.toml"})
        assert Scenario(settings).ineffective == []


def test_a_users_own_receiver_passes_fails_and_breaks_in_the_junit_file(tmp_path):
    suite, names = tmp_path / "my suite", ["cold_start", "week_rollover", "drive"]
    suite.mkdir()
    for name in "run_suite.py", "limits.csv":
        shutil.copy(SUITE / name, suite)
    for name in names:
        (suite / f"{name}.toml").write_text(
            'signals = "L1CA"\nsamp_rate = 2.6e6\nduration_s = 0.05'
        )
    command = shlex.join([sys.executable, "-c", RECEIVER, "{samples}", "{log}", "{rate}"])
    result = python(suite / "run_suite.py", *names, "--receiver", command, cwd=suite)
    assert result.returncode == 1, result.stderr
    suites = ElementTree.parse(suite / "suite_results" / "junit.xml").getroot()
    outcomes = {one.get("name"): {part.tag for part in one.findall("*/*")} for one in suites}
    assert outcomes == {"cold_start": set(), "week_rollover": {"failure"}, "drive": {"error"}}
    assert not list(suite.rglob("*.sigmf-data"))
