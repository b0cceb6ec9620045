"""The installed block definitions, in Companion's own model of a flowgraph and its compiler."""

import ast
import re
import sys

import pytest
import yaml
from gnuradio import gnsslab, gr
from gnuradio.gnsslab.core.values import is_blank

from support.commands import run
from support.companion import BLOCKS, STOCK, grcc, write_flowgraph

DEFINITIONS = {
    path.name.removeprefix("gnsslab_").removesuffix(".block.yml"): yaml.safe_load(path.read_bytes())
    for path in sorted(BLOCKS.iterdir())
}
AWKWARD = 'C:\\new\\北斗 "l\'été" ${x} %s #1.txt'
OF_THE_PORTS = {"output_type", "output_count"}
NEEDED = {"radio_sink": {"radio": "uhd:serial=1"}, "recording_source": {"path": "sky"}}


@pytest.fixture(scope="module")
def platform():
    """Companion, with only the definitions that are needed, since all take seconds to load."""
    module = pytest.importorskip("gnuradio.grc.core.platform")
    platform = module.Platform(version=gr.version(), version_parts=(3, 10, 0), prefs=gr.prefs())
    stock = [
        yaml.safe_load((STOCK / f"{n}.block.yml").read_bytes()) for n in ("options", "variable")
    ]
    for definition in (*stock, *DEFINITIONS.values()):
        platform.blocks[definition["id"]] = platform.new_block_class(**definition)
    for path in STOCK.glob("*.domain.yml"):
        platform.load_domain_description(yaml.safe_load(path.read_bytes()), path)
    return platform


@pytest.fixture
def drop(platform, tmp_path, monkeypatch):
    """Drop a block in a flowgraph that has a `samp_rate`, and type in its fields."""
    monkeypatch.chdir(tmp_path)
    graphs = []

    def drop(name, **typed):
        if name == "live_view":
            pytest.importorskip("PyQt5")
        graphs.append(graph := platform.make_flow_graph())
        variable, block = graph.new_block("variable"), graph.new_block(f"gnsslab_{name}")
        variable.params["id"].set_value("samp_rate")
        variable.params["value"].set_value("25e6")
        for key, text in ({"id": "block"} | NEEDED.get(name, {}) | typed).items():
            block.params[key].set_value(text)
        graph.rewrite()
        block.validate()
        return block

    return drop


def errors(block):
    """Return what turns a block red, apart from its loose ports."""
    for field in block.params.values():
        assert field.name and field.hide  # which Companion works out when it draws them
    return [text for part, text in block.iter_error_messages() if not part.is_port]


def keywords(block):
    """Return what the generated code gives the block, less what is blank."""
    (call, *_) = ast.parse(block.templates.render("make").split("\n)")[0] + ")").body
    given = {
        word.arg: eval(ast.unparse(word.value), {"samp_rate": 25e6}) for word in call.value.keywords
    }
    return {name: value for name, value in given.items() if not is_blank(value)}


def described(name):
    return getattr(gnsslab, name).__init__.settings.described()


@pytest.mark.parametrize(
    ("word", "names"),
    {
        **dict.fromkeys(("GPS", "Galileo", "BeiDou"), "acquisition_sink b1_source"),
        **dict.fromkeys(("DPD", "predistortion"), "aph_dpd dpd_trainer"),
        **dict.fromkeys(("RDSS", "burst"), "rdss_receiver rdss_source rdss_traffic"),
        **dict.fromkeys(("SigMF", "record"), "recording_sink recording_source"),
        **dict.fromkeys(("USRP", "UHD", "HackRF", "Soapy"), "radio_sink"),
        **dict.fromkeys(("sky", "C/N0", "satellite"), "live_view"),
        "amplifier": "pa_model",
        "GNSS": " ".join(DEFINITIONS),
    }.items(),
)
def test_a_search_finds_the_blocks(word, names):
    """Companion looks for the text in ids and labels, and nowhere else."""
    found = [n for n, d in DEFINITIONS.items() if word.lower() in f"{d['id']} {d['label']}".lower()]
    assert found == names.split()


@pytest.mark.parametrize("name", DEFINITIONS)
def test_companion_offers_every_setting_under_its_own_name(drop, name):
    definition, make = DEFINITIONS[name], drop(name).templates.render("make")
    fields = {field["id"] for field in definition["parameters"]} - {"gui_hint", "check"}
    assert fields == described(name).keys() == set(re.findall(r"(?m)^    (\w+)=", make))
    assert definition["parameters"][-1]["id"] == "check"  # it sees the fields above it


