"""A receiver that we did not write finds its position in our samples."""

import itertools
import json
import os
import re
import subprocess
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from dateutil.parser import parse
from gnuradio import gnsslab
from gnuradio.gnsslab.installation.locations import EXAMPLES

from support.commands import metadata, python, read_csv, run, succeed
from support.orbits import CARRIER, C, local_axes
from support.waveforms import WIDE

POSITION = (30.0, 114.0, 50.0)
START = datetime(2025, 1, 1, 0, 10)
BEIDOU = "C23,C25,C27,C30,C32,C33,C38,C39,C41,C59,C60,C61"
# Its names for our signals, in the order of its channels.
BANDS = {"L1CA": "1C", "L5": "L5", "E1": "1B", "E5a": "5X", "B1I": "B1", "B3I": "B3"}
NUMBER = r"(-?[\d.]+(?:e-?\d+)?)"


@pytest.fixture(scope="module")
def gnss_sdr(program):
    def is_recent(path):
        found = re.search(r"(\d+)\.(\d+)\.(\d+)", run([path, "--version"]).stdout)
        return found and tuple(map(int, found.groups())) >= (0, 0, 21)

    return program("gnss-sdr", is_recent, "0.0.21 or later")


def configuration(folder, decimation):
    stems = sorted(path.with_suffix("") for path in folder.glob("samples*.sigmf-meta"))
    described = metadata(stems[0])
    rate = round(described["global"]["core:sample_rate"])
    links = {(row["signal"], row["satellite"]) for s in stems for row in read_csv(f"{s}.truth.csv")}
    signals = [signal for signal in BANDS if signal in dict(links)]
    keys = {
        "GNSS-SDR.internal_fs_sps": rate // decimation,
        "SignalSource.sampling_frequency": rate,
        "SignalSource.total_channels": len(signals),
        "SignalSource.RF_channels": len(signals),
        "Channels.in_acquisition": len(links),
    }
    if stems[1:]:
        keys |= {f"SignalSource.filename{n}": f"{s}.sigmf-data" for n, s in enumerate(stems)}
    if signals[-1] in WIDE:  # it begins to track two of these late, with no allowance for Doppler
        keys["GNSS-SDR.observable_interval_ms"] = 10
    channels = itertools.count()
    for band, signal in enumerate(signals):
        n = band if len(signals) > 1 else ""
        keys[f"SignalConditioner{n}.implementation"] = "Signal_Conditioner"
        keys[f"DataTypeAdapter{n}.implementation"] = "Ibyte_To_Complex"
        if decimation > 1:
            down = {"implementation": "Freq_Xlating_Fir_Filter", "filter_type": "lowpass"}
            down |= {"IF": round(CARRIER[signal] - described["captures"][0]["core:frequency"])}
            down |= {"sampling_frequency": rate, "decimation_factor": decimation}
            down |= {"bw": 1_800_000, "tw": 1_500_000}
            keys |= {f"InputFilter{n}.{key}": value for key, value in down.items()}
        prns = sorted(int(name[1:]) for sent, name in links if sent == signal)
        keys[f"Channels_{BANDS[signal]}.count"] = len(prns)
        for prn, channel in zip(prns, channels, strict=False):
            keys |= {f"Channel{channel}.satellite": prn, f"Channel{channel}.RF_channel_ID": band}
    common = Path(__file__).with_name("gnss-sdr.conf").read_text()
    return common + "".join(f"{key}={value}\n" for key, value in keys.items())


def transmit(radio, options, path):
    """Store what the radio was given, as 8-bit samples."""
    result = radio.gnsslab("transmit", "--radio", radio.address, *options)
    assert result.returncode == 0 and not radio.events("underrun"), result.stderr
    with (radio.folder / "radio.out0").open("rb") as sent, path.open("wb") as file:
        while len(parts := np.fromfile(sent, np.float32, 1 << 22)):
            np.rint(127 * parts).astype(np.int8).tofile(file)
    (radio.folder / "radio.out0").unlink()


