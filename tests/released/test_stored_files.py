"""What a released version stored opens whole, and means what it meant."""

import json

import numpy as np
import pytest
from gnuradio import blocks, gnsslab, gr
from gnuradio.gnsslab.dpd.coefficients import load_coefficients

from support.commands import metadata, read_csv, succeed

SIMULATED = ["conditions", "drive", "flowgraph", "open_sky"]
AS_RELEASED = ("--ionosphere", "klobuchar", "--geo-inclination", 0)
FORMATS = {"cf32": (np.float32, 1), "ci16": (np.int16, 32767), "ci8": (np.int8, 127)}


def format_of(name):
    return metadata(name)["global"]["core:datatype"].removesuffix("_le")


def numbers(name):
    """Return I and Q in turn, as stored."""
    return np.fromfile(f"{name}.sigmf-data", FORMATS[format_of(name)][0])


def assert_same_samples(made, stored):
    """To -60 dB. A small error changes few integers, by a whole step, so sum their magnitudes."""
    assert made.shape == stored.shape
    order = 1 if stored.dtype.kind == "i" else 2
    error = np.linalg.norm(made.astype(float) - stored, order)
    assert error < 1e-3 * np.linalg.norm(stored.astype(float), order)


def assert_same_truth(made, stored):
    made, stored = read_csv(f"{made}.truth.csv"), read_csv(f"{stored}.truth.csv")
    assert len(made) == len(stored) > 0
    for new, old in zip(made, stored, strict=True):
        for key, value in old.items():
            if key in ("satellite", "signal"):
                assert new[key] == value
            else:
                last_digit = 10.0 ** -len(value.partition(".")[2]) * ("." in value)
                assert float(new[key]) == pytest.approx(float(value), abs=1.5 * last_digit, rel=0)


@pytest.mark.parametrize("name", [*SIMULATED, "bursts", "predistorted"])
def test_a_recording_plays_whole(files, name):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(gnsslab.recording_source(path=str(files / name)), sink)
    gnsslab.run_flowgraph(graph)
    played = np.array(sink.data(), np.complex64).view(np.float32)
    assert_same_samples(played, numbers(files / name) / FORMATS[format_of(files / name)][1])


@pytest.mark.parametrize("name", SIMULATED)
def test_a_recording_is_made_again_from_its_metadata(files, name, backend):
    old, new = files / name, files / "again"
    options = ("--format", format_of(old), "--backend", backend)
    succeed("simulate", "--scenario", f"{old}.sigmf-meta", "-o", new, *options)
    assert_same_samples(numbers(new), numbers(old))
    assert_same_truth(new, old)
    assert metadata(new)["captures"] == metadata(old)["captures"]


@pytest.mark.parametrize("name", SIMULATED)
def test_a_stored_scenario_serves_as_keywords_after_the_upgrade_step(files, name, backend):
    stored, scenario = numbers(files / name), metadata(files / name)["global"]["gnsslab:scenario"]
    scenario["ionosphere"] = scenario["ionosphere"].replace("broadcast", "klobuchar")
    simulator = gnsslab.B1Simulator(**scenario, geo_inclination_deg=0, backend=backend)
    made = simulator.render(0, len(stored) // 2, format_of(files / name))
    assert_same_samples(made.view(stored.dtype).ravel(), stored)
    assert scenario.keys() <= simulator.settings.keys()


def test_a_run_says_when_a_corrected_trajectory_keeps_it_from_its_recording(files, caplog):
    gnsslab.B1Simulator(scenario=files / "drive.sigmf-meta", backend="cpu")
    assert not caplog.text
    stored = metadata(files / "drive")
    (files / "hill.csv").write_text("time_s,lat,lon,ele\n0,30,114,20\n60,30.001,114,20\n")
    stored["global"]["gnsslab:scenario"]["trajectory"] = str(files / "hill.csv")
    (files / "hill.sigmf-meta").write_text(json.dumps(stored))
    gnsslab.B1Simulator(scenario=files / "hill.sigmf-meta", backend="cpu")
    assert "are not made again exactly" in caplog.text
    assert "geoid" in caplog.text


def test_a_scenario_with_every_key_gives_its_recording(files):
    succeed(
        "simulate", "--scenario", files / "conditions.toml", "-o", files / "again", *AS_RELEASED
    )
    assert_same_samples(numbers(files / "again"), numbers(files / "conditions"))
    assert_same_truth(files / "again", files / "conditions")
    assert (files / "again.track.csv").exists()


def test_a_schedule_and_a_burst_format_give_their_recording(files, backend):
    succeed(
        *("rdss", "simulate", files / "schedule.csv", "-o", files / "again", "--backend", backend),
        *("--burst-format", files / "format.toml", "--rate", "500k", "--format", "ci8"),
        *("--seed", 3),
    )
    assert_same_samples(numbers(files / "again"), numbers(files / "bursts"))
    assert metadata(files / "again")["annotations"] == metadata(files / "bursts")["annotations"]


def test_bursts_are_made_again_from_their_metadata_and_decoded(files, backend):
    stored, described = numbers(files / "bursts"), metadata(files / "bursts")
    simulator = gnsslab.RdssSimulator(**described["global"]["gnsslab:rdss"], backend=backend)
    for note in described["annotations"]:
        keys = {key.removeprefix("gnsslab:"): note[key] for key in note if "gnsslab:" in key}
        simulator.add(bytes.fromhex(keys.pop("payload")), **keys)
    assert_same_samples(simulator.render(len(stored) // 2, "ci8").ravel(), stored)
    result = succeed("rdss", "decode", files / "bursts", "--burst-format", files / "format.toml")
    assert "ok   4869\n" in result.stdout and "ok   c0ffee\n" in result.stdout


def test_coefficients_keep_their_training_state_and_their_effect(files, backend):
    stored = json.loads((files / "dpd.json").read_text())
    load_coefficients(files / "dpd.json").save(files / "again.json")
    assert stored["training"] and json.loads((files / "again.json").read_text()) == stored
    original = (numbers(files / "drive") / np.float32(32767)).view(np.complex64)
    made = gnsslab.Predistorter(files / "dpd.json", backend=backend).process(original)
    assert_same_samples(made.view(np.float32), numbers(files / "predistorted"))
