"""gnsslab inspect finds and sizes each planted fault, and nothing in a healthy capture."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from gnuradio.gnsslab import InputError, inspect

from support.gps import l1ca, noise, tone
from support.recordings import record

RATE = 2.5e6
SKY = {3: (46, 0.2e-3, 1200), 7: (44, 0.55e-3, -2700), 9: (43, 0.81e-3, 3300), 20: (45, 0, -1800)}


def sky(seconds, clock_ppm=0):
    """A fast oscillator lowers every carrier, and stretches every code alike."""
    generator, count = np.random.default_rng(1), round(seconds * RATE)
    samples = noise(generator, count)
    for prn, (cn0_dbhz, offset_s, doppler_hz) in SKY.items():
        doppler_hz -= clock_ppm * 1575.42
        samples += l1ca(generator, RATE, count, prn, cn0_dbhz, offset_s, doppler_hz)
    return samples / 8


@pytest.fixture(scope="module")
def clean():
    return sky(0.3)


@pytest.fixture
def look(tmp_path):
    def look(samples, format="cf32", **settings):
        stored = samples.astype(np.complex64) if samples.dtype.kind == "c" else samples
        stored.tofile(tmp_path / "raw")
        settings = {"samp_rate": RATE, "backend": "cpu", "clock_max_ppm": 0} | settings
        return inspect(tmp_path / "raw", format=format, **settings)

    return look


def only(result, kind):
    (finding,) = result["findings"]
    assert finding["kind"] == kind
    assert finding["remedy"]
    json.dumps(result, allow_nan=False)
    return finding


def integers(samples, scale, dtype):
    limits = np.iinfo(dtype)
    return np.rint(samples.view(np.float32) * scale).clip(limits.min, limits.max).astype(dtype)


def test_a_healthy_capture_is_measured(clean, look):
    result = look(integers(clean, 2047, "i2"), "ci16", center_freq=1575.42e6)
    assert (result["findings"], result["notes"]) == ([], [])
    assert {row["satellite"] for row in result["satellites"]} == {f"G{n:02d}" for n in SKY}
    measured = result["measurements"]
    assert measured["level_dbfs"] == pytest.approx(20 * np.log10(2047 / 32767 / 8) + 0.2, abs=0.1)
    assert measured["bits_in_use"] == pytest.approx(np.log2(2 * 5 * 2047 / 8 / 2**0.5), abs=0.2)
    assert measured["followed_s"] == pytest.approx(0.3)


@pytest.mark.parametrize(
    "settings",
    [
        {"signals": "B1I", "format": "ci8"},
        pytest.param(
            {"signals": "B1I", "satellites": "C59", "noise": False, "format": "ci16"},
            marks=pytest.mark.slow,
        ),
        {"signals": "L1CA", "satellites": "G06", "cn0_dbhz": 70, "mask_deg": -90},
    ],
    ids=str,
)
def test_our_own_recordings_have_no_findings(tmp_path, settings):
    name = record(tmp_path / "r", samp_rate=4e6, duration_s=0.2, **settings)
    result = inspect(name, backend="cpu", clock_max_ppm=0)
    assert (result["findings"], result["notes"]) == ([], [])


@pytest.mark.parametrize("offset_hz", [-1_100_007, 12_345])
def test_a_spur_30_db_below_the_noise_is_sized(clean, look, offset_hz):
    spur = only(look(clean + tone(10**-1.5 / 8, offset_hz / RATE, len(clean))), "spur")
    assert spur["offset_hz"] == pytest.approx(offset_hz, abs=5)
    assert spur["size"] == pytest.approx(-30, abs=1)


def test_dc_30_db_below_the_noise_is_sized(clean, look):
    assert only(look(clean + 1j * 10**-1.5 / 8), "dc")["size"] == pytest.approx(-30, abs=1)


@pytest.mark.parametrize(("dtype", "top"), [("i1", 127), ("i2", 2047), ("f4", 0.7)])
def test_clipping_is_counted_wherever_the_rails_are(clean, look, dtype, top):
    parts = clean.view(np.float32)
    rail = np.quantile(np.abs(parts).reshape(-1, 2).max(axis=1), 0.99)
    clipped = (parts / rail).clip(-1, 1) * top
    stored = (clipped if dtype == "f4" else np.rint(clipped)).astype(dtype)
    format = f"c{dtype[0]}{8 * int(dtype[1])}"
    assert only(look(stored, format), "clipping")["size"] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("gain_db", "phase_deg"), [(0.5, 0), (0, -3)])
def test_iq_imbalance_is_sized(clean, look, gain_db, phase_deg):
    leaning = clean.imag * np.cos(np.radians(phase_deg)) + clean.real * np.sin(
        np.radians(phase_deg)
    )
    result = look(clean.real + 1j * 10 ** (gain_db / 20) * leaning)
    assert only(result, "iq_imbalance")["size"] == pytest.approx(-31.2, abs=1)
    assert result["measurements"]["iq_gain_db"] == pytest.approx(gain_db, abs=0.04)
    assert result["measurements"]["iq_phase_deg"] == pytest.approx(phase_deg, abs=0.25)


def test_a_dead_channel_is_named(clean, look):
    assert only(look(clean[:100_000].real + 0j), "dead_channel")["detail"].startswith("Q is dead")
    only(look(0 * clean[:50_000]), "dead_channel")


@pytest.mark.parametrize(
    ("true", "given"),
    [("ci8", "ci16"), ("ci8", "cu8"), ("ci16", "ci8"), ("ci16", "cf32"), ("cf32", "ci16")],
)
def test_a_wrong_format_is_named(clean, look, true, given):
    some = clean[:100_000]
    stored = {"ci8": integers(some, 250, "i1"), "ci16": integers(some, 32767, "i2"), "cf32": some}
    assert f"--format {true}" in only(look(stored[true], given), "format")["remedy"]


def test_integers_that_erase_the_signals_are_reported(clean, look):
    assert only(look(integers(clean, 3, "i1"), "ci8"), "format")["unit"] == "steps"


@pytest.mark.parametrize("offset_hz", [0, 200e3])
def test_swapped_i_and_q_are_found(clean, look, offset_hz):
    moved = clean * tone(1, offset_hz / RATE, len(clean))
    result = look(moved.imag + 1j * moved.real, center_freq=1575.42e6 - offset_hz)
    assert "with --conjugate" in only(result, "format")["remedy"]


def test_a_clock_error_is_sized(clean, look):
    assert only(look(sky(0.2, 10), clock_max_ppm=12), "clock")["size"] == pytest.approx(10, abs=0.1)
    apart = only(look(clean, samp_rate=RATE * (1 - 3e-6)), "clock")
    assert (apart["size"], "sample clock" in apart["detail"]) == (pytest.approx(3, abs=0.2), True)


@pytest.mark.parametrize("lost", [{0.1234: 777}, {0.1: 1}, {0.05: 1250, 0.23: 2490}], ids=str)
def test_lost_samples_are_counted_and_placed(clean, look, lost):
    samples = clean
    for time_s, count in lost.items():
        samples = np.delete(samples, round(time_s * RATE) + np.arange(count))
    gaps = look(samples)["findings"]
    assert [(gap["kind"], gap["size"]) for gap in gaps] == [("gap", n) for n in lost.values()]
    assert [gap["time_s"] for gap in gaps] == pytest.approx(list(lost), abs=0.005)


def test_silence_is_a_gap(clean, look):
    samples = clean.copy()
    samples[250_000:275_000] = 0
    gap = only(look(samples), "gap")
    assert (gap["time_s"], gap["size"]) == (0.1, 25_000)


def test_a_gap_in_the_metadata_is_reported_once(clean, tmp_path):
    np.delete(clean, range(400_000, 400_777)).tofile(tmp_path / "r.sigmf-data")
    captures = [
        {"core:sample_start": n, "core:global_index": m} for n, m in ((0, 0), (400_000, 400_777))
    ]
    fields = {"core:datatype": "cf32_le", "core:sample_rate": RATE}
    Path(tmp_path / "r.sigmf-meta").write_text(json.dumps({"global": fields, "captures": captures}))
    gap = only(inspect(tmp_path / "r", backend="cpu", clock_max_ppm=0), "gap")
    assert (gap["time_s"], gap["size"]) == (0.16, 777)


def test_what_was_not_checked_is_said(clean, look):
    result = look(clean[:100_000], center_freq=433e6)
    assert result["findings"] == []
    assert "lost samples, the sign of Q and the clock were not checked" in result["notes"][0]
    with pytest.raises(InputError, match="sample rate"):
        look(clean[:100], samp_rate=None)


def test_a_long_file_needs_no_more_memory_than_a_short_one(clean, tmp_path):
    peaks = []
    for repeats in (1, 4):
        np.tile(clean, repeats).tofile(tmp_path / "raw")
        tracemalloc.start()
        inspect(tmp_path / "raw", format="cf32", samp_rate=RATE, backend="cpu", clock_max_ppm=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + clean.nbytes


def test_a_real_capture_shows_its_sign_of_q_and_its_spur(outside):
    path = outside("data/sky/L1_20211202_084700_4MHz_IQ.bin")
    result = inspect(path, format="ci8", samp_rate=4e6, backend="cpu", clock_max_ppm=0)
    kinds = [finding["kind"] for finding in result["findings"]]
    assert set(kinds) == {"format", "dc", "iq_imbalance", "spur"}
    assert "with --conjugate" in result["findings"][0]["remedy"]  # as its source says
    assert result["findings"][kinds.index("spur")]["offset_hz"] == pytest.approx(-580e3, abs=5)
    assert result["measurements"]["bits_in_use"] == pytest.approx(2, abs=0.01)
