"""Plans interpolate orbits and leave out hidden satellites, and neither may show."""

import numpy as np
import pytest
from gnuradio.gnsslab.simulator.geometry import LONG_PLAN_SEGMENTS, segment_samples

from support.engines import simulator_engine
from support.measure import error_db, render, truth_rows

RATE = 4e6
MOTIONS = {
    "standing": {},
    "driving": {"trajectory": "circle,speed_m_s=30,radius_m=500"},
    "flying fast": {
        "trajectory": "line,speed_m_s=7000,heading_deg=70,climb_deg=-1",
        "position": "60,0,9e4",
    },
    "in orbit": {"trajectory": "orbit", "position": "30,114,550e3"},
}


@pytest.mark.parametrize("signals", ["L1CA", "B1C,L1CA,E1"])
@pytest.mark.parametrize("motion", MOTIONS)
def test_planned_ranges_are_those_solved_at_each_time(motion, signals, record_property):
    engine = simulator_engine(samp_rate=RATE, signals=signals, **MOTIONS[motion], backend="cpu")
    scenario, worst_m = engine.scenario, 0
    for second in (0, 5, 31, 44, 59, 88):
        sample = round(second * RATE)
        rows, solved = truth_rows(engine, sample), scenario.paths(sample, np.array([-0.1, 0, 0.1]))
        ranges = (solved.range_m + solved.ionosphere_m + solved.troposphere_m)[:, 1]
        place = {(one.satellite, one.signal.name): n for n, one in enumerate(scenario.links)}
        sent = [place[row["satellite"], row["signal"]] for row in rows]
        assert {*np.flatnonzero(solved.on_air.all(axis=1))} <= {*sent} and len(sent) > 5
        worst_m = max(worst_m, *abs(ranges[sent] - [row["pseudorange_m"] for row in rows]))
    record_property("worst_m", float(worst_m))
    assert worst_m < 2e-5


def test_a_satellite_rises_on_time_within_a_long_plan():
    sky = {"samp_rate": RATE, "signals": "L1CA", "backend": "cpu", "truth_rate_hz": 10}
    low = max(truth_rows(simulator_engine(**sky, offset_s=55)), key=lambda row: row["doppler_hz"])
    engine = simulator_engine(**sky, mask_deg=low["elevation_deg"], offset_s=31)
    times = [
        r["time_s"]
        for r in truth_rows(engine, 0, 28 * 4_000_000)
        if r["satellite"] == low["satellite"]
    ]
    assert 55 <= times[0] <= 55.21


def test_long_plans_make_the_samples_of_short_ones(backend):
    sky = {
        "samp_rate": RATE,
        "signals": "L1CA",
        "noise": False,
        "noise_dbfs": -20,
        "backend": backend,
    }
    never = [{"delay_m": 10, "from_s": 1000}]
    long, short = simulator_engine(**sky), simulator_engine(**sky, echoes=never)
    for plans in (1, 1.5, 2):
        first = round(plans * LONG_PLAN_SEGMENTS) * segment_samples(RATE) - 3000
        assert error_db(render(long, first, 6000) + 1e-12, render(short, first, 6000)) < -66
