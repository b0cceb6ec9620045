"""The installed block definitions, through Companion's own compiler."""

import ast

import pytest
import yaml
from gnuradio import gnsslab

from support.companion import BLOCKS, grcc

DEFINITIONS = {
    path.name.removeprefix("gnsslab_").removesuffix(".block.yml"): yaml.safe_load(path.read_bytes())
    for path in sorted(BLOCKS.iterdir())
}
AWKWARD = 'C:\\new\\北斗 "l\'été" ${x} %s #1.txt'


@pytest.fixture(params=DEFINITIONS)
def block(request):
    """Return a block's definition, and the description of its settings."""
    if request.param == "live_view":
        pytest.importorskip("PyQt5")
    settings = getattr(gnsslab, request.param).__init__.settings
    return DEFINITIONS[request.param], settings.described()


def field_values(definition):
    """Return what each field gives when the block is dropped, in a graph with a `samp_rate`."""
    return {
        field["id"]: field.get("default", "")
        if field["dtype"] in ("string", "enum", "file_open", "file_save", "gui_hint")
        else eval(field["default"] or "None", {"samp_rate": 25e6})
        for field in definition["parameters"]
    }


def is_red(definition, **typed):
    values = field_values(definition) | typed
    return not all(eval(line.strip("${ }"), values) for line in definition["asserts"])


def test_companion_offers_every_setting_under_its_own_name(block):
    definition, settings = block
    assert field_values(definition).keys() - {"gui_hint"} == settings.keys()
    assert [
        name for name in settings if f"    {name}=" not in definition["templates"]["make"]
    ] == []
    assert definition["category"] == "[GNSS Lab]"
    ports = [*definition.get("inputs", []), *definition.get("outputs", [])]
    named = [port["id"] for port in ports if "id" in port]
    assert [port for port in named if f"{port}:" not in definition["documentation"]] == []


def test_companions_defaults_and_choices_are_the_settings(block):
    definition, settings = block
    values = field_values(definition)
    for field in definition["parameters"]:
        setting, value = settings.get(field["id"]), values[field["id"]]
        if setting and field.get("default") != "samp_rate" and value not in (None, ""):
            default = setting.check(setting.name, setting.default)
            assert setting.check(setting.name, value) == default, setting.name
        if setting and setting.choices and field["dtype"] == "enum":
            assert set(field["options"]) - {""} == set(setting.choices), setting.name


def test_a_number_out_of_range_turns_the_block_red(block):
    definition, settings = block
    paths = {name: "x" for name, value in field_values(definition).items() if name == "path"}
    assert not is_red(definition, **paths)
    unchecked = [
        (name, limit)
        for name, setting in settings.items()
        for limit, side in zip(setting.limits or (), (-1, 1), strict=False)
        if abs(limit) < 1e9  # the rest only keep arithmetic finite
        if not is_red(definition, **paths | {name: limit + side * max(abs(limit) // 2, 1)})
    ]
    assert unchecked == []


def compile_blocks(folder, parameters_by_block):
    """Compile a flowgraph of those blocks, with a stock block on each port that needs one."""
    blocks, connections = [], []

    def add(name, kind, **parameters):
        states = {"coordinate": [0, 0], "rotation": 0, "state": "enabled"}
        blocks.append({"name": name, "id": kind, "parameters": parameters, "states": states})
        return name

    add("samp_rate", "variable", value="25e6")
    for name, parameters in parameters_by_block.items():
        add(name, f"gnsslab_{name}", **parameters)
        for side, stock in (
            ("inputs", {"stream": "blocks_null_source", "message": "blocks_message_strobe"}),
            ("outputs", {"stream": "blocks_null_sink", "message": "blocks_message_debug"}),
        ):
            for index, port in enumerate(DEFINITIONS[name].get(side, [])):
                other = add(f"{name}_{side}_{index}", stock[port["domain"]])
                ours = [name, port.get("id", str(index))]
                theirs = [
                    other,
                    {"inputs": "strobe", "outputs": "print"}[side] if "id" in port else "0",
                ]
                connections.append(theirs + ours if side == "inputs" else ours + theirs)
    options = {"id": "graph", "generate_options": "qt_gui", "output_language": "python"}
    graph = {
        "options": {"parameters": options, "states": blocks[0]["states"]},
        "blocks": blocks,
        "connections": connections,
        "metadata": {"file_format": 1},
    }
    (folder / "graph.grc").write_text(yaml.safe_dump(graph, sort_keys=False))
    return grcc([folder / "graph.grc"], folder)


def test_paths_and_names_stay_text(tmp_path):
    typed = {
        name: {
            parameter["id"]: AWKWARD
            for parameter in block["parameters"]
            if parameter["dtype"] in ("string", "file_open", "file_save")
        }
        for name, block in DEFINITIONS.items()
    }
    result = compile_blocks(tmp_path, typed)
    assert result.returncode == 0, result.stdout + result.stderr
    passed = {
        call.func.attr: {
            word.arg: AWKWARD
            for word in call.keywords
            if getattr(word.value, "value", 0) == AWKWARD
        }
        for call in ast.walk(ast.parse((tmp_path / "graph.py").read_bytes()))
        if isinstance(call, ast.Call) and ast.unparse(call.func).startswith("gnsslab.")
    }
    assert passed == typed


def test_a_bad_value_turns_each_block_red(tmp_path):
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
    assert result.returncode == 1
    assert (result.stdout + result.stderr).count("Assertion") == len(bad), result.stdout
