"""gnsslab transmit, to the virtual radio."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest
from gnuradio import gnsslab

from support import commands
from support.bands import TWO_BANDS_TOML
from support.commands import metadata, read_csv, succeed
from support.companion import isolated_python
from support.predistortion import random_model

SCENARIO = ("--signals", "L1CA", "--rate", "4M", "--satellites", "G01,G10", "--backend", "cpu")


@pytest.fixture
def tone(tmp_path):
    np.full(3_000_000, 64, np.int8).tofile(tmp_path / "tone.bin")
    return ("--recording", "tone.bin", "--format", "ci8", "--rate", "500k", "--center", "1G")


def transmit(bench, *arguments):
    return bench.gnsslab("transmit", "--radio", bench.address, *arguments)


def test_a_predistorted_scenario_is_sent_and_its_truth_is_kept(radio, tmp_path):
    bench, model = radio("uhd", lockstep=1), random_model()
    (tmp_path / "dpd.json").write_text(json.dumps(model))
    run = (*SCENARIO, "--duration", 0.15, "--truth-rate", 20, "--export", "track")
    result = transmit(bench, *run, "--predistort", "dpd.json", "--gain", 12, "-o", "sent")
    assert result.returncode == 0 and "0 underruns" in result.stdout, result.stderr
    assert "Sending at 4 MS/s on 1575.42 MHz, with a gain of 12 dB" in result.stderr
    assert result.stderr.count("shielded") == 1 and bench.events("burst")[0]["gain"] == 12

    succeed("simulate", *run, "-o", tmp_path / "kept")
    expected = gnsslab.Predistorter(model).process(np.fromfile(tmp_path / "kept.sigmf-data", "c8"))
    assert abs(bench.sent(np.float32)[:-2] - expected.view(np.float32).clip(-1, 1)).max() < 1e-6
    for ending in ("truth.csv", "track.csv"):
        assert read_csv(tmp_path / f"sent.{ending}") == read_csv(tmp_path / f"kept.{ending}") != []
    sent, kept = (metadata(tmp_path / name)["global"] for name in ("sent", "kept"))
    assert sent["gnsslab:scenario"] == kept["gnsslab:scenario"] and sent["core:metadata_only"]
    assert not (tmp_path / "sent.sigmf-data").exists()
    score = gnsslab.score(tmp_path / "sent", tmp_path / "kept.track.csv", max_horizontal_m=0.001)
    assert score["passed"] and (score["fixes"], score["duration_s"]) == (3, 0.15)


def test_a_recordings_gap_is_sent_as_silence(radio, tmp_path):
    np.full(2000, 0.5, np.complex64).tofile(tmp_path / "gap.sigmf-data")
    fields = {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:version": "1.2.0"}
    first = {"core:sample_start": 0, "core:frequency": 1e9}
    second = first | {"core:sample_start": 1000, "core:global_index": 1700}
    described = {"global": fields, "captures": [first, second], "annotations": []}
    (tmp_path / "gap.sigmf-meta").write_text(json.dumps(described))
    bench = radio("soapy", fifo_s=10)
    result = transmit(bench, "--recording", "gap")
    assert result.returncode == 0, result.stderr
    assert np.array_equal(np.flatnonzero(bench.sent()), np.r_[:1000, 1700:2700])


@pytest.mark.parametrize("driver", ["uhd", "soapy"])
def test_an_underrun_gives_status_1(radio, tone, driver):
    result = transmit(radio(driver, pause_at_s=0.7, pause_s=0.3), *tone)
    assert result.returncode == 1 and "ran out of samples" in result.stderr
    assert "Sent 3.0 s" in result.stdout


@pytest.mark.parametrize(
    ("driver", "options", "message"),
    [
        ("uhd", {"absent": 1}, "cannot be opened"),
        ("soapy", {"absent": 1}, "cannot be opened"),
        ("soapy", {"master_clock_hz": 30.72e6}, "runs at 0.503606557377 MS/s when asked for 0.5"),
        ("uhd", {"reference": 0}, "does not lock"),
    ],
)
def test_a_radio_that_will_not_do_is_refused_in_one_line(radio, tone, driver, options, message):
    result = transmit(radio(driver, **options), *tone, "--clock-source", "external")
    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode == 2 and message in line


@pytest.mark.parametrize(
    ("driver", "failure"), [("uhd", "error"), ("uhd", "stall"), ("soapy", "error")]
)
def test_a_radio_that_fails_ends_the_run(radio, tone, driver, failure):
    result = transmit(radio(driver, fail_at_s=0.1, failure=failure, fifo_s=1), *tone)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()[2:]
    assert "radio" in line or "usrp" in line


def test_a_signal_ends_an_endless_run_and_the_truth_covers_what_was_sent(radio, tmp_path):
    bench, out = radio("soapy"), tmp_path / "radio.out0"
    command = [*isolated_python(), "-m", "gnuradio.gnsslab", "transmit", "--radio", bench.address]
    command += [*SCENARIO, "--truth-rate", "10", "-o", "sent"]
    with subprocess.Popen(command, cwd=tmp_path, env=bench.environment()) as process:
        while process.poll() is None and not (out.exists() and out.stat().st_size > 8e6):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    count = metadata(tmp_path / "sent")["global"]["gnsslab:sent_samples"]
    assert 0 < count == len(bench.sent())
    samples = sorted({int(row["sample"]) for row in read_csv(tmp_path / "sent.truth.csv")})
    assert samples == list(range(0, count, 400_000))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "--radio"),
        (("--radio", "uhd:serial=0", "--recording", "x", "--cn0", 40), "cn0_dbhz is a setting for"),
        (("--radio", "uhd:serial=0", "--format", "ci8"), "format is a setting for --recording"),
    ],
)
def test_bad_options_are_refused_before_a_radio_is_opened(arguments, message):
    result = commands.gnsslab("transmit", *arguments)
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize("driver", ["uhd", "soapy"])
def test_outputs_go_to_the_radio_s_channels_in_step(radio, tmp_path, driver):
    bench = radio(driver, lockstep=1)
    (tmp_path / "two.toml").write_text(TWO_BANDS_TOML)
    run = ("--scenario", tmp_path / "two.toml", "--duration", 0.1, "--backend", "cpu")
    (tmp_path / "sent.sigmf-meta").touch()
    result = transmit(bench, *run, "--only", "low,high", "-o", "sent", "--export", "rinex")
    assert "'sent' stays as an earlier run left it; for this run, name 'sent.low'" in result.stderr
    assert "on 1176.45 and 1575.42 MHz" in result.stderr and "Sent 0.1 s" in result.stdout
    assert bench.events("burst")[0]["frequency"] == 1176.45e6

    succeed("simulate", *run, "-o", tmp_path / "kept")
    for channel, name in enumerate(("low", "high")):
        expected = np.fromfile(tmp_path / f"kept.{name}.sigmf-data", np.complex64)
        sent = bench.sent(channel=channel)
        assert np.array_equal(sent[: len(expected)], expected) and not sent[len(expected) :].any()
        truth = read_csv(tmp_path / f"sent.{name}.truth.csv")
        assert truth == read_csv(tmp_path / f"kept.{name}.truth.csv") != []


def test_uhd_s_channels_are_given_a_time_to_begin_at(radio, tmp_path):
    bench = radio("uhd", fifo_s=0.5)
    (tmp_path / "two.toml").write_text('outputs = [{name = "a"}, {name = "b"}]')
    transmit(bench, *SCENARIO, "--scenario", "two.toml", "--duration", 0.02)
    assert bench.events("burst")[0]["timed"] and len(bench.sent(channel=1)) == 80_001


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"channels": 1}, "cannot be opened with 2 channels"),
        ({"one_oscillator": 1}, "tune its channels apart"),
    ],
)
@pytest.mark.parametrize("driver", ["uhd", "soapy"])
def test_a_radio_that_cannot_send_both_bands_is_refused(radio, tmp_path, driver, options, words):
    (tmp_path / "two.toml").write_text(TWO_BANDS_TOML)
    result = transmit(radio(driver, **options), "--scenario", "two.toml", "--backend", "cpu")
    assert result.returncode == 2 and words in result.stderr, result.stderr


def test_a_scenario_s_exports_are_made_and_its_keys_for_the_block_are_ignored(radio, tmp_path):
    (tmp_path / "s.toml").write_text(
        'export = "track"\noutput = "kept"\noutput_type = "sc16"\ntx_time_s = 9\noutput_count = 2'
    )
    bench = radio("soapy", lockstep=1)
    result = transmit(bench, *SCENARIO, "--scenario", "s.toml", "--duration", 0.02, "-o", "sent")
    assert "Sent 0.0 s" in result.stdout, result.stderr
    assert len(read_csv(tmp_path / "sent.track.csv")) == 1 and not list(tmp_path.glob("kept*"))
