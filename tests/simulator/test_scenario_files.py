import json
import random
from pathlib import Path

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator, InputError

from support import navfiles
from support.commands import gnsslab, metadata, read_csv, succeed

EXAMPLES = Path(__file__).parents[2] / "examples" / "scenarios"
SCENARIO = """format_version = 1
signals = ["B1I"]
samp_rate = "4M"
satellites = ["C23", "C38"]
start = 2025-01-01T00:20:00Z
cn0_dbhz = 41.5
backend = "cpu"

[trajectory]
shape = "line"
speed_m_s = 20

[[echoes]]
delay_m = 30
satellites = "C23"
"""


def load(folder, data, **overrides):
    (folder / "run.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return B1Simulator(scenario=folder / "run.toml", **overrides)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_each_example_renders_to_its_end(path):
    simulator = B1Simulator(scenario=path, backend="cpu")
    settings = simulator.settings
    last = round((settings["duration_s"] - 1) * settings["samp_rate"])
    for output in simulator.outputs or [None]:
        assert len(simulator.truth(last, output=output)) >= 8
        samples = simulator.render(last, 20_000, output=output)
        assert 10 * np.log10(np.var(samples)) == pytest.approx(-15, abs=2)


def test_options_override_the_file_whose_paths_are_its_own(tmp_path):
    folder = tmp_path / "plans"
    (folder / "data").mkdir(parents=True)
    nav = navfiles.whole_sky(folder / "data")
    (folder / "data" / "walk.csv").write_text("time_s,lat,lon,height\n0,30,114,50\n1,30,114,51\n")
    (folder / "run.toml").write_text(
        f"nav = 'data\\{nav.name}'\ntrajectory = 'data/walk.csv'\noutput = 'made'\nformat = 'ci8'\n"
        "signals = 'B1I'\nsamp_rate = 4e6\ncn0_dbhz = 30\nnoise = false\noutput_type = 'sc16'\n"
    )
    options = ("--scenario", "plans/run.toml", "--cn0", 50, "--duration", 0.01)
    assert gnsslab("simulate", *options, cwd=tmp_path).returncode == 0
    assert (folder / "made.sigmf-data").stat().st_size == 80_000
    resolved = metadata(folder / "made")["global"]["gnsslab:scenario"]
    assert (resolved["cn0_dbhz"], resolved["noise"], resolved["nav"]) == (
        50,
        False,
        ["./data/sky.rnx"],
    )


def test_a_recording_is_made_again_from_its_metadata(tmp_path):
    (tmp_path / "run.toml").write_text(SCENARIO)
    first = ("-o", tmp_path / "a", "--duration", 0.01, "--format", "ci16", "--seed", 5)
    succeed("simulate", "--scenario", tmp_path / "run.toml", *first)
    again = ("-o", tmp_path / "b", "--backend", "cpu")
    succeed("simulate", "--scenario", tmp_path / "a.sigmf-meta", *again)
    for end in (".sigmf-data", ".sigmf-meta", ".truth.csv"):
        assert (tmp_path / f"a{end}").read_bytes() == (tmp_path / f"b{end}").read_bytes()
    assert [row["path"] for row in read_csv(tmp_path / "a.truth.csv")] == ["0", "1", "0"]


def test_an_empty_list_clears_the_files(tmp_path):
    assert load(tmp_path, SCENARIO, echoes=None).settings["echoes"]
    assert not load(tmp_path, SCENARIO, echoes=[]).settings["echoes"]


def test_a_run_with_nothing_on_at_its_epochs_still_has_a_truth_file(tmp_path):
    (tmp_path / "run.toml").write_text(SCENARIO + "[[outages]]\nuntil_s = 0.001\n")
    succeed(
        "simulate", "--scenario", tmp_path / "run.toml", "-o", tmp_path / "a", "--duration", 0.01
    )
    assert (tmp_path / "a.truth.csv").read_text().startswith("time_s,sample,")
    assert not read_csv(tmp_path / "a.truth.csv")


@pytest.mark.parametrize("seed", range(12))
def test_the_way_it_was_saved_changes_nothing(tmp_path, seed):
    chance, lines = random.Random(seed), []
    date = chance.choice(
        ['"2025-01-01 00:20"', "2025-01-01 08:20:00+08:00", '"2025-01-01T00:20:04 bdt"']
    )
    for line in SCENARIO.replace("2025-01-01T00:20:00Z", date).splitlines():
        spell = chance.choice([str.upper, str.lower, str.title])
        lines += [spell(line) + chance.choice(["", "\t", "  # 北斗"]), *[""] * chance.randrange(2)]
    text = chance.choice(["\n", "\r\n"]).join(lines).replace('"4m"', '"4M"')
    data = text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
    assert load(tmp_path, data).settings == load(tmp_path, SCENARIO).settings


@pytest.mark.parametrize("seed", range(4))
def test_damage_gives_an_input_error_or_a_scenario_that_can_be_stored(tmp_path, seed):
    chance, refused = random.Random(seed), 0
    junk = ["[]", "{}", "[[1]]", "nan", "-1", "true", '"x"', "1e99", "{a = 1}", "07:00:00", "[{}]"]
    keys = list(load(tmp_path, SCENARIO).settings)
    for _ in range(25):
        key, lines = chance.choice(keys), SCENARIO.splitlines()
        lines = [f"{key} = {chance.choice(junk)}", *(x for x in lines if not x.startswith(key))]
        try:
            assert json.dumps(load(tmp_path, "\n".join(lines)).settings)
        except InputError:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sample_rate = 5e6", "run.toml.*no key 'sample_rate'; the nearest is 'samp_rate'"),
        ("[[echos]]\ndelay_m = 3", "nearest is 'echoes'"),
        ("[[echoes]]\ndelay_m = 3\ncn0_dbhz = 3", "entry 1 of echoes.*above its tables"),
        ("cn0_dbhz = 41,5", "line 1, column 14"),
        ("My drive\ncn0_dbhz = 41", "Expected '='.*line 1"),
        ("signals = B1I\n", "not valid TOML.*line 1"),
        ("signals = \u201cB1I\u201d\n", "line 1, column 11"),
        ('nav = "C:\\data\\x.rnx"\n', "line 1"),
        ("noise = False\n", "line 1, column 9"),
        ("seed = 1\nSEED = 2", "seed is given twice"),
        ("format_version = 2", "newer gr-gnsslab"),
        ("#" * (5 << 20), "more than 4 MiB"),
    ],
    ids=range(12),
)
def test_a_slip_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, text)
