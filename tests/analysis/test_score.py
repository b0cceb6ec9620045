"""Logs with known errors get those errors back, and each limit can fail."""

import json
from datetime import datetime, timedelta
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from gnuradio import gnsslab

from support import logs
from support.commands import gnsslab as command

TIMES = np.arange(31.25, 100, 0.5)
OUTAGES = [{"from_s": 40, "until_s": 45.125}, {"from_s": 70, "until_s": 72}]
BOTH_OUTAGES = (TIMES > 40) & (TIMES < 48) | (TIMES > 70) & (TIMES < 73)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return logs.make_run(tmp_path_factory.mktemp("run") / "circle")


@pytest.fixture(scope="module")
def broken_run(tmp_path_factory):
    # One satellite less is no outage.
    outages = [*OUTAGES, {"from_s": 50, "until_s": 60, "satellites": "G01"}]
    return logs.make_run(tmp_path_factory.mktemp("run") / "tunnels", outages=outages)


@pytest.fixture
def score(run, tmp_path):
    def score(text, of=run, **settings):
        (tmp_path / "log").write_text(text)
        return gnsslab.score(of, tmp_path / "log", **settings)

    return score


def failed(result):
    names = [check["name"] for check in result["checks"] if not check["passed"]]
    assert result["passed"] == (not names)
    return names


FORMS = {
    "nmea": logs.nmea,
    "nmea with no date": partial(logs.nmea, kinds="GGA"),
    "rtklib": logs.rtklib,
    "gpx": logs.gpx,
    "seconds since the start": logs.table,
    "GPS time of week": partial(logs.table, column="tow", first_s=3 * 86_400 + 618),
    "Unix time": partial(logs.table, column="unix_time_s", first_s=1_735_690_200),
}


@pytest.mark.parametrize("form", FORMS)
def test_known_errors_come_back_to_a_centimetre_and_ten_milliseconds(score, form):
    errors = np.random.default_rng(1).normal([1, -2, 3], [2, 3, 5], (len(TIMES), 3))
    result = score(FORMS[form](TIMES, logs.fixes(TIMES, errors)))
    sizes = {"horizontal": np.hypot(*errors.T[:2]), "vertical": abs(errors[:, 2])}
    for name, size in sizes.items():
        found = [result[f"{name}_{kind}_m"] for kind in ("median", "p95", "worst")]
        assert found == pytest.approx(np.percentile(size, [50, 95, 100]), abs=0.005)
    assert result["ttff_s"] == pytest.approx(31.25, abs=0.001)
    assert (result["availability"], result["time_offset_s"]) == (1, None)
    assert result["passed"]


def test_outages_give_reacquisition_times_and_do_not_count_against_availability(score, broken_run):
    times = TIMES[~BOTH_OUTAGES & (TIMES < 95)]
    result = score(logs.nmea(times, logs.fixes(times)), broken_run)
    assert [list(one.values()) for one in result["outages"]] == [
        [40, 45.125, 3.125],
        [70, 72, 1.25],
    ]
    lacking_s = 3.125 + 1.25 + 4.75
    assert result["availability"] == pytest.approx(1 - lacking_s / (100 - 31.25 - 7.125))


@pytest.mark.parametrize(
    ("limit", "met", "missed", "name"),
    [
        ("max_ttff_s", 31.25, 31.24, "time to first fix"),
        ("max_horizontal_m", 5.01, 4.99, "horizontal error"),
        ("max_vertical_m", 2.01, 1.99, "vertical error"),
        ("max_speed_error_m_s", 0.251, 0.249, "speed error"),
        ("max_reacquisition_s", 3.13, 3.12, "reacquisition"),
        ("min_availability", 0.92, 0.93, "availability"),
    ],
)
def test_each_limit_passes_and_fails(score, broken_run, limit, met, missed, name):
    times = TIMES[~BOTH_OUTAGES]
    text = logs.nmea(times, logs.fixes(times, (3, -4, -2)), speed_m_s=29.75)
    assert failed(score(text, broken_run, **{limit: met})) == []
    assert failed(score(text, broken_run, **{limit: missed})) == [name]


