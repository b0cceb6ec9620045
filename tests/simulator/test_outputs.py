"""Several bands and antennas, from one sky and one clock."""

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab import B1Simulator, InputError
from gnuradio.gnsslab.io.outputs import hold_for_playing
from gnuradio.gnsslab.simulator import scenario
from gnuradio.gnsslab.simulator.control import Command

from support.bands import HIGH, LOW, TWO_BANDS, TWO_BANDS_TOML
from support.commands import gnsslab as command
from support.commands import metadata, read_csv, succeed
from support.engines import simulation
from support.measure import Capture, error_db, render, truth_rows
from support.orbits import CARRIER

GPS = {"samp_rate": 2.5e6, "signals": "L1CA", "backend": "cpu"}
ROVER_AND_BASE = [{"name": "rover"}, {"name": "base", "position": [30.01, 114, 60]}]


def by_link(rows):
    return {(row["satellite"], row["signal"]): row for row in rows}


def test_an_output_has_the_samples_of_a_scenario_of_its_own(backend):
    common = {"noise": False, "noise_dbfs": -20, "ionosphere": "off", "backend": backend}
    together = B1Simulator(**TWO_BANDS | common)
    assert together.outputs == ["high", "low"]
    for output in (HIGH, LOW):
        alone = B1Simulator(**TWO_BANDS | common | {"outputs": [], "signals": output["signals"]})
        samples = together.render(70_000_000, 20_000, output=output["name"])
        assert error_db(samples + 1e-12, alone.render(70_000_000, 20_000)) < -100


@pytest.mark.parametrize(("name", "signal"), [("high", "E1"), ("low", "E5a")])
def test_code_and_carrier_of_an_antenna_on_an_arm_are_the_truth_s(backend, name, signal):
    outputs = [
        {"name": "high", "signals": "E1", "lever_arm_m": [2, 1, -1]},
        {"name": "low", "signals": "E5a", "lever_arm_m": [-3, 0, 0]},
    ]
    capture = Capture(
        0.004,
        **{"samp_rate": 25e6, "satellites": "E11", "backend": backend, "offset_s": 3},
        **{"trajectory": "circle,speed_m_s=5,radius_m=10", "outputs": outputs},
        only_outputs=name,
    )
    assert capture.signal == signal and abs(capture.code_error_m()) < 1e-3
    assert abs(np.angle(capture.correlation())) < 2 * np.pi * 1e-3


def test_a_satellite_has_one_electron_content_on_both_bands():
    simulator = B1Simulator(**TWO_BANDS, start="2025-01-01T06:00", mask_deg=-90)
    high, low = (simulator.truth(output=name) for name in ("high", "low"))
    assert len(high) == len(low) == 4
    for pair in zip(high, low, strict=True):
        contents = [row["ionosphere_m"] * CARRIER[row["signal"]] ** 2 for row in pair]
        assert contents[0] == pytest.approx(contents[1], rel=1e-12) and contents[0] > 0
    alone = B1Simulator(**simulator.settings | {"only_outputs": "low"}, backend="cpu")
    assert alone.truth() == low


def test_noise_is_independent_and_goes_by_an_output_s_name(backend):
    quiet = GPS | {"cn0_dbhz": -20, "backend": backend}
    two, three = (
        B1Simulator(**quiet, outputs=[{"name": n} for n in names]) for names in ("ab", "cba")
    )
    a, b = (two.render(0, 1 << 17, output=name) for name in "ab")
    lags = np.fft.ifft(np.fft.fft(a) * np.fft.fft(b).conj()) / np.vdot(a, a)
    assert abs(lags).max() < 4.5 / np.sqrt(len(a))
    assert np.var(a) == pytest.approx(np.var(b), rel=0.02)
    assert np.array_equal(a, three.render(0, len(a), output="a"))
    assert not np.array_equal(
        a[:9], B1Simulator(**two.settings | {"seed": 1}).render(0, 9, output="a")
    )


def test_outputs_of_one_antenna_share_its_geometry(monkeypatch):
    run, calls = simulation(**TWO_BANDS, duration_s=100), []
    run.engines[0].warm_up(0)
    paths = scenario.Scenario.paths_near_view
    monkeypatch.setattr(
        scenario.Scenario, "paths_near_view", lambda *a: calls.append(a[1]) or paths(*a)
    )
    for engine in run.engines:
        engine.warm_up(99 * 12_500_000)
    assert len(calls) == 1