@pytest.fixture
def receive(gnss_sdr, tmp_path):
    def receive(*options, decimation=1, through=None):
        """Return each fix's UTC, position and local velocity, and the last one's ranges."""
        options = (
            *("-o", tmp_path / "samples", "--cn0", 48, *options),
            *("--ionosphere", "off", "--troposphere", "off"),
            *("--position", ",".join(map(str, POSITION))),
        )
        if through:
            transmit(through, options, tmp_path / "samples.sigmf-data")
        else:
            succeed("simulate", "--format", "ci8", *options)
        (tmp_path / "run.conf").write_text(configuration(tmp_path, decimation))
        command = [gnss_sdr, "--config_file=run.conf", "--log_dir=."]
        output = run(command, cwd=tmp_path, stdin=subprocess.DEVNULL).stdout
        for samples in tmp_path.glob("samples*.sigmf-data"):
            samples.unlink()
        (tmp_path / "output.txt").write_text(output)

        fixes = re.findall(
            rf"Position at (.*) UTC using (\d+) obs.*Lat = {NUMBER}.*Long = {NUMBER}.*"
            rf"Height = {NUMBER}.*\n.*East: {NUMBER}.*North: {NUMBER}.*Up = {NUMBER}",
            output,
        )
        assert len(fixes) >= 10, output[-3000:]
        numbers = np.array([fix[2:] for fix in fixes], float)
        # The receiver's own observation file lists the satellites in its last fix.
        last_epoch = next(tmp_path.glob("*.??O")).read_text().rpartition(">")[2]
        used = dict(re.findall(rf"^([CEG]\d\d) *{NUMBER}", last_epoch, re.MULTILINE))
        assert len(used) == int(fixes[-1][1])
        ecef = np.array([local_axes(place)[0] for place in numbers[:, :3]])
        return [parse(fix[0]) for fix in fixes], ecef, numbers[:, 3:], used

    return receive


@pytest.fixture
def assert_stands(receive, record_property):
    def check(*options, limit_m=1, **keywords):
        _, ecef, velocity, used = receive(*options, **keywords)
        error_m = np.linalg.norm(ecef[-10:].mean(axis=0) - local_axes(POSITION)[0])
        speed_m_s = np.linalg.norm(velocity[-10:].mean(axis=0))
        record_property("error_m", float(error_m))
        record_property("speed_m_s", float(speed_m_s))
        record_property("satellites", sorted(used))
        assert error_m < limit_m
        assert speed_m_s < 1
        return used

    return check


@pytest.mark.slow
@pytest.mark.parametrize("sky", ["built-in", "real"])
def test_gnss_sdr_fixes_on_b1i(assert_stands, request, sky):
    choice = ("--satellites", BEIDOU)
    if sky == "real":
        choice = ("--nav", request.getfixturevalue("merged_nav"), "--mask", 15)
    used = assert_stands("--duration", 70, "--signals", "B1I", "--rate", "5M", *choice)
    geo, igso, meo = {*range(1, 6), 59, 60}, {*range(6, 11), 16, 38, 39, 40}, {*range(19, 38)}
    prns = {int(name[1:]) for name in used}
    assert all(prns & kind for kind in (geo, igso, meo, set(range(38, 59))))


@pytest.mark.parametrize("sky", ["built-in", "real"])
def test_gnss_sdr_fixes_on_gps(assert_stands, request, sky):
    # 12 s before a frame, which leaves the receiver time to find the bits.
    choice = ("--start", "2025-01-01T00:10:18 GPST")
    if sky == "real":
        choice = ("--nav", request.getfixturevalue("merged_nav"), "--offset", 18)
    assert_stands("--duration", 46, "--signals", "L1CA", "--rate", "2.6M", "--mask", 12, *choice)


@pytest.mark.slow
def test_gnss_sdr_fixes_on_what_a_radio_was_sent(assert_stands, radio):
    assert_stands(
        *("--duration", 46, "--signals", "L1CA", "--rate", "4M", "--mask", 12),
        *("--start", "2025-01-01T00:10:18 GPST"),
        through=radio("uhd", lockstep=1),
    )


@pytest.mark.slow
def test_gnss_sdr_fixes_on_gps_and_b1i_in_one_stream(assert_stands):
    used = assert_stands(
        *("--duration", 52, "--signals", "B1I,L1CA"),
        *("--satellites", "C23,C25,C27,C30,C33,C38,C59,G01,G10,G12,G21,G23,G28,G32"),
        *("--rate", "20M", "--center", "1568.259M"),
        decimation=4,
    )
    assert all(sum(name[0] == system for name in used) >= 3 for system in "CG")


