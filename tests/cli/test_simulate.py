import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator

from support import navfiles
from support.commands import GNSSLAB, gnsslab, metadata, read_csv, run, succeed

SMALL = ("--rate", "4M", "--signals", "b1i", "--backend", "cpu")
HEADER = (
    "time_s,sample,satellite,signal,pseudorange_m,carrier_cycles,doppler_hz,cn0_dbhz,"
    "azimuth_deg,elevation_deg,ionosphere_m,troposphere_m\n"
)


def opened(name):
    recording = pytest.importorskip("sigmf").sigmffile.fromfile(f"{name}.sigmf-meta")
    recording.validate()
    return recording


@pytest.mark.parametrize(("name", "tolerance"), [("cf32", 0), ("ci16", 1e-4), ("ci8", 0.02)])
def test_the_sigmf_library_reads_the_recording(tmp_path, name, tolerance):
    output = tmp_path / "sky 1.5 北斗"
    succeed("simulate", "-o", output, "--duration", 0.01, "--offset", 1.5, "--format", name, *SMALL)
    recording = opened(output)
    expected = B1Simulator(**recording.get_global_field("gnsslab:scenario"), backend="cpu")
    assert np.abs(recording.read_samples() - expected.render(0, 40_000)).max() <= tolerance
    assert recording.get_global_field("core:sample_rate") == 4e6
    assert recording.get_captures()[0]["core:datetime"] == "2025-01-01T00:10:01.5Z"


def test_the_truth_file_has_a_row_for_each_signal_and_epoch(tmp_path):
    options = ("--duration", 0.7, "--offset", 10, "--truth-rate", 3, "--satellites", "c23,C59")
    succeed("simulate", "-o", tmp_path / "sky", *options, *SMALL)
    assert (tmp_path / "sky.truth.csv").read_text().startswith(HEADER)
    rows = read_csv(tmp_path / "sky.truth.csv")
    assert [(row["sample"], row["satellite"]) for row in rows] == [
        (sample, name) for sample in ("0", "1333333", "2666667") for name in ("C23", "C59")
    ]
    simulator = B1Simulator(**metadata(tmp_path / "sky")["global"]["gnsslab:scenario"])
    for row, expected in zip(rows, simulator.truth(0, 2_800_000), strict=True):
        assert float(row["time_s"]) == pytest.approx(10 + int(row["sample"]) / 4e6, abs=1e-11)
        assert float(row["pseudorange_m"]) == pytest.approx(expected["pseudorange_m"], abs=1e-5)


def test_nav_takes_several_files_and_position_a_southern_latitude(tmp_path):
    paths = [
        navfiles.write(tmp_path, [navfiles.invented_beidou(n)], f"{n}, a.rnx") for n in (19, 38, 59)
    ]
    options = ("--nav", *paths[:2], "--nav", paths[2], "--position", "-33.9,18.4,10", "--mask", -90)
    succeed("simulate", "-o", tmp_path / "sky", "--duration", 0.001, *options, *SMALL)
    assert [row["satellite"] for row in read_csv(tmp_path / "sky.truth.csv")] == [
        "C19",
        "C38",
        "C59",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--nav", "none.rnx"), "does not exist"),
        (("--nav", ""), "empty value"),
        (("--satellites", "C64"), "1 to 63"),
        (("--satellites", "C19", "C20"), "commas"),
        (("--position", "91,0,0"), "latitude"),
        (("--format", "wav"), "cf32, ci16, ci8"),
        (("--duration", "1e8"), "disk space"),
        (("--trajectory", "live,speed_m_s=3"), "no live key 'speed_m_s'; leave it out"),
        (("--speed", "1"), "No such option"),
    ],
)
def test_bad_input_gets_one_line_and_touches_nothing(tmp_path, options, cause):
    files = [tmp_path / f"old{end}" for end in (".sigmf-data", ".sigmf-meta", ".truth.csv")]
    for path in files:
        path.write_text("precious")
    result = gnsslab("simulate", "-o", tmp_path / "old", "--duration", 1, *SMALL, *options)
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        files, "precious"
    )


def test_a_signal_lost_to_rounding_is_warned_of(tmp_path):
    options = ("--satellites", "C59", "--signals", "B1I", "--format", "ci8", "--no-noise")
    run = ("simulate", "-o", tmp_path / "faint", "--duration", 0.001, *options)
    assert "damaged" in succeed(*run, "--noise-dbfs", -9).stderr
    assert "erased" in succeed(*run, "--noise-dbfs", -20).stderr


def test_a_write_that_fails_midway_leaves_whole_samples(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_003, 100_003))

    result = gnsslab("simulate", "-o", tmp_path / "cut", "--duration", 1, *SMALL, preexec_fn=limit)
    assert result.returncode == 2
    assert "cannot be written" in result.stderr
    assert len(opened(tmp_path / "cut").read_samples()) == 12_500
    assert {row["sample"] for row in read_csv(tmp_path / "cut.truth.csv")} == {"0"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_a_valid_shorter_recording(tmp_path, number):
    command = [*GNSSLAB, "simulate", "-o", tmp_path / "cut", "--duration", "100", "--format", "ci8"]
    samples = tmp_path / "cut.sigmf-data"
    with subprocess.Popen([*command, *SMALL], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (samples.exists() and samples.stat().st_size):
            time.sleep(0.01)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + number
    count = opened(tmp_path / "cut").sample_count
    assert int(read_csv(tmp_path / "cut.truth.csv")[-1]["sample"]) < count < 400_000_000


def test_the_engine_needs_no_gnu_radio():
    script = (
        "import sys; from gnuradio import gnsslab; gnsslab.B1Simulator(backend='cpu').render(0, 9);"
        "print({'pmt', 'gnuradio.gr', 'cupy'} & set(sys.modules))"
    )
    assert run([sys.executable, "-c", script]).stdout == "set()\n"


def test_the_demo_prints_the_sky_and_saves_its_plots(backend, tmp_path):
    result = succeed("demo", "-o", tmp_path, "--duration", 0.1, "--backend", backend)
    assert all(text in result.stdout for text in ("C23", f"Back end: {backend}", "times real time"))
    found = [line.split() for line in result.stdout.splitlines() if line.startswith("B1")]
    offsets_ms = np.array([row[2:4] for row in found if row[1][0] == "C"], float)
    assert len(offsets_ms) > 20 and np.abs(np.diff(offsets_ms)).max() < 1e-4
    for name in ("sky.png", "spectrum.png"):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")
