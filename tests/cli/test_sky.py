"""`gnsslab sky` foretells what the truth of the run holds."""

import json
import os
import subprocess

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.simulator import sky_plots
from gnuradio.gnsslab.simulator.scenario import Scenario
from gnuradio.gnsslab.simulator.settings import RecordingSettings
from gnuradio.gnsslab.simulator.sky import SkySurvey

from support.bands import TWO_BANDS_TOML
from support.commands import GNSSLAB, forked_python, succeed

RATE = 20e6


def sky(*options):
    return json.loads(succeed("sky", "--json", *options).stdout)


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    path = tmp_path_factory.mktemp("sky") / "street.toml"
    path.write_text(
        'signals = "B1I,L1CA"\nsamp_rate = 20e6\ncenter_freq = 1568e6\nduration_s = 7200\n'
        "[[masks]]\nfrom_deg = 20\nto_deg = 160\nelevation_deg = 40\n"
        "[[outages]]\nfrom_s = 100\nuntil_s = 200\n"
    )
    return path


@pytest.fixture(scope="module")
def foretold(scenario):
    return sky("--scenario", scenario)


@pytest.fixture(scope="module")
def truth_at(scenario):
    simulator = gnsslab.B1Simulator(scenario=scenario, backend="cpu")
    return lambda time_s: {row["satellite"]: row for row in simulator.truth(int(time_s * RATE))}


def test_satellites_rise_and_set_when_the_truth_has_them_do_so(foretold, truth_at):
    first = {one["satellite"]: one for one in foretold["passes"] if one["rises_s"] is None}
    assert first.keys() == truth_at(0).keys() and len(first) > 8
    for name, row in truth_at(0).items():
        for key in "azimuth_deg", "elevation_deg":
            assert first[name][key] == pytest.approx(row[key], abs=1e-6)
    for key, expected in ("rises_s", [False, True]), ("sets_s", [True, False]):
        passes = [one for one in foretold["passes"] if (one[key] or 0) > 210][:4]
        assert len(passes) == 4
        for one in passes:
            around = (truth_at(round(one[key]) + step) for step in (-2, 2))
            assert [one["satellite"] in rows for rows in around] == expected


def test_the_dop_is_that_of_the_true_directions(foretold, truth_at):
    rows = truth_at(0).values()
    a, e = np.radians([[row["azimuth_deg"], row["elevation_deg"]] for row in rows]).T
    is_gps = np.array([row["signal"] == "L1CA" for row in rows])
    design = np.c_[np.cos(e) * np.sin(a), np.cos(e) * np.cos(a), np.sin(e), is_gps, ~is_gps]
    east, north, up = np.linalg.norm(np.linalg.pinv(design), axis=1)[:3]
    first = foretold["epochs"][0]
    assert first["satellites"] == len(rows)
    assert (first["hdop"], first["vdop"]) == pytest.approx((np.hypot(east, north), up))
    hidden = [one for one in foretold["epochs"] if 100 <= one["time_s"] < 200]
    assert {(one["satellites"], one["pdop"]) for one in hidden} == {(0, None)}


def test_it_takes_the_options_of_simulate_and_writes_only_a_plot(tmp_path):
    options = "--signals", "L1CA", "--satellites", "G01,G10", "--rate", "2.6M", "--format", "ci8"
    printed = succeed("sky", "-o", tmp_path / "run", *options).stdout
    assert "to 3600 s" in printed and "| G10 " in printed and "no fix" in printed
    assert [path.name for path in tmp_path.iterdir()] == ["run.sky.png"]


def test_the_plot_names_the_count_of_satellites_and_keeps_it_clear_of_pdop(monkeypatch):
    figures = []
    monkeypatch.setattr(sky_plots, "save_plot", lambda figure, path: figures.append(figure))
    settings = RecordingSettings(signals="L1CA", duration_s=60, mask_deg=15)
    survey = SkySurvey.of(Scenario(settings))
    sky_plots.survey_plot(survey, survey.summary(), None)
    *_, dop, count = figures[0].axes
    assert "Satellites" in [text.get_text() for text in dop.get_legend().get_texts()]
    pdop, satellites = (axes.lines[0].get_ydata()[0] / axes.get_ylim()[1] for axes in (dop, count))
    assert abs(satellites - pdop) > 0.05


def test_it_says_which_of_several_outputs_it_shows(tmp_path):
    (tmp_path / "two.toml").write_text(TWO_BANDS_TOML)
    options = "sky", "--scenario", tmp_path / "two.toml", "--duration", 1
    first, low = succeed(*options), succeed(*options, "--only", "low")
    assert "output 'high'" in first.stderr and "L1CA" in first.stdout
    assert "output" not in low.stderr and "L5" in low.stdout


def test_a_result_that_cannot_be_printed_is_not_taken_for_a_failed_check():
    def printing_to(target):
        command = [*forked_python(), *GNSSLAB[1:], "sky", "--duration", "1"]
        with open(target, "w") as file:  # noqa: PTH123 (it may be a descriptor)
            result = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True)
        return result.returncode, result.stderr.splitlines()

    reading, writing = os.pipe()
    os.close(reading)
    assert printing_to(writing) == (141, [])
    status, (line,) = printing_to("/dev/full")
    assert status == 2 and "No space left" in line