@pytest.mark.slow
def test_gnss_sdr_follows_a_circle_on_b1i(receive, tmp_path, record_property):
    times, ecef, velocity, ranges = receive(
        *("--duration", 70, "--signals", "B1I", "--rate", "5M", "--satellites", BEIDOU),
        *("--trajectory", "circle,speed_m_s=30,radius_m=500", "--start", START.isoformat()),
    )
    # It stamps fixes with its own clock, which BeiDou alone does not set: some 80 ms, or 2.4 m.
    last = read_csv(tmp_path / "samples.truth.csv")[-1]
    clock_s = (float(ranges[last["satellite"]]) - float(last["pseudorange_m"])) / C
    record_property("clock_s", clock_s)
    angle = 30 / 500 * np.array([(time - START).total_seconds() - clock_s for time in times])
    cosine, sine, level = np.cos(angle), np.sin(angle), 0 * angle
    origin, axes = local_axes(POSITION)
    errors = {
        "error_m": ecef - origin - 500 * np.c_[1 - cosine, sine, level] @ axes,
        "velocity_error_m_s": velocity - 30 * np.c_[sine, cosine, level],
    }
    rms = {name: np.sqrt(np.mean(np.sum(one[-20:] ** 2, axis=1))) for name, one in errors.items()}
    for name, value in rms.items():
        record_property(name, float(value))
    assert len(times) >= 22
    assert rms["error_m"] < 3
    assert rms["velocity_error_m_s"] < 1.5


@pytest.mark.slow
def test_gnss_sdr_fixes_on_e1(assert_stands):
    options = ("--signals", "E1", "--rate", "4M", "--mask", 10, "--duration", 60)
    assert len(assert_stands(*options, "--start", "2025-01-01T00:10:12 GPST")) >= 6


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize(
    ("signal", "start", "seconds", "satellites"),
    [
        ("L5", "17:40:12", 52, "G02,G05,G11,G12,G13,G15,G20"),
        ("E5a", "00:10:20", 85, "E01,E04,E11,E12,E19,E21,E27"),
        ("B3I", "00:10:32", 52, "C23,C25,C27,C30,C32,C38,C41"),
    ],
)
def test_gnss_sdr_fixes_on_a_lower_band(assert_stands, signal, start, seconds, satellites):
    options = ("--signals", signal, "--rate", "12M", "--satellites", satellites)
    used = assert_stands(*options, "--duration", seconds, "--start", f"2025-01-01T{start} GPST")
    assert len(used) >= 5


@pytest.mark.slow
@pytest.mark.long
def test_gnss_sdr_fixes_on_e1_with_e5a(assert_stands, tmp_path):
    bands = 'outputs = [{name = "high", signals = "E1"}, {name = "low", signals = "E5a"}]'
    (tmp_path / "two.toml").write_text(bands)
    used = assert_stands(
        *("--scenario", tmp_path / "two.toml", "--rate", "12M", "--duration", 85),
        *("--satellites", "E01,E04,E11,E12,E19,E21,E27", "--start", "2025-01-01T00:10:20 GPST"),
        limit_m=2,
    )
    last_epoch = next(tmp_path.glob("*.??O")).read_text().rpartition(">")[2].splitlines()[1:]
    # Its columns are not the standard's. The ninth word is the range on E5a.
    assert sum(float(line.split()[8]) > 1e7 for line in last_epoch) >= 5 and len(used) >= 5


@pytest.mark.slow
def test_the_suite_scores_gnss_sdrs_own_nmea_and_rinex(gnss_sdr, tmp_path):
    (tmp_path / "gnss-sdr").symlink_to(gnss_sdr)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    script = EXAMPLES / "receiver_suite" / "run_suite.py"
    result = python(script, "unhealthy_satellite", cwd=tmp_path, env=environment)
    folder = tmp_path / "suite_results" / "unhealthy_satellite"
    assert (folder / "score.json").exists(), result.stdout + result.stderr
    scored = json.loads((folder / "score.json").read_text())
    # On a busy machine it stops at the end of the file without its last fixes.
    assert {one["name"] for one in scored["checks"] if not one["passed"]} <= {"availability"}
    assert gnsslab.score(folder / "run", next(folder.glob("*.??O")), max_range_error_m=5)["passed"]
