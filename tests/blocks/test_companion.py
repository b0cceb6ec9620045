"""The block definitions and examples, through Companion's own compiler."""

import inspect
import re

import numpy as np
import pytest
import yaml
from gnuradio import gnsslab
from gnuradio.gnsslab.acquisition import engine as acquisition
from gnuradio.gnsslab.rdss import engine as rdss
from gnuradio.gnsslab.rdss import receiver, traffic
from gnuradio.gnsslab.simulator import engine as simulator
from gnuradio.gnsslab.simulator.scenario_file import BLOCK_KEYS

from support import gps
from support.commands import metadata, read_csv
from support.companion import ROOT, first_output, run_example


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


def test_the_gated_example_sends_to_a_stand_in(tmp_path):
    run_example("rdss_gated_uhd", tmp_path, "-d", "0.3")
    samples = np.fromfile(tmp_path / "radio.out", np.complex64)
    assert len(samples) > 750_000
    assert 0.05 < np.abs(samples).max() < 1


def test_the_loopback_example_decodes_its_own_traffic(tmp_path):
    assert "(crc_ok . #t)" in first_output("rdss_loopback", tmp_path, "crc_ok")


@pytest.mark.parametrize(
    ("name", "takers"),
    [
        ("b1_source", [simulator.Engine, simulator.Settings]),
        ("acquisition_sink", [acquisition.Engine, acquisition.Settings]),
        ("rdss_source", [rdss.Engine, rdss.Settings]),
        ("rdss_traffic", [traffic.poisson_traffic]),
        ("rdss_receiver", [receiver.Receiver]),
        ("recording_sink", []),
        ("recording_source", []),
    ],
)
def test_companion_offers_every_setting_under_its_own_name(name, takers):
    signatures = [inspect.signature(taker) for taker in (getattr(gnsslab, name), *takers)]
    settings = {
        p.name for s in signatures for p in s.parameters.values() if p.kind is p.KEYWORD_ONLY
    }
    if name == "b1_source":
        settings |= {"scenario", "backend", "threads", "devices", *BLOCK_KEYS}
    block = yaml.safe_load((ROOT / "grc" / f"gnsslab_{name}.block.yml").read_text())
    assert {parameter["id"] for parameter in block["parameters"]} == settings
    assert all(f"    {setting}=" in block["templates"]["make"] for setting in settings)
