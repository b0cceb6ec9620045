"""gnsslab acquire."""

import json

import numpy as np
import pytest

from support import commands
from support.gps import found, l1ca, noise
from support.recordings import record


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    sky = {"samp_rate": 5e6, "signals": "B1I", "satellites": "C23,C59", "duration_s": 0.055}
    return record(tmp_path_factory.mktemp("acquisition") / "sky", "ci16", **sky)


def test_the_command_prints_a_table_or_json_and_plots(recording, tmp_path):
    table = commands.succeed(
        "acquire", f"{recording}.sigmf-meta", "--plot", tmp_path / "a.png", "--dwell", 0.01
    ).stdout
    assert [line.split()[1] for line in table.splitlines()[1:-1]] == ["C23", "C59"]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")

    flipped = np.fromfile(f"{recording}.sigmf-data", np.int16) * np.resize([1, -1], 550_000)
    (tmp_path / "raw").write_bytes(flipped.astype(np.int16).tobytes()[:-1])
    options = ("--format", "ci16", "--rate", "5M", "--center", "1561.098M", "--conjugate", "--json")
    result = commands.succeed("acquire", tmp_path / "raw", *options, "--doppler-max", 2500)
    rows = json.loads(result.stdout)
    assert len(rows) == 63
    assert list(rows[0]) == [
        "signal",
        "satellite",
        "detected",
        "code_offset_s",
        "doppler_hz",
        "cn0_dbhz",
    ]
    assert found(rows)["C23"]["doppler_hz"] == pytest.approx(2132, abs=5)
    assert "middle of a sample" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "give its format"),
        (("--format", "ci8"), "sample rate"),
        (("--format", "ci8", "--rate", "4M"), "every sample is zero"),
        (("--format", "ci8", "--rate", "4M", "--center", "1.2G"), "no signal fits"),
        (("--format", "ci8", "--rate", "4M", "--plot", "no/where.png"), "does not exist"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, options, cause):
    (tmp_path / "raw").write_bytes(bytes(100_000))
    result = commands.gnsslab("acquire", tmp_path / "raw", "--backend", "cpu", *options)
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize(("kind", "word"), [("gap", "gap or a retune"), ("silence", "silent")])
def test_code_offsets_count_from_the_first_sample_whatever_is_left_out(tmp_path, kind, word):
    generator = np.random.default_rng(1)
    samples = l1ca(generator, 4e6, 200_000, 3, 45, 0.2e-3, 4000) + noise(generator, 200_000)
    captures = [{"core:sample_start": 0, "core:global_index": 0}]
    if kind == "gap":
        samples = np.delete(samples, range(4000, 4777))
        captures.append({"core:sample_start": 4000, "core:global_index": 4777})
    else:
        samples[:123_456] = 0
    samples.astype(np.complex64).tofile(tmp_path / "r.sigmf-data")
    fields = {"core:datatype": "cf32_le", "core:sample_rate": 4e6}
    (tmp_path / "r.sigmf-meta").write_text(json.dumps({"global": fields, "captures": captures}))
    options = ("--satellites", "G03", "--dwell", 0.015, "--json")
    result = commands.succeed("acquire", tmp_path / "r", *options)
    (row,) = json.loads(result.stdout)
    assert row["code_offset_s"] == pytest.approx(0.2e-3, abs=0.05 / 1.023e6)
    assert word in result.stderr
