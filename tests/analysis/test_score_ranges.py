"""RINEX observations with known errors get those errors back, by satellite."""

import re

import pytest
from gnuradio import gnsslab

from support import logs
from support.commands import succeed

SATELLITES = ["C23", "C25", "C27", "C59", "G01", "G10", "G12", "G21"]
SCENARIO = {
    "signals": "B1I,B1C,L1CA",
    "satellites": SATELLITES,
    "samp_rate": 20e6,
    "center_freq": 1568e6,
    "position": (30, 114, 50),
    "trajectory": "circle,speed_m_s=200,radius_m=2000",
    "start": logs.START,
    "range_errors": {"satellites": "G10", "step_m": 100, "from_s": 0.12},
    "noise": False,
    "backend": "cpu",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return logs.make_run(tmp_path_factory.mktemp("run") / "run", 1, **SCENARIO)


@pytest.fixture(scope="module")
def observations(tmp_path_factory):
    """Those of a receiver whose clock is 50 ms ahead, with G12 2.5 m long and 3 dB weak."""
    name = tmp_path_factory.mktemp("receiver") / "receiver"
    timing = {"clock_offset_s": 0.05, "offset_s": 0.2, "duration_s": 0.05, "truth_rate_hz": 100}
    gnsslab.simulate(output=name, export="rinex", format="ci8", **SCENARIO, **timing)
    return re.sub(
        r"(?m)^G12(.{14})(.{34})(.{14})",
        lambda m: f"G12{float(m[1]) + 2.5:14.3f}{m[2]}{float(m[3]) - 3:14.3f}",
        name.with_suffix(".truth.obs").read_text(),
    )


@pytest.fixture
def score(run, tmp_path):
    def score(text, **settings):
        (tmp_path / "log.obs").write_text(text)
        return gnsslab.score(run, tmp_path / "log.obs", **settings)

    return score


def as_version_2(text):
    lines = [
        f"{'     2.11           OBSERVATION DATA    G (GPS)':60}RINEX VERSION / TYPE",
        f"{'     6    P2    L2    C1    L1    D1    S1':60}# / TYPES OF OBSERV",
        f"{'':60}END OF HEADER",
    ]
    for epoch in text.split("\n>")[1:]:
        head, *records = epoch.splitlines()
        records = [one for one in records if one[0] == "G"]
        lines.append(f" {head[3:31]}{len(records):3d}" + "".join(one[:3] for one in records))
        for one in records:
            lines += [" " * 32 + one[3:51], one[51:]]
    return "\n".join(lines) + "\n"


def means(result):
    return {
        (one["satellite"], one["signal"]): (one["range_mean_m"], one["cn0_mean_db"])
        for one in result["signals"]
    }


@pytest.mark.parametrize(
    ("rewrite", "count"),
    [
        (str, 11),
        (lambda text: text.replace("1P", "1X"), 11),
        (lambda text: text.replace("3.04", "3.02").replace("2I", "1I"), 11),
        (as_version_2, 4),
    ],
    ids=["3.04", "another component", "3.02", "2.11"],
)
def test_one_satellites_errors_are_told_from_the_receivers_clock(
    score, observations, rewrite, count
):
    result = score(rewrite(observations))
    assert [one["epochs"] for one in result["signals"]] == [5] * count
    for (satellite, _), found in means(result).items():
        assert found == pytest.approx((2.5, -3) if satellite == "G12" else (0, 0), abs=0.005)


def test_the_limits_pass_and_fail(score, observations):
    assert score(observations, max_range_error_m=2.51, max_cn0_error_db=3.01)["passed"]
    for limit in {"max_range_error_m": 2.49}, {"max_cn0_error_db": 2.99}, {"max_ttff_s": 99}:
        assert not score(observations, **limit)["passed"]
    assert not score(observations.partition("\n>")[0] + "\n")["passed"]


def test_a_log_that_is_cut_off_loses_its_last_epoch(score, observations, caplog):
    assert {one["epochs"] for one in score(observations[:-60])["signals"]} == {4}
    assert "cut off" in caplog.text


def test_what_is_not_of_this_run_is_refused(score, observations, tmp_path):
    for text, problem in [
        (observations.replace("> 2025 01 01", "> 2025 01 02"), "another time"),
        (observations.replace("OBSERVATION DATA", "N: GNSS NAV DATA"), "no observation file"),
        (observations.replace("\nG01", "\nG01 x"), r"line \d+ is not RINEX"),
    ]:
        with pytest.raises(gnsslab.InputError, match=problem):
            score(text)
    (tmp_path / "log.obs").write_text(observations)
    elsewhere = logs.make_run(tmp_path / "elsewhere", 1, **SCENARIO | {"position": (32, 115, 50)})
    with pytest.raises(gnsslab.InputError, match="another place"):
        gnsslab.score(elsewhere, tmp_path / "log.obs")


def test_the_report_lists_each_signal(run, observations, tmp_path):
    (tmp_path / "log.obs").write_text(observations)
    printed = succeed("score", run, tmp_path / "log.obs", "-o", tmp_path / "report").stdout
    assert re.search(r"G12 L1CA +\| 5 +\| \+2.50 .* -3.00", printed)
    assert (tmp_path / "report.png").exists()
