"""A moving antenna and an imperfect clock, measured on the samples against closed forms."""

import numpy as np
import pytest
from gnuradio.gnsslab import B1Simulator, InputError

from support.measure import Capture
from support.orbits import WEEK, C, local_axes, path, satellite

HERE = (30, 114, 50)
VACUUM = {"signals": "B1I", "samp_rate": 4.092e6, "ionosphere": "off", "troposphere": "off"}
TURN_RAD_S = 1000 / 980.665  # jerk over acceleration
RADIUS_M = 980.665 / TURN_RAD_S**2
MOTIONS = {
    "line": (
        {"shape": "line", "speed_m_s": 8000, "heading_deg": 90},
        lambda t: np.array([8000 * t, 0 * t, 0 * t]),
    ),
    "circle": (
        {"shape": "circle", "speed_m_s": RADIUS_M * TURN_RAD_S, "radius_m": RADIUS_M},
        lambda t: RADIUS_M * np.array([1 - np.cos(TURN_RAD_S * t), np.sin(TURN_RAD_S * t), 0 * t]),
    ),
}


def range_m(scenario, time_s, moved=0):
    ephemeris = scenario.broadcasts["C"].constellation.ephemeris_at(24, int(scenario.start))
    return path(ephemeris, "B1I", HERE, float(scenario.start % WEEK) + time_s, moved=moved)[0]


def phase_cycles(capture):
    return np.angle(capture.correlation()) / (2 * np.pi)


@pytest.mark.parametrize("name", MOTIONS)
def test_code_and_carrier_follow_fast_motion(backend, name, record_property):
    trajectory, moved = MOTIONS[name]
    captures = [
        Capture(
            0.02,
            lambda scenario, time_s: range_m(scenario, time_s, moved(time_s)),
            **VACUUM,
            satellites="C24",  # low, so that it sees nearly all of the motion
            trajectory=trajectory,
            offset_s=offset_s,
            backend=backend,
        )
        for offset_s in (0, 0.73, 1.59, 2.85, 4.41, 5.98, 60.07)
    ]
    code_mm = 1e3 * np.sqrt(np.mean([capture.code_error_m() ** 2 for capture in captures]))
    carrier = max(abs(phase_cycles(capture)) for capture in captures)
    record_property("code_mm", float(code_mm))
    record_property("carrier_cycles", float(carrier))
    assert code_mm < 1
    assert carrier < 0.001


def test_a_fast_clock_moves_code_and_carrier_together(backend, record_property):
    def with_clock(scenario, reading_s):
        true_s = (reading_s - 1e-3) / (1 + 2e-6)
        return range_m(scenario, true_s) + C * (reading_s - true_s)

    sky = {**VACUUM, "satellites": "C24", "offset_s": 30, "backend": backend}
    clock = {"clock_offset_s": 1e-3, "clock_drift_ppm": 2}
    capture = Capture(0.02, with_clock, **sky, **clock)
    assert abs(capture.code_error_m()) < 1e-3
    assert abs(phase_cycles(capture)) < 0.001

    # Squared, the signal is a tone at twice its distance from a true clock's carrier.
    squared = Capture(0.02, **sky).with_conditions(clock_drift_ppm=2).samples.astype(complex) ** 2
    spectrum = np.abs(np.fft.fft(squared * np.hanning(len(squared)), 1 << 22))
    shift_hz = np.fft.fftfreq(1 << 22, 1 / 4.092e6)[spectrum.argmax()] / 2
    record_property("shift_hz", float(shift_hz))
    assert shift_hz == pytest.approx(-3122.2, abs=0.5)


@pytest.mark.parametrize("mask_deg", [None, -90])
def test_from_orbit_the_earth_hides_what_is_behind_it(mask_deg):
    position = (50, 10, 600e3)
    simulator = B1Simulator(**VACUUM, position=position, mask_deg=mask_deg, backend="cpu")
    rows, scenario = simulator.truth(), simulator._simulation.scenario
    antenna, clear = local_axes(position)[0], set()
    constellation = scenario.broadcasts["C"].constellation
    for prn in constellation.prns:
        elements = vars(constellation.ephemeris_at(prn, int(scenario.start)))
        far = satellite(elements, float(scenario.start % WEEK), prn >= 59)[0]
        ray = antenna + np.linspace(0, 1, 10_000)[:, None] * (far - antenna)
        if np.linalg.norm(ray / [6428e3, 6428e3, 6407e3], axis=1).min() > 1:
            clear.add(f"C{prn}")
    assert {row["satellite"] for row in rows} == clear
    assert min(row["elevation_deg"] for row in rows) < -10
    assert len(clear) < len(constellation.prns)


def test_a_range_too_fast_for_the_kernels_is_refused(backend):
    channel = {"satellite": "C19", "doppler_rate_hz_s": 1e5}
    simulator = B1Simulator(**VACUUM, channels=channel, backend=backend)
    assert simulator.render(4 * 4_092_000, 10).all()
    with pytest.raises(InputError, match=r"4\.7 s after the start a range changes by more than 90"):
        simulator.render(5 * 4_092_000, 10)


@pytest.mark.parametrize(("speed_m_s", "warns"), [(6.3, False), (31.4, True)])
def test_a_spin_too_fast_to_follow_gets_a_warning(caplog, speed_m_s, warns):
    circle = {"shape": "circle", "speed_m_s": speed_m_s, "radius_m": 1}
    B1Simulator(**VACUUM, trajectory=circle, backend="cpu").render(0, 1)
    assert ("turns too fast" in caplog.text) == warns


def test_a_trajectory_file_sets_the_date_and_the_duration(tmp_path):
    rows = [f"2026-03-01T12:00:{n:02d}Z,30.{n:05d},114,50" for n in range(11)]
    (tmp_path / "walk.csv").write_text("\n".join(["time,latitude,longitude,height", *rows]))
    walk = {**VACUUM, "trajectory": tmp_path / "walk.csv", "backend": "cpu"}
    settings = B1Simulator(**walk, offset_s=4).settings
    assert (settings["start"], settings["duration_s"]) == ("2026-03-01T12:00:04 BDT", 6)
    with pytest.raises(InputError, match="trajectory lasts 10 s"):
        B1Simulator(**walk, duration_s=11)
    with pytest.raises(InputError, match="trajectory ends after 10 s"):
        B1Simulator(**walk).render(11 * 4_092_000, 1)
