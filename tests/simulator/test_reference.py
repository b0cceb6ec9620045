"""Both back ends against the float64 reference, and against themselves."""

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator
from gnuradio.gnsslab.compute.backends import SIMD_LANES, available_simd
from gnuradio.gnsslab.simulator.geometry import PLAN_SEGMENTS, segment_samples

from support import navfiles
from support.engines import simulator_engine
from support.measure import error_db, render, truth_rows
from support.orbits import CARRIER, WEEK, C, path
from support.waveforms import applied_ionosphere, b1_samples, threefry

CASES = {
    "everything": {},
    "noise": {"noise": True, "seed": 2**63 + 12345},
    "B1A alone": {"signals": "B1A"},
    "B1I at twice the chip rate": {"signals": "B1I", "samp_rate": 4.092e6},
    "B1C at its lowest rate": {"samp_rate": 3e6},
    "odd rate and centre": {"samp_rate": 1e8 / 3, "center_freq": 1568.2591e6},
    "narrow band": {"samp_rate": 25e6, "bandwidth": 5e6, "center_freq": 1575e6},
    "250 MS/s": {"samp_rate": 250e6},
    "24 hours on": {"offset_s": 86400.0037},
    "24 hours on, noise": {"offset_s": 86400, "noise": True},
    # The reference does not blend over the step that BDGIM takes then.
    "a new week": {
        "start": "2025-01-05T00:00:00.0790 BDT",
        "samp_rate": 4e6,
        "ionosphere": "klobuchar",
    },
}


def reference_error_db(engine, first=0, count=12000):
    channels = [(int(row["satellite"][1:]), row["signal"]) for row in truth_rows(engine)]
    return error_db(
        render(engine, first, count), b1_samples(engine.scenario, channels, first, count)
    )


@pytest.mark.parametrize("case", CASES)
def test_samples_match_the_reference(backend, case, record_property):
    engine = simulator_engine(**{"noise": False, "mask_deg": 15, **CASES[case]}, backend=backend)
    error = reference_error_db(engine)
    record_property("error_db", float(error))
    assert error < -66


def test_samples_from_a_file_match_the_reference_across_plans(backend, tmp_path):
    engine = simulator_engine(
        nav=navfiles.whole_sky(tmp_path), noise=False, mask_deg=15, backend=backend
    )
    assert reference_error_db(engine, PLAN_SEGMENTS * segment_samples(75e6) - 6000) < -66


def test_samples_match_the_reference_a_day_into_a_real_file(backend, merged_nav):
    engine = simulator_engine(
        nav=merged_nav, offset_s=86400, noise=False, mask_deg=15, backend=backend
    )
    assert reference_error_db(engine) < -66


def test_more_channels_than_one_gpu_batch_match_the_reference(backend):
    settings = {"mask_deg": -90, "ionosphere": "off", "troposphere": "off", "noise": False}
    engine = simulator_engine(**settings, backend=backend)
    assert len(truth_rows(engine)) == 27 * 3 + 3
    assert reference_error_db(engine, count=5000) < -66


@pytest.mark.parametrize("simd", SIMD_LANES)
@pytest.mark.parametrize("case", ["everything", "noise", "B1I at twice the chip rate"])
def test_every_instruction_set_matches_the_reference(monkeypatch, simd, case):
    if simd not in available_simd():
        pytest.skip(f"this processor has no {simd}")
    monkeypatch.setenv("GNSSLAB_SIMD", simd)
    engine = simulator_engine(**{"noise": False, "mask_deg": 15, **CASES[case]}, backend="cpu")
    assert simd in engine.backend.description
    assert reference_error_db(engine) < -66


def test_the_reference_generator_gives_the_published_answer():
    words = threefry(0x0370734413198A2E, np.array([0x85A308D3243F6A88], np.uint64))
    assert [int(word[0]) for word in words] == [0xC4923A9C, 0x483DF7A0]


def test_truth_matches_the_reference(tmp_path):
    engine = simulator_engine(
        nav=navfiles.whole_sky(tmp_path), offset_s=12.34, mask_deg=10, backend="cpu"
    )
    broadcast, rows = engine.scenario.broadcasts["C"], truth_rows(engine)
    assert len(rows) > 20
    for row in rows:
        ephemeris = broadcast.constellation.ephemeris_at(int(row["satellite"][1:]), navfiles.TOE)
        times = float(engine.scenario.start % WEEK) + row["time_s"] + np.array([-0.1, 0, 0.1])
        code_m, carrier_m, azimuth, elevation = path(
            ephemeris,
            row["signal"],
            (30, 114, 50),
            times,
            applied_ionosphere(broadcast, row["signal"]),
            True,
        )
        cycles = carrier_m * CARRIER[row["signal"]] / C
        assert row["pseudorange_m"] == pytest.approx(code_m[1], abs=1e-5)
        assert row["carrier_cycles"] == pytest.approx(cycles[1], abs=1e-4)
        assert row["doppler_hz"] == pytest.approx((cycles[0] - cycles[2]) / 0.2, abs=1e-3)
        assert row["ionosphere_m"] == pytest.approx((code_m - carrier_m)[1] / 2, abs=1e-5)
        assert row["azimuth_deg"] == pytest.approx(np.degrees(azimuth[1]) % 360, abs=1e-6)
        assert row["elevation_deg"] == pytest.approx(np.degrees(elevation[1]), abs=1e-6)


@pytest.mark.parametrize("chunk", [1, 7, 2047, 131071, 1_300_000])
def test_no_bit_depends_on_chunk_size(backend, chunk):
    simulator = B1Simulator(samp_rate=40e6, backend=backend)
    count = min(300 * chunk, 2_000_000)
    first = PLAN_SEGMENTS * segment_samples(40e6) - count // 2
    pieces = [simulator.render(first + n, min(chunk, count - n)) for n in range(0, count, chunk)]
    assert np.concatenate(pieces).tobytes() == simulator.render(first, count).tobytes()


def test_no_bit_depends_on_thread_count():
    runs = [B1Simulator(backend="cpu", threads=n).render(5, 500_000).tobytes() for n in (1, 2, 7)]
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("offset_s", [0.00123457, 5.9, 86400])
def test_no_bit_depends_on_the_offset(backend, offset_s):
    whole = B1Simulator(backend=backend).render(round(offset_s * 75e6) - 999, 50_999)
    part = B1Simulator(backend=backend, offset_s=offset_s, duration_s=1).render(0, 50_000)
    assert part.tobytes() == whole[999:].tobytes()


@pytest.mark.parametrize(("name", "full_scale"), [("ci16", 32767), ("ci8", 127)])
def test_integer_formats_round_saturate_and_count(backend, name, full_scale):
    floats, integers = (B1Simulator(noise_dbfs=-5, backend=backend) for _ in range(2))
    parts = floats.render(3, 1_200_001).view(np.float32).reshape(-1, 2).astype(float)
    error = integers.render(3, 1_200_001, name) - np.clip(parts, -1, 1) * full_scale
    assert np.abs(error).max() < 0.502
    beyond = np.count_nonzero((np.abs(parts) > 1).any(axis=1))
    assert floats.clipped_samples == integers.clipped_samples == beyond > 1000
