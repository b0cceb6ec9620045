"""gnsslab verify passes good recordings and fails spoiled ones."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from gnuradio.gnsslab import InputError, verify
from gnuradio.gnsslab.analysis.verification.report import summary
from gnuradio.gnsslab.analysis.verification.runner import verify_recording
from gnuradio.gnsslab.analysis.verification.settings import Settings
from gnuradio.gnsslab.simulator.control import Command
from scipy import fft

from support.commands import metadata
from support.recordings import ONE, record, spoiled


def delayed(samples, rate, delay_s, carrier_hz=0):
    """Delay the envelope about a carrier, in overlapping blocks, and leave that carrier's phase."""
    size, lap = 1 << 16, 512
    turns = np.exp(-2j * np.pi * (fft.fftfreq(size, 1 / rate) - carrier_hz) * delay_s)
    padded, turns = np.pad(samples, (lap, size)), turns.astype(np.complex64)
    for first in range(0, len(samples), size - 2 * lap):
        part = samples[first : first + size - 2 * lap]
        part[:] = fft.ifft(fft.fft(padded[first : first + size]) * turns)[lap : lap + len(part)]
    return samples


def measure(name):
    return verify_recording(name, Settings())


def checks(findings, verdict):
    return {check.name: check for check in findings.checks if check.verdict == verdict}


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return record(tmp_path_factory.mktemp("verify") / "good", **ONE)


def test_75_msps_passes_and_each_small_fault_fails(tmp_path):
    # The signal has the energy of a second at 50 dB-Hz, and so the same uncertainties.
    wide = ONE | {"samp_rate": 75e6, "center_freq": 1575.42e6, "duration_s": 0.1, "cn0_dbhz": 60}
    name = record(tmp_path / "wide", **wide)

    def after(change):
        return measure(spoiled(name, tmp_path / "bad", change))

    assert measure(name).verdict == "pass"
    late = checks(after(lambda x: delayed(x, 75e6, 1e-9, -14.322e6)), "fail")
    assert list(late) == ["code delay"]
    assert late["code delay"].error == pytest.approx(1, abs=0.45)
    assert late["code delay"].sigma == pytest.approx(0.14, rel=0.2)  # the Cramer-Rao bound
    assert "conjugated" in summary(after(np.conj))
    record(tmp_path / "weak", **wide | {"cn0_dbhz": 59})
    Path(f"{tmp_path}/weak.sigmf-data").replace(f"{name}.sigmf-data")
    weak = checks(measure(name), "fail")
    assert list(weak) == ["C/N0"]
    assert weak["C/N0"].error == pytest.approx(-1, abs=0.15)
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize(
    ("change", "name", "error", "within"),
    [
        (lambda x: x * np.exp(0.1j * np.pi), "carrier phase", -0.05, 0.01),
        (lambda x: x * np.exp(2j * np.pi * 70 / 4e6 * np.arange(len(x))), "Doppler", 70, 0.3),
        (lambda x: np.roll(x, -1), "code delay", None, None),
        (lambda x: delayed(x, 4e6, -20e-9), "code delay", -20, 3),
        (lambda x: x * 10**-0.05, "noise level", -1, 0.1),
        (lambda x: x + 0.02, "spectrum", None, None),
        (lambda x: 0 * x, "C/N0", None, None),
        (lambda x: (5 * x).view(np.float32).clip(-1, 1).view(np.complex64), "clipping", None, None),
        (lambda x: np.where(np.arange(len(x)) == 999_999, np.nan, x), "clipping", None, None),
    ],
)
def test_a_fault_fails_its_check_and_is_measured(good, tmp_path, change, name, error, within):
    failed = checks(measure(spoiled(good, tmp_path / "bad", change)), "fail")
    assert name in failed
    assert error is None or failed[name].error == pytest.approx(error, abs=within)


@pytest.mark.parametrize("trajectory", [None, "circle,speed_m_s=30,radius_m=500"])
def test_lost_samples_do_not_pass(tmp_path, trajectory):
    good = record(tmp_path / "good", **ONE, trajectory=trajectory)
    cut = spoiled(good, tmp_path / "bad", lambda x: np.delete(x, range(1_000_000, 1_000_100)))
    findings = measure(cut)
    assert findings.verdict != "pass"
    assert "the scenario does not say why" in summary(findings)