def test_a_limit_on_what_was_not_measured_fails(score, broken_run):
    flat = logs.nmea(TIMES, logs.fixes(TIMES), kinds="RMC")
    result = score(flat, max_vertical_m=9, max_reacquisition_s=9, max_range_error_m=9)
    assert failed(result) == ["vertical error", "reacquisition", "range error"]
    assert failed(score(logs.gpx(TIMES, logs.fixes(TIMES)), max_speed_error_m_s=9)) != []
    never_again = logs.nmea(TIMES[:10], logs.fixes(TIMES[:10]))
    assert failed(score(never_again, broken_run, max_reacquisition_s=99)) == ["reacquisition"]


def test_dead_reckoning_is_no_fix(score, broken_run):
    parts = [(TIMES[TIMES < 40], 1), (TIMES[(TIMES > 40) & (TIMES < 50)], 6), ([50.25], 1)]
    text = "".join(logs.nmea(times, logs.fixes(times), quality=kind) for times, kind in parts)
    result = score(text, broken_run)
    assert result["outages"][0]["reacquisition_s"] == 5.125 and not result["notes"]
    (note,) = score(logs.nmea(TIMES, logs.fixes(TIMES)), broken_run)["notes"]
    assert "4.8 s into the outage at 40 s" in note


def test_a_wild_first_fix_counts(score):
    errors = np.zeros((len(TIMES), 3))
    errors[0] = 900, 0, -2000
    result = score(logs.nmea(TIMES, logs.fixes(TIMES, errors)))
    assert result["horizontal_worst_m"] == pytest.approx(900, abs=1)
    assert result["vertical_worst_m"] == pytest.approx(2000, abs=1)


def test_a_few_scattered_fixes_are_not_full_availability(score):
    times = [20, 50, 80]
    assert score(logs.nmea(times, logs.fixes(times)))["availability"] == pytest.approx(3 / 80)
    assert score(logs.nmea(times, logs.fixes(times)), interval_s=30)["availability"] == 1


@pytest.mark.parametrize("late_s", [0.08, -0.35, 1, 18])
def test_a_steady_time_offset_is_named(score, late_s):
    errors = np.random.default_rng(2).normal([0.5, 0.3, 0], 0.3, (len(TIMES), 3))
    result = score(logs.nmea(TIMES, logs.fixes(TIMES, errors, late_s)))
    assert result["time_offset_s"] == pytest.approx(late_s, abs=0.005)
    assert "steady time offset" in result["notes"][0]


def test_a_log_in_gps_time_that_says_utc_can_be_stated(score):
    text = logs.nmea(TIMES, logs.fixes(TIMES), start=logs.START + timedelta(seconds=18))
    assert score(text)["time_offset_s"] == pytest.approx(18, abs=0.001)
    assert score(text, time_scale="GPST")["horizontal_worst_m"] < 0.005


def test_heights_above_sea_level_are_raised_and_a_wrong_kind_is_noticed(score):
    ecef = logs.fixes(TIMES)
    assert score(logs.gpx(TIMES, ecef, "", logs.GEOID_M))["vertical_worst_m"] < 0.5
    ellipsoidal = logs.gpx(TIMES, ecef, "", 0)
    assert "hae_m=NAME" in score(ellipsoidal)["notes"][0]
    assert score(ellipsoidal, columns="hae_m=ele")["vertical_worst_m"] < 0.005


def test_times_count_from_the_first_sample_of_a_run_with_an_offset(score, tmp_path):
    later = logs.make_run(tmp_path / "later", 60, offset_s=40)
    result = score(logs.nmea(TIMES, logs.fixes(TIMES)), later)
    assert result["ttff_s"] == 0.25 and result["horizontal_worst_m"] < 0.005
    assert "before the run are left out: 18" in result["notes"][0]


@pytest.mark.parametrize("days", [(0, 7), (0, -7168), (7168, 0)])
def test_a_receiver_that_mistakes_the_week_for_a_while_fails(score, days):
    text = "".join(
        logs.nmea(times, logs.fixes(times), start=logs.START + timedelta(days=n))
        for times, n in zip(np.split(TIMES, [50]), days, strict=True)
    )
    result = score(text)
    assert failed(result) == ["dates"] and result["checks"][1]["value"] == days[1] - days[0]
    assert result["fixes"] == len(TIMES) and result["horizontal_worst_m"] < 0.005


