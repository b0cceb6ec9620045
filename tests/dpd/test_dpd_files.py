"""Coefficient files and captures, as people save and damage them."""

import json

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.dpd.captures import open_capture
from gnuradio.gnsslab.dpd.coefficients import load_coefficients
from gnuradio.gnsslab.dpd.settings import CaptureSettings
from scipy.io import savemat

from support.predistortion import closed_loop, lte, random_model

SAMPLES = [0.5 - 0.25j, -1.5e-3 + 2j, 0.125j]
TEXTS = {
    "plain": "0.5,-0.25\n-1.5e-3,2\n0,0.125\n",
    "header, CRLF, BOM": "\ufeffI,Q\r\n0.5,-0.25\r\n-1.5e-3,2\r\n\r\n0,0.125",
    "titles": "Bench 3, 12 May\nSample rate,61440000\n\n0.5, -0.25\n-1.5e-3, 2\n0, 0.125\n",
    "decimal commas": "sep=;\nI;Q;\n0,5;-0,25;\n-1,5E-03;2;\n;;\n0;0,125;\n",
    "tabs": "10 MHz carrier\n0,5\t-0,25\n-0,0015\t2\n0\t0,125\n",
    "quoted": '"I","Q"\n"0,5","-0,25"\n"-0,0015",2\n0,"0,125"\n',
    "spaces": "# I Q\n 0.5  \N{MINUS SIGN}0.25\n-1.5e-3  2\n# a note\n 0  0.125\n",
    "named columns": "n,Imag (V),Real (V)\n,V,V\n0,-0.25,0.5\n1,2,-1.5e-3\n2,0.125,0\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", TEXTS)
def test_iq_text_is_read_as_people_save_it(tmp_path, name, encoding):
    text = TEXTS[name] if encoding == "utf-8" else TEXTS[name].lstrip("\ufeff")
    (tmp_path / "capture.dat").write_bytes(text.encode(encoding))
    assert open_capture(tmp_path / "capture.dat").read(0, 10).tolist() == SAMPLES


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("0,5,-0,25\n0,1,0,2\n", "4 columns.* decimal commas use semicolons"),
        ("0,0.5,0.25\n1,0.1,0.2\n", "a header that names them"),
        ("0.5,oops\n0.1,0.2\n", "line 1: .* 'oops'"),
        ("I,Q\n0.5,0.1\nnan,0.2\n", "line 3: .* 'nan'"),
        ("n/a,0.1\n0.1,0.2\n", "line 1: .* 'n/a'"),
        ("0.5,0.1\n#DIV/0!,0.2\n", "line 2: .* '#DIV/0!'"),
        ("0.5,0.1\n0.3\n0.1,0.2\n", "line 2"),
        ("0.5,0.1\noverflow\n0.1,0.2\n", "line 2"),
        ("1,234;0.5\n2;1\n", "line 1: .* decimals or thousands"),
        ("I,Q\n", "no samples"),
    ],
)
def test_text_that_could_be_misread_is_refused(tmp_path, text, reason):
    (tmp_path / "capture.csv").write_text(text)
    with pytest.raises(gnsslab.InputError, match=reason):
        open_capture(tmp_path / "capture.csv")


def test_the_columns_can_be_stated(tmp_path):
    (tmp_path / "capture.csv").write_text("0,-0.25,0.5\n1,2,-1.5e-3\n2,0.125,0\n")
    given = CaptureSettings(columns="i=3,q=2").at_rate(None)
    assert open_capture(tmp_path / "capture.csv", given).read(0, 10).tolist() == SAMPLES


def test_npy_holds_complex_samples_or_two_columns(tmp_path):
    samples, path = np.array(SAMPLES), tmp_path / "capture.npy"
    for array in (samples, samples[:, None], np.array([samples.real, samples.imag]).T):
        np.save(path, array)
        assert open_capture(path).read(1, 10).tolist() == SAMPLES[1:]
    for array in (samples.real, np.array([{}]), samples[:0]):
        np.save(path, array)
        with pytest.raises(gnsslab.InputError, match=r"capture\.npy"):
            open_capture(path)


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_named_arrays_are_read_or_asked_for_by_name(tmp_path, suffix):
    samples, path = np.array(SAMPLES), tmp_path / f"capture{suffix}"

    def read(name="", **arrays):
        np.savez_compressed(path, **arrays) if suffix == ".npz" else savemat(path, arrays)
        capture = open_capture(f"{path}{name}")
        return capture.read(0, 10).tolist(), capture.samp_rate

    assert read(x=samples[:, None], Fs=25e6, note="bench 3") == (SAMPLES, 25e6)
    assert read(Q=samples.imag, I=samples.real) == (SAMPLES, None)
    assert read(iq=np.c_[samples.real, samples.imag]) == (SAMPLES, None)
    assert read(":rx", tx=2 * samples, rx=samples) == (SAMPLES, None)
    with pytest.raises(gnsslab.InputError, match=f"tx, rx; name one, as in capture{suffix}:tx"):
        read(tx=2 * samples, rx=samples)
    with pytest.raises(gnsslab.InputError, match="sample rate"):
        read(x=samples, fs=61.44)  # in an unknown unit
    with pytest.raises(gnsslab.InputError, match="holds no samples"):
        read(magnitude=abs(samples), phase=np.angle(samples))
    for damaged in (path.read_bytes()[:150], b"", b"MATLAB 7.3 MAT-file"):
        path.write_bytes(damaged)
        with pytest.raises(gnsslab.InputError, match="save it again"):
            open_capture(path)


def test_coefficients_survive_the_file_exactly(tmp_path):
    trained = closed_loop(lte(rms=0.34)[:8000], 2, lead=1, gmp=(1, 1, 2, 0))[-1].coefficients
    trained.save(tmp_path / "dpd.json")
    assert json.loads((tmp_path / "dpd.json").read_text()) == trained.to_dict()
    assert load_coefficients(tmp_path / "dpd.json").to_dict() == trained.to_dict()
    assert [path.name for path in tmp_path.iterdir()] == ["dpd.json"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("[0.01, -0.02]", "[NaN, 0]", "constant is nan"),
        ("[0.01, -0.02]", "[1e39, 0]", "constant is 1e"),
        ("[0.01, -0.02]", "0.01", r"\[real, imaginary\]"),
        ('"format_version": 1', '"format_version": 2', "newer"),
        ('"gnsslab-dpd"', '"other"', "gnsslab dpd train"),
        ('"limit": null', '"limit": -1', "limit is -1"),
        ('"limit"', '"limt"', "unknown key 'limt'"),
        ('"lead": 0', '"lead": 5', "lead of branch 1"),
        ('"order": 3, ', "", "branch 2 lacks 'order'"),
        ('"conjugate": false', '"conjugate": "no"', "conjugate in branch 1"),
        ("]]}]}", "]", "not valid JSON"),
    ],
)
def test_malformed_coefficients_are_refused(tmp_path, old, new, reason):
    (tmp_path / "dpd.json").write_text(json.dumps(random_model()).replace(old, new))
    with pytest.raises(gnsslab.InputError, match=reason):
        gnsslab.Predistorter(tmp_path / "dpd.json", backend="cpu")


def test_a_name_may_begin_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~old.csv").write_text(TEXTS["plain"])
    assert open_capture("~old.csv").read(0, 10).tolist() == SAMPLES
    model = load_coefficients(random_model())
    model.save("~old.json")
    assert load_coefficients("~old.json").to_dict() == model.to_dict()
    assert (tmp_path / "~old.json").exists()