@pytest.mark.parametrize("name", DEFINITIONS)
def test_the_help_names_every_port_and_has_an_example(drop, name):
    block = drop(name)
    headings = re.findall(r"(?m)^([\w, ]+):", block.documentation[""])
    explained = {word for heading in headings for word in heading.split(", ")}
    assert {"Example", *(port.name for port in block.ports())} <= explained
    assert block.category[0] == "[GNSS Lab]"


@pytest.mark.parametrize("name", DEFINITIONS)
def test_companions_defaults_and_choices_are_the_settings(drop, name):
    block = drop(name)
    given, unlike = keywords(block), {"output_count", *NEEDED.get(name, ())}
    assert errors(block) == []
    for key, setting in described(name).items():
        field = block.params[key]
        if key in given and field.default != "samp_rate" and key not in unlike:
            assert setting.check(key, given[key]) == setting.check(key, setting.default), key
        if setting.choices:
            assert field.is_enum() and set(field.options) - {""} == set(setting.choices), key
        if field.dtype == "bool":
            assert set(field.options) == {"True", "False"}, key


@pytest.mark.parametrize("name", DEFINITIONS)
def test_every_choice_of_a_drop_down_is_valid(drop, name):
    wide = {"samp_rate": "75e6"} if name == "b1_source" else {}
    refused = [
        option
        for field in DEFINITIONS[name]["parameters"]
        for option in field.get("options", ())
        if errors(drop(name, **wide, **{field["id"]: option}))
    ]
    assert refused == (["uhd:serial=", "uhd:addr="] if name == "radio_sink" else [])
    for field in DEFINITIONS[name]["parameters"]:  # an unquoted comma would shift the labels
        assert len(field.get("option_labels", ())) <= len(field.get("options", ())), field["id"]


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_number_out_of_range_turns_the_block_red_even_without_the_module(drop, name, monkeypatch):
    settings = described(name)
    monkeypatch.setitem(sys.modules, "gnuradio.gnsslab", None)
    assert errors(drop(name)) == []
    unchecked = [
        (key, limit)
        for key, setting in settings.items()
        for limit, side in zip(setting.limits or (), (-1, 1), strict=False)
        if abs(limit) < 1e9  # the rest only keep arithmetic finite
        if not errors(drop(name, **{key: limit + side * max(abs(limit) // 2, 1)}))
    ]
    assert unchecked == []


def test_no_block_is_red_because_companions_python_lacks_a_library():
    code = (
        "import sys; sys.modules.update(dateutil=None, charset_normalizer=None, pymap3d=None)\n"
        "from gnuradio.gnsslab.blocks.field_check import verdict\n"
        f"print(*{{verdict(name, {{}}) for name in {list(DEFINITIONS)}}})"
    )
    result = run([sys.executable, "-c", code])
    assert result.stdout == "raw\n", result.stderr


@pytest.mark.parametrize(
    ("name", "typed", "remedy"),
    [
        ("b1_source", {"signals": "L2C"}, "L1CA"),
        ("b1_source", {"signals": "B1I,L1CA"}, "a centre of 1568.009 MHz would do"),
        ("b1_source", {"satellites": "G99"}, "G99"),
        ("b1_source", {"start": "yesterday"}, "start"),
        ("b1_source", {"trajectory": "circle,sped=3"}, "speed_m_s"),
        ("b1_source", {"echoes": "[{'delay': 3}]"}, "delay_m"),
        ("b1_source", {"scenario": "wrong.toml"}, "cn0_dbhz"),
        ("b1_source", {"scenario": "later.toml", "signals": "L2C"}, "L1CA"),
        ("acquisition_sink", {"signals": "L1CA", "satellites": "G99"}, "G99"),
        ("acquisition_sink", {"signals": "L5", "samp_rate": "4e6"}, "10 MHz"),
        ("aph_dpd", {"coefficients": "wrong.toml"}, "wrong.toml"),
        ("dpd_trainer", {"carriers_hz": "-5e6, 5e6", "samp_rate": "40e6"}, "channel_width_hz"),
        ("radio_sink", {"radio": "uhd:serial="}, "name one radio"),
        ("rdss_receiver", {"codes": "0,99"}, "codes"),
        ("rdss_source", {"samp_rate": "1e6"}, "for this chip rate"),
        ("rdss_traffic", {"cn0_dbhz": "50, 500"}, "cn0_dbhz"),
        ("recording_sink", {"export": "kml"}, "nmea"),
    ],
)
def test_a_bad_value_turns_the_block_red_with_the_remedy(drop, tmp_path, name, typed, remedy):
    (tmp_path / "wrong.toml").write_text("cn0 = 40\n")
    (error,) = errors(drop(name, **typed))
    assert remedy in error and "Failed to eval" not in error


@pytest.mark.parametrize(
    ("name", "field"), [("recording_source", "File"), ("recording_sink", "Name")]
)
def test_a_recording_without_a_name_says_which_field_to_fill(drop, name, field):
    assert any("recording" in error and field in error for error in errors(drop(name, path="")))


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("b1_source", {"scenario": "later.toml", "samp_rate": "", "nav": "later.rnx"}),
        ("aph_dpd", {"coefficients": "later.json"}),
        ("dpd_trainer", {"previous": "later.json", "path": "later/dpd.json"}),
        ("rdss_receiver", {"burst_format": "later.toml", "codes": "0,99"}),
        ("radio_sink", {"radio": ""}),
    ],
)
def test_what_the_run_may_yet_bring_is_not_red(drop, name, typed):
    assert errors(drop(name, **typed)) == []


@pytest.mark.parametrize("name", DEFINITIONS)
def test_an_emptied_field_takes_the_default(drop, name):
    raw = [one["id"] for one in DEFINITIONS[name]["parameters"] if one["dtype"] == "raw"]
    assert keywords(drop(name, **dict.fromkeys(raw, ""))).keys() & {*raw} == set()


def test_a_list_needs_no_brackets(drop):
    given = keywords(drop("b1_source", position="48, 11, 500", devices="0, 1"))
    assert (given["position"], given["devices"]) == ((48, 11, 500), (0, 1))
    assert keywords(drop("rdss_traffic", cn0_dbhz="50, 60"))["cn0_dbhz"] == (50, 60)
    assert keywords(drop("dpd_trainer", taps="5, 4, 3, 2, 1"))["taps"] == (5, 4, 3, 2, 1)


@pytest.mark.parametrize(
    ("name", "field", "applies", "does_not"),
    [
        ("b1_source", "trajectory_columns", {"trajectory": "a.csv"}, {"trajectory": "live"}),
        ("b1_source", "geo_inclination_deg", {}, {"nav": "sky.rnx"}),
        ("b1_source", "echoes_on", {"echoes": "[{'delay_m': 9}]"}, {}),
        ("b1_source", "seed", {}, {"noise": "False"}),
        ("b1_source", "devices", {}, {"backend": "cpu"}),
        ("dpd_trainer", "taps", {}, {"orders": "'auto'"}),
        ("pa_model", "iq_gain", {}, {"sent": "a.npy", "received": "b.npy"}),
        ("rdss_source", "tx_time_s", {"gated": "True"}, {}),
        ("rdss_traffic", "seed", {}, {"schedule": "plan.csv"}),
        ("recording_sink", "format", {}, {"keep_samples": "False"}),
        ("recording_source", "header_bytes", {"format": "ci8"}, {}),
    ],
)
def test_a_field_shows_only_where_it_applies(drop, name, field, applies, does_not):
    assert drop(name, **applies).params[field].hide != "all"
    assert drop(name, **does_not).params[field].hide == "all"


@pytest.mark.parametrize(
    ("name", "field", "text"),
    [
        ("b1_source", "signals", "B1C,L5"),
        ("acquisition_sink", "signals", "L1CA,E1"),
        ("radio_sink", "radio", "soapy:d"),
    ],
)
def test_typing_in_a_drop_down_changes_no_row_of_the_dialog(drop, name, field, text):
    """Companion would build the dialog anew, and the next keys would be lost."""
    blocks = [drop(name, **{field: text[:length]}) for length in range(len(text) + 1)]
    rows = {tuple((f.name, f.hide == "all") for f in block.params.values()) for block in blocks}
    assert len(rows) == 1


@pytest.mark.parametrize(
    "typed",
    [
        {},
        {"samp_rate": ""},
        {"cn0_dbhz": "45.0", "noise": "False", "position": "1, 2, 3", "ionosphere": "off"},
        {"signals": "E1", "duration_s": "3", "offset_s": "1", "clock_drift_ppm": "2"},
    ],
)
def test_the_source_shows_what_overrides_a_scenario_and_what_yields_to_it(drop, tmp_path, typed):
    (tmp_path / "sky.toml").write_text('signals = "L1CA"\nsamp_rate = 4e6\ncn0_dbhz = 38\n')
    block = drop("b1_source", scenario="sky.toml", **typed)
    assert errors(block) == []
    fields = {key: block.params[key] for key in described("b1_source").keys() - OF_THE_PORTS}
    given = keywords(block).keys() & fields.keys()
    assert given == {key for key, field in fields.items() if field.hide == "none"}
    assert given == {key for key, text in typed.items() if text} | {"scenario"} | (
        {"samp_rate"} - typed.keys()
    )
    filled = {key for key, field in fields.items() if field.value and field.hide != "all"}
    assert {key for key in filled if "from the file" not in fields[key].name} == given


def test_the_source_shows_no_default_signals_beside_its_outputs(drop):
    field = drop("b1_source", outputs="[{'name': 'low', 'signals': 'L5'}]").params["signals"]
    assert (field.hide, field.name) == ("part", "Signals, if an output has none")


def test_the_source_needs_a_port_for_each_output_of_its_scenario(drop, tmp_path):
    one, two = (drop("b1_source", scenario="two.toml", output_count=n) for n in (1, 2))
    assert [port.name for port in two.sources] == ["out0", "out1", "truth", "status"]
    assert errors(one) == []  # the file may be beside the flowgraph, where only the run sees it
    (tmp_path / "two.toml").write_text('outputs = [{name = "rover"}, {name = "base"}]')
    with pytest.raises(gnsslab.InputError, match=r"2 \(rover, base\)"):
        gnsslab.b1_source(**keywords(one))
    assert "2 (rover, base)" in errors(drop("b1_source", scenario="two.toml"))[0]
    assert errors(drop("b1_source", scenario="two.toml", output_count=2)) == []
    assert errors(drop("b1_source", scenario="two.toml", only_outputs="base")) == []


def compile_blocks(folder, parameters_by_block):
    """Compile a flowgraph of those blocks, with a stock block on each port that needs one."""
    blocks, connections = {"samp_rate": ("variable", {"value": "25e6"})}, []
    for name, parameters in parameters_by_block.items():
        blocks[name] = f"gnsslab_{name}", parameters
        for side, stock in (
            ("inputs", {"stream": "blocks_null_source", "message": "blocks_message_strobe"}),
            ("outputs", {"stream": "blocks_null_sink", "message": "blocks_message_debug"}),
        ):
            for index, port in enumerate(DEFINITIONS[name].get(side, [])):
                if port.get("optional"):
                    continue
                blocks[other := f"{name}_{side}_{index}"] = stock[port["domain"]], {}
                ours = [name, port.get("id", str(index))]
                theirs = [
                    other,
                    {"inputs": "strobe", "outputs": "print"}[side] if "id" in port else "0",
                ]
                connections.append(theirs + ours if side == "inputs" else ours + theirs)
    return grcc([write_flowgraph(folder / "graph.grc", blocks, connections)], folder)


def test_paths_and_names_stay_text(drop):
    for name, definition in DEFINITIONS.items():
        kinds = ("string", "file_open", "file_save")
        typed = {one["id"]: AWKWARD for one in definition["parameters"] if one["dtype"] in kinds}
        assert typed.items() <= keywords(drop(name, **typed)).items()


def test_the_compiler_refuses_a_bad_value_in_each_block(tmp_path):
    bad = {
        "acquisition_sink": {"pfa": "2"},
        "aph_dpd": {"threads": "-1"},
        "b1_source": {"position": "(114, 30, 50)"},
        "dpd_trainer": {"orders": "(4, 3)"},
        "live_view": {"cn0_min_dbhz": "60"},
        "pa_model": {"iq_gain": "0"},
        "radio_sink": {"latency_s": "0"},
        "rdss_receiver": {"samp_rate": "25"},
        "rdss_source": {"duration_s": "-1"},
        "rdss_traffic": {"terminals": "0"},
        "recording_sink": {"path": ""},
        "recording_source": {"path": "sky", "samp_rate": "-1"},
    }
    assert bad.keys() == DEFINITIONS.keys()
    result = compile_blocks(tmp_path, bad)
    printed = result.stdout + result.stderr
    assert result.returncode == 1
    assert printed.count("Assertion") == len(bad), printed
    assert "the latitude is 114; give a value from -90 to 90" in printed
