"""gnsslab dpd measure and gnsslab dpd export."""

import csv
import json
import os

import numpy as np
import pytest
from gnuradio import gnsslab as library
from scipy.io import loadmat

from support.commands import gnsslab, run, succeed
from support.feedback_bench import Receiver, amplify, band_db, carrier
from support.measure import error_db
from support.predistortion import RATE, evaluate, lte, transmit

APPLY = """
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include "pa 2.h"
static double complex x[8000];
int main(void) {
    size_t count = fread(x, sizeof *x, 8000, fopen("x.bin", "rb"));
    FILE *out = fopen("z.bin", "wb");
    for (size_t n = 96; n < count - 96; ++n) {
        double complex z = 0;
        for (const struct pa_2_term *t = pa_2_terms; t < pa_2_terms + PA_2_TERM_COUNT; ++t) {
            double complex u = t->conjugate ? conj(x[n - t->delay]) : x[n - t->delay];
            double envelope = cabs(x[n - t->delay - t->envelope_lag]);
            if (PA_2_ENVELOPE_LIMIT > 0) envelope = fmin(envelope, PA_2_ENVELOPE_LIMIT);
            u = t->order ? u * pow(envelope, t->order - 1) : 1;
            z += (t->re + I * t->im) * ldexp(1, -t->fraction_bits) * u;
        }
        if (PA_2_LIMIT > 0 && cabs(z) > PA_2_LIMIT) z *= PA_2_LIMIT / cabs(z);
        fwrite(&z, sizeof z, 1, out);
    }
    return fclose(out);
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def model():
    x = lte(rms=0.32)[:8000]
    np.save("x.npy", x)
    shape = {"taps": 3, "lead": 1, "gmp": (1, 1, 2, 0)}
    trained = library.train_dpd(x, transmit(x, memory=True), backend="cpu", **shape).coefficients
    trained.save("dpd.json")
    return trained.to_dict()


def measured(*arguments):
    return json.loads(succeed("dpd", "measure", *arguments, "--json").stdout)


def test_aclr_follows_the_channel_plan_and_the_ccdf_is_exact():
    y = amplify(carrier(65_536))
    np.save("y.npy", y)
    plan = ("--channel-width", "9M", "--channel-spacing", "10M,30M", "--carriers", "0")
    found = measured("y.npy", "--rate", RATE, *plan)
    figures = [channel["aclr_db"] for channel in found["adjacent"]]
    expected = [pytest.approx(band_db(y, center), abs=0.3) for center in (-10e6, 10e6)]
    assert figures == [None, *expected, None]
    assert [c["limited_by"] for c in found["adjacent"]] == ["bandwidth", None, None, "bandwidth"]
    levels = 10 * np.log10(abs(y) ** 2 / np.mean(abs(y) ** 2))
    assert found["papr_db"] == pytest.approx(levels.max())
    assert [point["above_mean_db"] for point in found["ccdf"]] == pytest.approx(
        np.quantile(levels, 1 - 0.1 ** np.arange(1, 5)), abs=0.03
    )


def test_a_reference_gives_the_errors_and_the_curves(folder):
    x = carrier()
    y = x * (1 - 0.2 * abs(x) ** 2) * np.exp(0.3j * abs(x) ** 2)
    np.savez("both.npz", x=x, y=Receiver(ppm=20, ratio=1.5, offset_hz=3e6, snr_db=80)(y))
    given = (
        "both.npz:y",
        "--rate",
        1.5 * RATE,
        "--reference",
        "both.npz:x",
        "--reference-rate",
        RATE,
    )
    found = measured(*given, "--channel-width", "9M", "--channel-spacing", "10M", "--carriers", 0)
    gain, compared = np.vdot(x, y) / np.vdot(x, x), found["comparison"]
    assert found["aclr_db"] == pytest.approx(band_db(y, 10e6), abs=0.7)
    assert compared["nmse_db"] == pytest.approx(error_db(y / gain, x), abs=0.2)
    assert 20 * np.log10(compared["evm_percent"] / 100) == pytest.approx(
        in_channel_db(y / gain - x, x), abs=0.2
    )
    power = np.array([point["amplitude"] for point in compared["curves"]]) ** 2
    assert len(power) == 16
    curve = (1 - 0.2 * power) * np.exp(0.3j * power) / gain
    gains, phases = ([point[k] for point in compared["curves"]] for k in ("gain_db", "phase_deg"))
    assert gains == pytest.approx(20 * np.log10(abs(curve)), abs=0.01)
    assert phases == pytest.approx(np.angle(curve, deg=True), abs=0.05)
    assert "AM/PM" in succeed("dpd", "measure", *given, "--plot", "y.png").stdout
    assert (folder / "y.png").read_bytes().startswith(b"\x89PNG")


def in_channel_db(error, x):
    inside = abs(np.fft.fftfreq(len(x), 1 / RATE)) < 4.5e6
    return 20 * np.log10(np.linalg.norm(np.fft.fft(error)[inside]) / np.linalg.norm(np.fft.fft(x)))


@pytest.mark.parametrize("bits", [10, 16])
def test_independent_c_gives_the_stated_rounding_error(program, model, folder, bits):
    compiler = program("cc")
    options = ("-o", "pa 2.h", "--bits", bits, "--signal", "x.npy", "--json")
    stated = json.loads(succeed("dpd", "export", "dpd.json", *options).stdout)["rounding_error_db"]
    x = np.load("x.npy")
    x.tofile("x.bin")
    (folder / "apply.c").write_text(APPLY)
    tools = os.environ | {"PATH": os.environ["GNSSLAB_PROGRAM_PATH"]}
    built = run([compiler, "-std=c99", "-Wall", "-Werror", "apply.c", "-lm"], env=tools)
    assert built.returncode == 0, built.stderr
    assert run([folder / "a.out"]).returncode == 0
    error = error_db(np.fromfile("z.bin", complex), evaluate(model, x)[96:-96])
    assert error == pytest.approx(stated, abs=0.01)
    assert -6 * bits - 10 < stated < -6 * bits + 25


def test_floating_point_tables_hold_the_exact_taps(model, folder):
    taps = [tap for branch in model["branches"] for tap in branch["taps"]] + [model["constant"]]
    for name in ("dpd.csv", "dpd.mat", "dpd.mat"):
        succeed("dpd", "export", "dpd.json", "-o", name)
    rows = list(csv.DictReader((folder / "dpd.csv").read_text().splitlines()))
    assert [[float(row["re"]), float(row["im"])] for row in rows] == taps
    assert [int(row["delay"]) for row in rows[:3]] == [-1, 0, 1]
    variables = loadmat("dpd.mat")
    assert np.c_[variables["re"], variables["im"]].tolist() == taps
    assert variables["limit"] == float(rows[0]["limit"]) == model["limit"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("export dpd.json -o dpd.txt", ".csv, .mat, .h"),
        ("export dpd.json -o capture.csv", "is kept"),
        ("measure x.npy", "--rate"),
        ("measure x.npy --rate 10M --channel-width 20M", "beyond the 5 MHz"),
        ("measure x.npy --rate 10M --carriers -1M,1M", "channel_width_hz"),
    ],
)
def test_bad_input_is_refused_and_touches_nothing(model, folder, arguments, reason):
    (folder / "capture.csv").write_text("I,Q\n1,2\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = gnsslab("dpd", *arguments.split())
    assert result.returncode == 2 and reason in result.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
