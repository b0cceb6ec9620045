"""In a flowgraph from Companion, the receiving blocks find what was sent with no field changed."""

import re

import pytest

from support.companion import grcc, run_script, write_flowgraph

# Off the carrier, so that a wrong centre would find nothing.
GNSS = {"samp_rate": "5e6", "center_freq": "1561.2e6", "duration_s": "0.004", "cn0_dbhz": "48"}
BAND = {"samp_rate": "4e6", "burst_format": "own.toml"}
FILES = {
    "own.toml": "chip_rate_hz = 1.024e6\nsymbol_rate_hz = 32e3\nsubcarrier_spacing_hz = 1e6\n"
    "shortest_burst_s = 0.01\ncodes.count = 2\n",
    "plan.csv": "time_s,code,subcarrier,payload\n0.001,1,-1,0a\n",
}
RUN = """
import runpy, sys, pmt
from gnuradio import gnsslab
for name in ("live", "played"):
    graph = runpy.run_path(name + ".py")[name]()
    gnsslab.run_flowgraph(graph)
    for key, store in sorted(vars(graph).items()):
        for n in range(store.num_messages() if key.startswith("store") else 0):
            print(name, key, pmt.to_python(store.get_message(n)))
"""


def flowgraph(path, blocks, connections):
    """Add a receiving block straight behind each source, and another behind a stock block."""
    for source, kind, port in (
        ("gnss", "acquisition_sink", "results"),
        ("rdss", "rdss_receiver", "bursts"),
    ):
        blocks[f"{source}_gain"] = "blocks_multiply_const_vxx", {"const": "0.5j"}
        connections.append([source, "0", f"{source}_gain", "0"])
        for feed in (source, f"{source}_gain"):
            blocks[f"sink_{feed}"] = f"gnsslab_{kind}", {}
            blocks[f"store_{feed}"] = "blocks_message_debug", {}
            connections.append([feed, "0", f"sink_{feed}", "0"])
            connections.append([f"sink_{feed}", port, f"store_{feed}", "store"])
    return write_flowgraph(path, blocks, connections, generate_options="no_gui")


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dropped")
    for name, text in (FILES | {"run": RUN}).items():
        (folder / name).write_text(text)
    sources = {
        "gnss": ("gnsslab_b1_source", GNSS | {"satellites": "C23,C25", "mask_deg": "-90"}),
        "rdss": ("gnsslab_rdss_source", BAND | {"wait_for_sender": "True", "cn0_dbhz": "60"}),
    }
    sinks = {f"keep_{one}": ("gnsslab_recording_sink", {"path": f"'{one}'"}) for one in sources}
    players = {one: ("gnsslab_recording_source", {"path": f"'{one}'"}) for one in sources}
    traffic = {"traffic": ("gnsslab_rdss_traffic", BAND | {"schedule": "plan.csv"})}
    wires = [[one, "0", f"keep_{one}", "0"] for one in sources]
    wires.append(["traffic", "bursts", "rdss", "bursts"])
    live = flowgraph(folder / "live.grc", sources | sinks | traffic, wires)
    result = grcc([live, flowgraph(folder / "played.grc", players, [])], folder)
    assert result.returncode == 0, result.stdout + result.stderr
    result = run_script(folder / "run", folder)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("way", ["", "_gain"])
@pytest.mark.parametrize("graph", ["live", "played"])
def test_what_was_sent_is_found(printed, graph, way):
    searches = re.findall(rf"(?m)^{graph} store_gnss{way} .*'detected': True.*", printed)
    assert [re.search(r"'satellite': '(\w+)", line)[1] for line in searches] == ["C23", "C25"]
    (burst,) = re.findall(rf"(?m)^{graph} store_rdss{way} .*", printed)
    for part in ("'code': 1", "'subcarrier': -1", "'crc_ok': True", "array([10]"):
        assert part in burst