def replaced(samples, first_s, length_s, gain):
    """Put noise of the same power, or zeros, in place of some samples."""
    part = samples[round(first_s * 4e6) :][: round(length_s * 4e6)]
    part[:] = gain * np.random.default_rng(1).permutation(part)
    return samples


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return record(tmp_path_factory.mktemp("verify") / "long", **ONE | {"duration_s": 2.6})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: replaced(x, 1.5, 0.0002, 0), "the noise stops at 1.500 s"),
        (lambda x: replaced(x, 1.5, 0.02, 1), "C23 B1I is lost by 1.50"),
        (lambda x: replaced(x, 2.58, 0.02, 1), "C23 B1I is lost by 2.58"),
        (lambda x: np.delete(x, range(2_000_000, 2_000_003)), "C23 B1I is lost by 0.50"),
    ],
)
def test_a_fault_between_the_windows_fails(long, tmp_path, change, cause):
    result = verify(spoiled(long, tmp_path / "bad", change), windows=1, dwell_s=0.1)
    (failed,) = [check for check in result["checks"] if check["verdict"] != "pass"]
    assert (failed["name"], failed["verdict"]) == ("continuity", "fail")
    assert cause in failed["detail"]


@pytest.mark.parametrize(
    ("kept", "span"), [((1,), "1 to 2.6 s"), ((1, 3), "1 to 2 s"), ((2, 3), "0 to 1 s")]
)
def test_samples_without_their_truth_do_not_pass(long, tmp_path, kept, span):
    path = Path(f"{spoiled(long, tmp_path / 'r', lambda x: x)}.truth.csv")
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[n] for n in (0, *kept)))
    result = verify(path, windows=1, dwell_s=0.1)
    assert result["verdict"] == "inconclusive"
    assert result["checks"][-1]["detail"] == f"the truth has no epoch from {span}"


def test_nothing_is_measured_across_a_gap_that_the_metadata_states(long, tmp_path):
    name = spoiled(long, tmp_path / "r", lambda x: np.delete(x, range(9_000_000, 9_000_777)))
    described = metadata(name)
    described["captures"].append({"core:sample_start": 9_000_000, "core:global_index": 9_000_777})
    Path(f"{name}.sigmf-meta").write_text(json.dumps(described))
    (doubt,) = [check for check in verify(name)["checks"] if check["verdict"] != "pass"]
    assert doubt["verdict"] == "inconclusive"
    assert doubt["detail"].startswith("the truth has no epoch from 2.25 to")


ECHO = {"delay_m": 73, "gain_db": -6, "phase_rad": 1, "doppler_hz": 3}
GOOD = {
    "sky": {"satellites": None, "cn0_dbhz": 45, "duration_s": 0.6, "format": "ci8"},
    "quiet": {"noise": False, "format": "ci16", "offset_s": 86_000.123, "mask_deg": -90},
    "gps and b1c": {"signals": "L1CA,B1C", "satellites": "G05,C23", "mask_deg": -90},
    "b1a": {"signals": "B1A", "samp_rate": 34e6, "cn0_dbhz": 60, "duration_s": 0.15},
    "100 g": {"trajectory": "circle,speed_m_s=981,radius_m=981", "cn0_dbhz": 60},
    "orbit": {"trajectory": "orbit", "position": (30, 114, 550e3), "duration_s": 1.3},
    "echo": {"echoes": [ECHO, {"delay_m": 3000}]},
    "echo alone": {"echoes": [ECHO], "masks": [{"elevation_deg": 90}]},
    "ramp": {"levels": [{"cn0_dbhz": 40, "ramp_s": 1}]},
    "steps": {"range_errors": [{"step_m": 5, "from_s": 0.3}], "outages": [{"from_s": 0.35}]},
    "clock": {"clock_drift_ppm": 2, "clock_offset_s": 1e-3, "truth_rate_hz": 100},
}


@pytest.mark.parametrize("kind", GOOD)
def test_a_good_recording_passes(tmp_path, kind):
    findings = measure(record(tmp_path / "r", **ONE | GOOD[kind]))
    assert findings.verdict == "pass", summary(findings)


