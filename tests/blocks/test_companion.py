"""The block definitions and examples, through Companion's own compiler."""

import inspect
import re

import numpy as np
import pytest
import yaml
from gnuradio import gnsslab
from gnuradio.gnsslab import acquisition, simulator

from support import gps
from support.commands import metadata, read_csv
from support.companion import ROOT, run_example


def detected(output):
    lines = [line for line in output.splitlines() if "(detected . #t)" in line]
    return [re.search(r"satellite \. (\w+)", line)[1] for line in lines]


def test_one_example_makes_a_recording_and_another_acquires_it(tmp_path):
    run_example("b1_to_file", tmp_path, "-d", "1.1")
    assert (tmp_path / "b1i.sigmf-data").stat().st_size == 2 * 5_500_000
    assert metadata(tmp_path / "b1i")["captures"][0]["core:frequency"] == 1561.098e6
    sent = [row["satellite"] for row in read_csv(tmp_path / "b1i.truth.csv")]
    assert len(sent) == 2 * 14
    assert detected(run_example("acquire_from_file", tmp_path)) == sent[:14]


def test_the_b1_source_example_is_acquired_each_second(tmp_path):
    assert detected(run_example("acquire_from_b1_source", tmp_path)) == ["C23", "C38", "C59"] * 3


def test_the_usrp_example_acquires_from_a_stand_in(tmp_path):
    generator = np.random.default_rng(1)
    samples = gps.l1ca(generator, 4e6, 500_000, 12, 45, 0, 900) + gps.noise(generator, 500_000)
    samples.astype(np.complex64).tofile(tmp_path / "radio.in")
    assert detected(run_example("acquire_from_uhd", tmp_path)) == ["G12"]


@pytest.mark.parametrize(
    ("name", "engine"),
    [
        ("b1_source", simulator),
        ("acquisition_sink", acquisition),
        ("recording_sink", None),
        ("recording_source", None),
    ],
)
def test_companion_offers_every_setting_under_its_own_name(name, engine):
    settings = set(inspect.signature(getattr(gnsslab, name)).parameters) - {"settings"}
    if engine:
        settings |= {*inspect.signature(engine.settings.Settings).parameters, "backend", "threads"}
    block = yaml.safe_load((ROOT / "grc" / f"gnsslab_{name}.block.yml").read_text())
    assert {parameter["id"] for parameter in block["parameters"]} == settings
    assert all(f"    {setting}=" in block["templates"]["make"] for setting in settings)