def test_a_base_station_stands_apart_and_is_spared_the_rover_s_conditions(caplog):
    rover = {"outputs": "rover"}
    conditions = {
        "echoes": [{"delay_m": 30, "satellites": "G10", **rover}],
        "outages": [{"satellites": "G01", **rover}],
        "masks": [{"elevation_deg": 30, **rover}],
        "levels": [{"cn0_dbhz": 40, **rover}],
        "range_errors": [{"step_m": 5, **rover}],
    }
    moving = GPS | {"trajectory": "line,speed_m_s=30", "offset_s": 10}
    both = B1Simulator(**moving, **conditions, outputs=ROVER_AND_BASE)
    assert not caplog.records
    assert (
        both.truth(output="base")
        == B1Simulator(**GPS, offset_s=10, position=(30.01, 114, 60)).truth()
    )
    alone = {
        key: [{k: v for k, v in one.items() if k != "outputs"}]
        for key, (one,) in conditions.items()
    }
    assert both.truth(output="rover") == B1Simulator(**moving, **alone).truth() != []


def test_a_condition_needs_to_act_on_only_one_output(caplog):
    levels = [
        {"signals": "L5", "cn0_dbhz": 40},
        {"signals": "L5", "outputs": "high", "cn0_dbhz": 9},
    ]
    simulator = B1Simulator(**TWO_BANDS, levels=levels, only_outputs="high")
    assert caplog.messages == [
        "entry 2 of levels has no effect: it applies to no signal of this run"
    ]
    assert {row["cn0_dbhz"] for row in simulator.truth()} == {45}


def test_a_command_reaches_every_output_or_none():
    run = simulation(**TWO_BANDS)

    def levels():
        return [{row["cn0_dbhz"] for row in truth_rows(engine)} for engine in run.engines]

    run.control([Command(cn0_dbhz=40)], 0)
    run.control([Command(cn0_dbhz=41, signals="L5,E5a,B2a")], 0)
    run.control([Command(cn0_dbhz=42, outputs="high")], 0)
    assert levels() == [{42}, {41}]
    before = render(run.engines[0], 0, 100)
    with pytest.raises(InputError, match="would clip"):
        run.control([Command(cn0_dbhz=30), Command(cn0_dbhz=85, outputs="low")], 0)
    with pytest.raises(InputError, match=r"output 'mid'.*are high, low"):
        run.control([Command(mute=True, outputs="mid")], 0)
    assert levels() == [{42}, {41}] and np.array_equal(render(run.engines[0], 0, 100), before)


def test_an_output_is_centred_between_its_carriers_and_inherits_what_it_leaves_out():
    outputs = [{"name": "a", "signals": "B1I,L1CA"}, {"name": "b"}, {"name": "c", "signals": "L5"}]
    stored = B1Simulator(samp_rate=25e6, signals="E1", center_freq=1574e6, outputs=outputs).settings
    assert [(one["signals"], one["center_freq"]) for one in stored["outputs"]] == [
        (["B1I", "L1CA"], 1568.259e6),
        (["E1"], 1574e6),
        (["L5"], 1176.45e6),
    ]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"signals": "B1I"}, "signals has no effect"),
        ({"center_freq": 1575e6}, "center_freq has no effect"),
        ({"attitude_deg": "90,0,0"}, "attitude has no effect"),
        (
            {"trajectory": "line,speed_m_s=5", "outputs": [LOW | {"position": "30,114,0"}]},
            "trajectory has no effect",
        ),
    ],
)
def test_a_setting_that_no_output_uses_gets_a_warning(caplog, settings, words):
    B1Simulator(**TWO_BANDS | settings)
    assert words in caplog.text


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"outputs": [HIGH, LOW | {"name": "HIGH"}]}, "two outputs are named"),
        ({"outputs": [{"name": "../up"}]}, "entry 1 of outputs: name is '../up'"),
        ({"outputs": [{"signals": "L5"}]}, "name is missing"),
        ({"outputs": [LOW | {"signals": "L5,L1CA"}]}, "output 'low': .* does not fit"),
        ({"samp_rate": 5e6}, "output 'low': .*needs a sample rate"),
        ({"outputs": [LOW | {"lever_arm_m": [1, 0, 0], "position": "0,0,0"}]}, "give one"),
        ({"outputs": [LOW | {"lever_arm_m": [1, 0]}]}, "give three"),
        (
            {"outputs": [HIGH, LOW | {"signals": "B3I"}], "satellites": "GPS"},
            "'low' would be empty",
        ),
        (
            {"outputs": [HIGH, LOW | {"position": "-30,-66,0"}], "duration_s": 1},
            "view of output 'low'",
        ),
        ({"only_outputs": "mid"}, "its outputs are high, low"),
        (
            {"outputs": [], "outages": [{"outputs": "low"}]},
            "entry 1 of outages .* no \\[\\[outputs",
        ),
        ({"health": [{"healthy": False, "outputs": "low"}]}, "no setting 'outputs'"),
    ],
)
def test_bad_outputs_are_refused_by_name(settings, words):
    with pytest.raises(InputError, match=words):
        B1Simulator(**TWO_BANDS | settings)


