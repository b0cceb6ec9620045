import json

import numpy as np
import pytest
from gnuradio.gnsslab import InputError
from gnuradio.gnsslab.io.playback import open_recording

SAMPLES = np.array([0.5 - 0.25j, -1 + 1j, 0.125j])
PARTS = SAMPLES.view(float)
STORED = {
    "cf32_le": PARTS.astype("<f4"),
    "cf64_be": PARTS.astype(">f8"),
    "ci16_le": np.round(PARTS * 32767).astype("<i2"),
    "ci8": np.round(PARTS * 127).astype("i1"),
    "cu8": np.round((PARTS + 1) * 127.5).astype("u1"),
    "rf32_le": SAMPLES.real.astype("<f4"),
    "ri16_le": np.round(SAMPLES.real * 32767).astype("<i2"),
    "ri8": np.round(SAMPLES.real * 127).astype("i1"),
}


def write(folder, datatype="cf32_le", fields=(), captures=({"core:frequency": 1.5e9},)):
    STORED[datatype].tofile(folder / "a.b.sigmf-data")
    fields = {"core:datatype": datatype, "core:sample_rate": 4e6, **dict(fields)}
    text = json.dumps({"global": fields, "captures": captures})
    (folder / "a.b.sigmf-meta").write_text(text, "utf-8-sig")
    return folder / "a.b"


@pytest.mark.parametrize("ending", ["", ".sigmf-data", ".sigmf-meta"])
@pytest.mark.parametrize("datatype", STORED)
def test_sigmf_is_read_by_any_of_its_names(tmp_path, datatype, ending):
    recording = open_recording(f"{write(tmp_path, datatype)}{ending}")
    expected = SAMPLES.real if datatype[0] == "r" else SAMPLES
    assert (recording.samp_rate, recording.center_freq, recording.sample_count) == (4e6, 1.5e9, 3)
    assert recording.read(1, 5).dtype == np.complex64
    assert np.abs(recording.read(1, 5) - expected[1:]).max() < 0.006


def test_raw_samples_cut_in_mid_sample_are_read_with_a_warning(tmp_path, caplog):
    (tmp_path / "raw.bin").write_bytes(STORED["cf32_le"].tobytes()[:-3])
    recording = open_recording(tmp_path / "raw.bin", format="CF32", samp_rate="4M", conjugate=True)
    assert list(recording.read(0, 9)) == list(SAMPLES[:2].conj())
    assert "middle of a sample" in caplog.text


def test_headers_are_skipped_and_a_retune_begins_a_piece(tmp_path):
    captures = [{"core:header_bytes": 8}, {"core:sample_start": 1, "core:frequency": 1e9}]
    pieces = open_recording(write(tmp_path, captures=captures)).pieces()
    assert [(one.center_freq, *one.read(0, 9)) for one in pieces] == [
        (None, SAMPLES[1]),
        (1e9, SAMPLES[2]),
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"core:datatype": "ci12"}, "unknown core:datatype"),
        ({"core:sample_rate": -1}, "core:sample_rate"),
        ({"core:num_channels": 2}, "several channels"),
        ({"core:dataset": "gone.bin"}, "gone.bin' does not exist"),
        ({"core:trailing_bytes": 99}, "is empty"),
        ({"gnsslab:format_version": 99}, "newer"),
    ],
)
def test_bad_metadata_names_the_cause(tmp_path, fields, cause):
    with pytest.raises(InputError, match=cause):
        open_recording(write(tmp_path, fields=fields))


def test_broken_or_missing_metadata_names_the_cause(tmp_path):
    name = write(tmp_path)
    (tmp_path / "a.b.sigmf-meta").write_text("[1, 2")
    with pytest.raises(InputError, match="not valid SigMF"):
        open_recording(name)
    (tmp_path / "a.b.sigmf-meta").unlink()
    with pytest.raises(InputError, match="give its format"):
        open_recording(f"{name}.sigmf-data")