def test_a_log_of_another_day_or_place_is_refused(score):
    with pytest.raises(gnsslab.InputError, match=r"another time: it spans 2025-01-02T00:10:31Z"):
        score(logs.nmea(TIMES, logs.fixes(TIMES), start=logs.START + timedelta(days=1)))
    with pytest.raises(gnsslab.InputError, match=r"another place.* 50 km"):
        score(logs.nmea(TIMES, logs.fixes(TIMES, (50_000, 0, 0))))
    with pytest.raises(gnsslab.InputError, match="another place"):
        score(logs.table(TIMES, -logs.fixes(TIMES)))


NO_FIX = {
    "empty": "",
    "nmea": logs.sentence("GPGGA,001001,,,,,0,00,,,M,,M,,") + logs.sentence("GPGSV,1,1,00"),
    **{name: FORMS[name]([], np.zeros((0, 3))) for name in ("rtklib", "gpx", "Unix time")},
}


@pytest.mark.parametrize("form", NO_FIX)
def test_a_log_with_no_fix_fails(score, form):
    result = score(NO_FIX[form])
    assert failed(result) == ["fixes"] and (result["ttff_s"], result["availability"]) == (None, 0)


def test_a_run_with_a_condition_that_had_no_effect_does_not_pass(score, tmp_path):
    idle, fault = tmp_path / "idle", {"satellites": "G05", "healthy": False}
    gnsslab.simulate(
        output=idle, duration_s=0.01, signals="L1CA", samp_rate=2.6e6, health=fault, export="nmea"
    )
    result = score(idle.with_suffix(".track.nmea").read_text(), idle)
    assert failed(result) == ["conditions"] and "health" in result["checks"][1]["detail"]


def test_nor_does_one_that_was_stopped_before_its_condition(score, tmp_path):
    stopped = logs.make_run(tmp_path / "stopped", 100, stopped_s=60, outages=OUTAGES)
    result = score(logs.nmea(TIMES[:9], logs.fixes(TIMES[:9])), stopped)
    assert result["duration_s"] == 60 and failed(result) == ["conditions"]
    assert "entry 2 of outages" in result["checks"][1]["detail"]


def test_the_command_gives_a_status_json_junit_and_a_report(run, tmp_path):
    log, junit = tmp_path / "a&b.nmea", tmp_path / "out.xml"
    log.write_text(logs.nmea(TIMES, logs.fixes(TIMES, (3, 4, 0))))
    limits = "--max-ttff", 40, "--max-horizontal", 4, "--max-speed-error", 1
    result = command("score", run, log, *limits, "--json", "--junit", junit)
    assert result.returncode == 1 and failed(json.loads(result.stdout)) == ["horizontal error"]
    suite = ElementTree.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("4", "1")
    assert suite.find("testcase[failure]").get("name") == "horizontal error"
    assert "FAIL: horizontal error" in run.with_suffix(".score.md").read_text()
    assert run.with_suffix(".score.png").stat().st_size > 10_000

    result = command("score", run, log, "--junit", log)
    assert result.returncode == 2 and "would replace" in result.stderr


def test_utc_follows_the_scenarios_own_leap_second(score, tmp_path):
    start = datetime(2025, 6, 30, 23, 59)
    leaping = logs.make_run(tmp_path / "leap", start=start, leap_second="2025-07-01")
    before, during, after = TIMES[TIMES < 60], TIMES[TIMES // 1 == 60], TIMES[TIMES > 61]
    earlier = start - timedelta(seconds=1)
    in_leap = logs.nmea(during, logs.fixes(during), start=earlier).replace(",235959.", ",235960.")
    text = (
        logs.nmea(before, logs.fixes(before), start=start)
        + "".join(logs.sentence(line[1:-3]) for line in in_leap.split())
        + logs.nmea(after, logs.fixes(after), start=earlier)
    )
    result = score(text, leaping)
    assert result["fixes"] == len(TIMES) and result["horizontal_worst_m"] < 0.005
    unaware = score(logs.nmea(TIMES, logs.fixes(TIMES), start=start), leaping)
    assert unaware["horizontal_p95_m"] == pytest.approx(logs.SPEED_M_S, abs=0.01)


def test_a_radio_s_underruns_are_noted(score, tmp_path):
    sent = logs.make_run(tmp_path / "sent")
    log, path = logs.table(TIMES, logs.fixes(TIMES)), tmp_path / "sent.sigmf-meta"
    assert "underruns" not in str(score(log, of=sent)["notes"])
    described = json.loads(path.read_text())
    described["global"]["gnsslab:underruns"] = 2
    path.write_text(json.dumps(described))
    assert "underruns: 2" in score(log, of=sent)["notes"][0]
