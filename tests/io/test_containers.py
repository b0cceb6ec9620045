"""Recordings as other programs write them. Those programs, or their libraries, write these."""

import gzip
import json
import wave

import numpy as np
import pytest
from gnuradio import blocks, gr
from gnuradio.gnsslab import InputError
from gnuradio.gnsslab.io.playback import open_recording

from support.streams import radio

PAIRS = np.random.default_rng(0).integers(-30000, 30000, (500, 2)).astype("<i2")
SAMPLES = (PAIRS / 32767).view(complex)[:, 0].astype(np.complex64)


def holds(recording, samples=SAMPLES, within=4e-5):
    assert recording.sample_count == len(samples)
    assert np.abs(recording.read(3, 10**6) - samples[3:]).max() <= within
    return True


def layout(recording):
    return [(p.start, p.position, p.sample_count, p.center_freq) for p in recording.pieces()]


def sigmf_pair(folder, data, captures, **fields):
    fields = {f"core:{key}": value for key, value in fields.items()}
    fields = {"core:datatype": "ci16_le", "core:sample_rate": 1e6, **fields}
    captures = [{f"core:{key}": value for key, value in one.items()} for one in captures]
    (folder / "a.sigmf-meta").write_text(json.dumps({"global": fields, "captures": captures}))
    (folder / "a.sigmf-data").write_bytes(data)
    return folder / "a"


def test_a_wav_is_read_by_its_header_whatever_its_name_and_the_format_given(tmp_path, caplog):
    pytest.importorskip("soundfile")
    with wave.open(str(tmp_path / "a.bin"), "wb") as file:
        file.setparams((2, 2, 2_048_000, 0, "NONE", ""))
        file.writeframes(PAIRS.tobytes())
    recording = open_recording(tmp_path / "a.bin", format="cf32")
    assert holds(recording, within=5e-5) and recording.samp_rate == 2_048_000
    assert "format has no effect" in caplog.text


@pytest.mark.parametrize(
    ("container", "subtype", "within"),
    [("WAV", "PCM_U8", 0.02), ("WAV", "FLOAT", 0), ("WAVEX", "PCM_24", 1e-6), ("RF64", "FLOAT", 0)],
)
def test_wav_of_each_kind(tmp_path, container, subtype, within):
    soundfile = pytest.importorskip("soundfile")
    parts = SAMPLES.view(np.float32).reshape(-1, 2)
    path = tmp_path / "a.wav"
    soundfile.write(path, np.hstack([0 * parts, parts]), 4_000_000, subtype, format=container)
    with pytest.raises(InputError, match="give channel"):
        open_recording(path)
    assert holds(open_recording(path, channel=1), within=within)
    soundfile.write(path, parts[:, 0], 4_000_000, subtype, format=container)
    assert open_recording(path).is_real and holds(open_recording(path), SAMPLES.real, within)
    path.write_bytes(path.read_bytes()[:20])
    with pytest.raises(InputError, match="not a usable WAV"):
        open_recording(path, format="ci16")


@pytest.mark.parametrize("is_detached", [False, True])
def test_file_meta_keeps_its_gaps_and_retunes(tmp_path, is_detached):
    pieces = [(0, 1e9, SAMPLES[:250]), (300, 1e9, SAMPLES[250:400]), (450, 2e9, SAMPLES[400:])]
    sink = blocks.file_meta_sink(
        8, str(tmp_path / "a"), 1, 1, blocks.GR_FILE_FLOAT, True, 100, detached_header=is_detached
    )
    graph = gr.top_block()
    graph.connect(radio(3e6, pieces), sink)
    graph.run()
    sink.close()
    recording = open_recording(tmp_path / "a", format="ci8")
    assert holds(recording, within=0) and recording.samp_rate == 3e6
    assert layout(recording) == [(0, 0, 250, 1e9), (250, 300, 150, 1e9), (400, 450, 100, 2e9)]


@pytest.mark.parametrize("name", ["packed", "packed.sigmf"])
def test_a_sigmf_archive_is_read_in_place(tmp_path, name):
    sigmf = pytest.importorskip("sigmf")
    PAIRS.tofile(tmp_path / "raw")
    fields = {"core:datatype": "ci16_le", "core:sample_rate": 2e6}
    file = sigmf.SigMFFile(data_file=tmp_path / "raw", global_info=fields)
    file.add_capture(0, {"core:frequency": 1.5e9})
    file.archive(str(tmp_path / "packed.sigmf"))
    recording = open_recording(tmp_path / name)
    assert holds(recording, within=1e-7)
    assert (recording.samp_rate, recording.center_freq) == (2e6, 1.5e9)


@pytest.mark.parametrize("first", [0, 7000])
def test_offset_headers_and_channels(tmp_path, first):
    both = np.hstack([-PAIRS, PAIRS])
    data = b"head" + both[:200].tobytes() + b"second" + both[200:].tobytes() + b"end"
    captures = [
        {"sample_start": first, "header_bytes": 4},
        {"sample_start": first + 200, "header_bytes": 6},
    ]
    name = sigmf_pair(tmp_path, data, captures, offset=7000, num_channels=2, trailing_bytes=3)
    recording = open_recording(name, channel=1)
    assert holds(recording, within=1e-7) and layout(recording) == [(0, 0, 500, None)]
    with pytest.raises(InputError, match="no channel 2"):
        open_recording(name, channel=2)


def test_gaps_are_found_by_index_or_by_date(tmp_path):
    captures = [
        {"sample_start": 0, "datetime": "2024-01-01T00:00:00Z", "frequency": 1e9},
        {"sample_start": 100, "datetime": "2024-01-01T00:00:00.0001Z"},
        {"sample_start": 200, "datetime": "2024-01-01T00:00:01Z"},
        {"sample_start": 300, "global_index": 2_000_000},
        {"sample_start": 900, "frequency": 2e9},
    ]
    recording = open_recording(sigmf_pair(tmp_path, PAIRS.tobytes(), captures))
    assert layout(recording) == [
        (0, 0, 200, 1e9),
        (200, 10**6, 100, 1e9),
        (300, 2 * 10**6, 200, 1e9),
    ]
    assert holds(recording.piece_at(299), SAMPLES[200:300], 1e-7)


def test_a_raw_header_is_skipped(tmp_path):
    (tmp_path / "a").write_bytes(b"seven.." + PAIRS.tobytes())
    assert holds(open_recording(tmp_path / "a", format="ci16", header_bytes=7), within=1e-7)


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda file: file.write(gzip.compress(PAIRS.tobytes())), "compressed; unpack it"),
        (lambda file: np.savez(file, SAMPLES), "zip"),
        (lambda file: np.save(file, SAMPLES), "NumPy"),
    ],
)
def test_other_containers_are_never_read_as_raw_samples(tmp_path, save, cause):
    with (tmp_path / "a.cf32").open("wb") as file:
        save(file)
    with pytest.raises(InputError, match=cause):
        open_recording(tmp_path / "a.cf32", format="cf32")
