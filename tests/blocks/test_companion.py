"""The installed block definitions, through Companion's own compiler."""

import ast
import inspect

import pytest
import yaml
from gnuradio import gnsslab
from gnuradio.gnsslab.acquisition import engine as acquisition
from gnuradio.gnsslab.simulator import engine as simulator
from gnuradio.gnsslab.simulator.scenario_file import BLOCK_KEYS

from support.companion import BLOCKS, grcc

DEFINITIONS = {
    path.name.removeprefix("gnsslab_").removesuffix(".block.yml"): yaml.safe_load(path.read_bytes())
    for path in sorted(BLOCKS.iterdir())
}
# What each block passes its other settings on to.
TAKERS = {
    "acquisition_sink": [acquisition.Engine, acquisition.Settings],
    "b1_source": [simulator.Engine, simulator.Settings],
}
AWKWARD = 'C:\\new\\北斗 "l\'été" ${x} %s #1.txt'


@pytest.mark.parametrize("name", DEFINITIONS)
def test_companion_offers_every_setting_under_its_own_name(name):
    if name == "live_view":
        pytest.importorskip("PyQt5")
    takers = [getattr(gnsslab, name), *TAKERS.get(name, [])]
    parameters = [p for taker in takers for p in inspect.signature(taker).parameters.values()]
    settings = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY or name == "aph_dpd"}
    if name == "b1_source":
        settings |= {"scenario", "backend", "threads", "devices", *BLOCK_KEYS}
    block = DEFINITIONS[name]
    assert {parameter["id"] for parameter in block["parameters"]} - {"gui_hint"} == settings
    assert all(f"    {setting}=" in block["templates"]["make"] for setting in settings)
    assert block["category"] == "[GNSS Lab]"
    ports = [*block.get("inputs", []), *block.get("outputs", [])]
    assert all(f"{port['id']}:" in block["documentation"] for port in ports if "id" in port)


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