def test_an_echo_that_the_truth_leaves_out_fails(good, tmp_path):
    name = record(tmp_path / "r", **ONE | {"echoes": [ECHO | {"doppler_hz": 0}]})
    shutil.copy(f"{good}.truth.csv", f"{name}.truth.csv")
    assert "code delay" in checks(measure(name), "fail")


@pytest.mark.parametrize(
    "settings",
    [
        {"cn0_dbhz": 15},
        {"duration_s": 0.005},
        {"duration_s": 1.3, "command": {"cn0_dbhz": 49.5, "time_s": 0.3}},
        {
            "duration_s": 1.3,
            "satellites": "C23,C24",
            "command": {"satellites": "C23", "mute": True, "time_s": 0.01},
        },
    ],
)
def test_what_cannot_be_decided_is_not_failed(tmp_path, settings):
    command = Command(**settings["command"]) if "command" in settings else None
    findings = measure(record(tmp_path / "r", **ONE | settings | {"command": command}))
    assert findings.verdict == "inconclusive", summary(findings)


def test_the_function_prints_nothing_and_writes_a_report_only_when_asked(good, tmp_path, capfd):
    bad = spoiled(good, tmp_path / "bad", np.conj)
    files = set(tmp_path.iterdir())
    assert verify(f"{bad}.truth.csv")["verdict"] == "fail"
    assert set(tmp_path.iterdir()) == files
    (row,) = verify(good, dwell_s=0.1, output=tmp_path / "x.md")["measurements"]
    assert (row["satellite"], row["dwell_s"]) == ("C23", pytest.approx(0.1, abs=0.002))
    assert {path.name for path in set(tmp_path.iterdir()) - files} == {"x.md", "x.png"}
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"dwell": 1}, "the nearest is 'dwell_s'"),
        ({"windows": 0}, "whole number from 1"),
        ({"output": "no/such/report"}, "folder that exists"),
        ({"output": "./"}, "needs a name"),
    ],
)
def test_bad_settings_name_the_cause(good, settings, cause):
    with pytest.raises(InputError, match=cause):
        verify(good, **settings)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "cause"),
    [
        (".truth.csv", ",0,C23", ",x,C23", "damaged on line 2"),
        (".truth.csv", "C23", "C99", "damaged at sample 0"),
        (".truth.csv", ",0,C23", ",9999999,C23", "no epoch within"),
        (".sigmf-meta", "gnsslab:scenario", "other", "no scenario"),
        (".sigmf-meta", '"noise_dbfs"', '"x"', "scenario .* is damaged"),
        (".sigmf-meta", '"core:sample_rate": 4', '"core:sample_rate": 2', "another rate"),
    ],
)
def test_bad_input_names_its_cause(good, tmp_path, suffix, old, new, cause):
    path = Path(f"{spoiled(good, tmp_path / 'r', lambda x: x)}{suffix}")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        measure(tmp_path / "r")


def test_another_output_s_conditions_and_motion_excuse_nothing(tmp_path):
    outputs = [{"name": "base", "position": [30, 114, 50]}, {"name": "rover"}]
    rover = {"outputs": "rover"}
    name = record(
        tmp_path / "base",
        **ONE | {"duration_s": 0.6, "truth_rate_hz": 10, "trajectory": "line,speed_m_s=10"},
        outputs=outputs,
        only_outputs="base",
        masks=rover,
        outages=rover | {"from_s": 0.2},
        commands=[{"time_s": 0.4, "mute": True}, rover | {"time_s": 0.41, "mute": False}],
    )

    def continuity(name):
        check = verify(name, windows=1, dwell_s=0.1)["checks"][-1]
        return check["verdict"], check["detail"]

    assert continuity(name)[0] == "pass"
    bad = spoiled(name, tmp_path / "bad", lambda x: replaced(x, 0.25, 0.02, 1))
    assert continuity(bad)[0] == "fail"
    path = Path(f"{name}.truth.csv")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))
    assert continuity(name) == ("inconclusive", "the truth has no epoch from 0.2 to 0.6 s")
