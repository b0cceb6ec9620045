"""The manual's reference, which is made from the code, leaves nothing out."""

import ast
import inspect
import json
import re
import sys
from dataclasses import replace

import click
import pytest
import yaml
from gnuradio import gnsslab
from gnuradio.gnsslab.cli import gnsslab as main_command
from gnuradio.gnsslab.dpd.coefficients import PASS_THROUGH, Leaks, Progress, Score
from gnuradio.gnsslab.geometry.motion import Circle, Line, Orbit
from gnuradio.gnsslab.installation.locations import PACKAGE

from support.commands import metadata, read_csv
from support.companion import BLOCKS, RELEASED, ROOT


@pytest.fixture(scope="module")
def pages():
    pytest.importorskip("PyQt5")  # for the live view's page
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(ROOT / "tools" / "manual"), *sys.path])
        from reference import expand
    return {path.stem: expand(path.read_text()) for path in (ROOT / "docs/reference").glob("*.md")}


def section(page, title):
    """Return the text from that heading to the next of any level."""
    return re.split(r"\n##+ ", re.split(rf"\n##+ {re.escape(title)}\n", page)[1])[0]


def missing(names, text):
    names = set(names)
    assert names
    return sorted(name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", text))


def keys_within(value):
    if isinstance(value, dict):
        return {*value}.union(*map(keys_within, value.values()))
    return set().union(*map(keys_within, value)) if isinstance(value, list) else set()


def test_every_public_name_is_there_with_its_parameters(pages):
    assert "gnsslab.__version__" in pages["python"]
    for name in set(gnsslab.__all__) - {"__version__"}:
        text, public = section(pages["python"], name), getattr(gnsslab, name)
        if not name.endswith("Error"):
            assert missing(inspect.signature(public).parameters, text) == [], name


def test_every_block_is_there_with_its_fields_and_ports(pages):
    blocks = [yaml.safe_load(path.read_text()) for path in BLOCKS.glob("*.block.yml")]
    assert len(blocks) == pages["blocks"].count("\n## ") > 0
    for block in blocks:
        parts = [*block["parameters"], *block.get("inputs", ()), *block.get("outputs", ())]
        ids = [one["id"] for one in parts if "id" in one and one.get("hide") != "all"]
        assert missing([block["id"], *ids], section(pages["blocks"], block["label"])) == []
    assert "| Override" not in pages["blocks"]  # a label that varies is given as it is dropped


def test_every_command_is_there_with_its_options(pages):
    waiting = [("gnsslab", main_command)]
    while waiting:
        path, command = waiting.pop()
        options = [name for one in command.params for name in one.opts if name.startswith("-")]
        assert missing([path, *options], section(pages["commands"], path)) == []
        if isinstance(command, click.Group):
            names = command.list_commands(None)
            waiting += [(f"{path} {name}", command.get_command(None, name)) for name in names]


def test_every_key_of_the_files_is_there(pages, tmp_path):
    gnsslab.simulate(
        output=tmp_path / "run",
        samp_rate=4e6,
        duration_s=0.001,
        echoes={"delay_m": 30},
        health={"healthy": False},
        outputs={"name": "a", "lever_arm_m": (1, 0, 0)},
        export="track",
    )
    run = metadata(tmp_path / "run.a")
    bursts = metadata(RELEASED / "files" / "bursts")
    bursts["global"]["gnsslab:inputs"] = None  # its keys are paths
    progress = Progress(1, 1, PASS_THROUGH, Score(0, 0, 0, 0, 0), (0, 0.1), Leaks(0, 0, 0, 0))
    coefficients = json.loads((RELEASED / "files" / "dpd.json").read_text())
    burst_format = (PACKAGE / "rdss" / "default_burst_format.toml").read_text()
    keys = [
        *keys_within([run, bursts]),
        *(
            key
            for shape in (Line, Circle, Orbit)
            for key in [*inspect.signature(shape).parameters][1:]
        ),
        *inspect.signature(gnsslab.simulate).parameters,
        *read_csv(tmp_path / "run.a.truth.csv")[0],
        *read_csv(tmp_path / "run.a.track.csv")[0],
        *keys_within([coefficients, replace(PASS_THROUGH, progress=progress).to_dict()]),
        *re.findall(r"(?m)^(\w+) =", burst_format),
    ]
    assert missing(keys, pages["files"]) == []


def test_every_event_that_a_block_reports_is_there_with_its_keys(pages):
    names = []
    for path in (PACKAGE / "blocks").rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "_status":
                names += [one.value for one in call.args if isinstance(one, ast.Constant)]
                names += [one.arg for one in call.keywords if one.arg]
    assert missing([f"`{name}`" for name in names], pages["messages"]) == []
