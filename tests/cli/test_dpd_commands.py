"""gnsslab dpd, from two captures to a linearised transmitter."""

import json

import numpy as np
import pytest

from support.commands import gnsslab, metadata, succeed
from support.measure import error_db
from support.predistortion import evaluate, feedback, figures, lte, random_model, transmit


def samples(name):
    return np.fromfile(f"{name}.sigmf-data", np.complex64).astype(complex)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", lte()[:30_000])
    (tmp_path / "old.json").write_text(json.dumps(random_model(lead=2, limit=0.5)))
    return tmp_path


def test_two_iterations_on_files_linearise_the_transmitter(backend, folder):
    x = np.load("x.npy")
    y = feedback(transmit(x), delay=137.37, gain=0.3j, offset_hz=200)
    rows = (f"{v.real:.7f};{v.imag:.7f}\r\n".replace(".", ",") for v in y[:25_000])
    (folder / "y.csv").write_text("Bench capture\r\nI;Q\r\n" + "".join(rows))
    common = ("-o", "dpd.json", "--rate", "61.44M", "--backend", backend)
    table = succeed("dpd", "train", "--sent", "x.npy", "--received", "y.csv", *common).stdout
    assert "delay 137.370" in table or "delay 137.3699" in table
    before, after = next(row for row in table.splitlines() if "NMSE" in row).split()[1:]
    assert (float(before), float(after)) == pytest.approx((-25.8, -49.9), abs=0.4)
    for plot in ("spectrum", "am-am", "am-pm"):
        assert (folder / f"dpd.{plot}.png").read_bytes().startswith(b"\x89PNG")

    succeed("dpd", "apply", "dpd.json", "x.npy", "-o", "z", "--backend", backend)
    y = feedback(transmit(samples("z")), 1, delay=-9.1, gain=2e4)
    np.round(y.view(float)).astype(np.int16).tofile("y.bin")
    succeed(
        *("dpd", "train", "--sent", "z", "--received", "y.bin", "--format", "ci16"),
        *("--original", "x.npy", "--previous", "dpd.json", *common),
    )
    model, unseen = json.loads((folder / "dpd.json").read_text()), lte(seed=1)
    assert model["training"]["iteration"] == 2
    result = figures(unseen[9:], transmit(evaluate(model, unseen))[9:], transmit(unseen))
    assert result.spurious < -70
    assert result.nmse < -62


def test_apply_keeps_a_recordings_length_timing_and_truth(folder):
    succeed("simulate", "-o", "sky", "--duration", 0.6, "--rate", "4M", "--satellites", "C23")
    result = succeed("dpd", "apply", "old.json", "sky.sigmf-meta", "-o", "out")
    model = json.loads((folder / "old.json").read_text())
    join = slice((1 << 21) - 5000, None)  # the command works in chunks
    expected = evaluate(model, samples("sky")[join])
    assert error_db(samples("out")[join][9:], expected[9:]) < -120
    assert "2,400,000 samples" in result.stdout
    assert metadata("out")["global"]["core:sample_rate"] == 4e6
    assert (folder / "out.truth.csv").read_text() == (folder / "sky.truth.csv").read_text()

    kept = (folder / "out.sigmf-data").read_bytes()
    assert "this run's input" in gnsslab("dpd", "apply", "old.json", "out", "-o", "out").stderr
    assert (folder / "out.sigmf-data").read_bytes() == kept


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("train --sent x.npy --received other.npy -o old.json", "unrelated"),
        ("train --sent x.npy --received missing.csv -o old.json", "does not exist"),
        ("train --sent x.npy --received x.npy -o x.npy", "this run's input"),
        ("train --sent x.npy --received x.npy --previous old.json -o old.json", "--original"),
        ("apply old.json nan.npy -o out", "sample 1 of"),
        ("apply x.npy x.npy -o out", "not valid JSON"),
    ],
)
def test_bad_input_gets_one_line_and_touches_nothing(folder, arguments, reason):
    np.save("other.npy", lte(seed=1))
    np.save("nan.npy", [1j, np.nan])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = gnsslab("dpd", *arguments.split(), "--backend", "cpu")
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert reason in line
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