def test_the_output_must_be_named_where_there_are_several():
    with pytest.raises(InputError, match="give output='high'"):
        B1Simulator(**TWO_BANDS).render(0, 1)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    outage = "[[outages]]\nfrom_s = 0.2\nsignals = 'L5,E5a,B2a'\n"
    (folder / "two.toml").write_text(TWO_BANDS_TOML + outage)
    options = ("--duration", 0.25, "--truth-rate", 20, "--format", "ci16", "--cn0", 52)
    options += ("--export", "rinex,track", "--backend", "cpu")
    printed = succeed("simulate", "--scenario", folder / "two.toml", "-o", folder / "run", *options)
    assert "run.high.sigmf-data" in printed.stdout and "1176.45 MHz" in printed.stdout
    return folder


def test_each_output_is_a_recording_that_verifies(recorded):
    assert len(list(recorded.glob("run.*"))) == 12
    for output, hertz in ((HIGH, 1575.42e6), (LOW, 1176.45e6)):
        name = recorded / f"run.{output['name']}"
        assert metadata(name)["captures"][0]["core:frequency"] == hertz
        signals = {row["signal"] for row in read_csv(f"{name}.truth.csv")}
        assert signals == set(output["signals"].split(","))
        assert gnsslab.verify(name)["verdict"] == "pass"


def test_a_recording_makes_its_own_output_again_or_any_other(recorded, tmp_path, caplog):
    again = {"scenario": recorded / "run.low.sigmf-meta", "duration_s": 0.01, "backend": "cpu"}
    assert list(gnsslab.simulate(**again, output=tmp_path / "a")["outputs"]) == ["low"]
    made = gnsslab.simulate(**again, only_outputs="high,low", output=tmp_path / "b")["outputs"]
    for name in ("high", "low"):
        samples = made[name]["path"].read_bytes()
        assert samples and (recorded / f"run.{name}.sigmf-data").read_bytes().startswith(samples)
    assert all("outages" in message for message in caplog.messages)


def test_score_goes_by_all_the_bands_of_an_antenna(recorded):
    result = gnsslab.score(recorded / "run.low", recorded / "run.high.truth.obs")
    assert {one["signal"] for one in result["signals"]} == {"L1CA", "E1", "B1C"}
    assert not gnsslab.score(recorded / "run.low", recorded / "run.low.track.csv")["outages"]


@pytest.mark.parametrize("verb", ["score", "verify", "acquire"])
def test_a_name_without_its_output_is_explained(recorded, verb):
    log = [recorded / "run.low.track.csv"] * (verb == "score")
    result = command(verb, recorded / "run", *log)
    assert result.returncode == 2 and "run.high' or '" in result.stderr


def test_standard_output_takes_one_output(recorded):
    result = command("simulate", "--scenario", recorded / "two.toml", "-o", "-", "--duration", 1)
    assert result.returncode == 2 and "--only" in result.stderr and not result.stdout


def test_an_earlier_recording_under_the_bare_name_is_kept_and_pointed_out(tmp_path, caplog):
    short = {"duration_s": 0.001, "output": tmp_path / "run"}
    earlier = gnsslab.simulate(**short, samp_rate=4e6, signals="L1CA")["path"]
    gnsslab.simulate(**TWO_BANDS | short)
    assert earlier.exists() and "run' stays as an earlier run left it" in caplog.text


def test_no_recording_is_replaced_while_another_output_s_is_in_use(tmp_path):
    short = TWO_BANDS | {"duration_s": 0.001, "output": tmp_path / "run"}
    before = gnsslab.simulate(**short)["path"].read_bytes()
    with (
        hold_for_playing(tmp_path / "run.low.sigmf-data"),
        pytest.raises(InputError, match="played"),
    ):
        gnsslab.simulate(**short, seed=5)
    assert (tmp_path / "run.high.sigmf-data").read_bytes() == before
