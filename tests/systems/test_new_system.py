"""A system that is described in this file alone is simulated, acquired and verified."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.core.timescales import WEEK_S, TimeScale
from gnuradio.gnsslab.geometry.constellation import circular_orbits
from gnuradio.gnsslab.geometry.ephemeris import Ephemeris
from gnuradio.gnsslab.signals.signal import Component, Replica, Signal, square_wave
from gnuradio.gnsslab.signals.system import RinexFormat, System
from gnuradio.gnsslab.systems import SIGNALS

from support.commands import read_csv
from support.orbits import C

TOY_TIME = TimeScale("TOYT", 100 * WEEK_S + 7)
# Memory codes, as [component, PRN, chip], and secondary codes that differ between components.
CODES = np.random.default_rng(1).integers(0, 2, (2, 13, 2046), np.uint8)
SECONDARY = [np.array([0, 1, 1, 0, 1], np.uint8), np.array([0, 0, 0, 1, 0, 1, 1], np.uint8)]


@dataclass(frozen=True, kw_only=True)
class ToyEphemeris(Ephemeris):
    time_scale = TOY_TIME
    earth_mu = 3.986e14
    earth_rad_s = 7.2921e-5
    interval_s = 600
    lead_s = 0

    delay_s: float = 20e-9
    issue: int = 0

    def quantised(self):
        return self


def orbits(settings):
    slots = [{"prn": n + 1, "Omega0_deg": 120 * (n % 3), "M0_deg": 30 * n} for n in range(12)]
    return circular_orbits(ToyEphemeris, [slot | {"a_m": 29.6e6, "i0_deg": 56} for slot in slots])


TOY = System(
    letter="T",
    name="Toy",
    prns=range(1, 13),
    time_scale=TOY_TIME,
    nominal_orbits=orbits,
    lender=lambda prn: 1,
    ionospheres=(),
    rinex=RinexFormat(
        messages=("TNAV",),
        issue_field="issue",
        last_fields=("spare", "week", "spare", "ura", "health", "delay_s", "spare", "sent"),
        may_be_blank=(),
        unread={"spare": 0},
        weeks=TOY_TIME,
        ephemeris=lambda fields: ToyEphemeris(**fields),
        ionospheres={},
        utc_message="TNAV",
        utc_label="TOUT",
        file_hint="there are none",
    ),
)
T1 = Signal(
    name="T1",
    system=TOY,
    carrier_hz=1_227_600_000,
    chip_rate_hz=1_023_000,
    code_length=2046,
    half_width_hz=1.2e6,
    components=(
        Component(
            code=lambda prn: CODES[0, prn],
            slots=square_wave(1, 1) / math.sqrt(2),
            message=lambda broadcast, prn, frame: (
                np.random.default_rng([prn, frame]).integers(0, 2, 100, np.uint8)
            ),
            secondary_code=lambda prn: SECONDARY[0],
        ),
        Component(
            code=lambda prn: CODES[1, prn],
            slots=1j * square_wave(1, 1) / math.sqrt(2),
            message=None,
            secondary_code=lambda prn: SECONDARY[1],
        ),
    ),
    frame_s=1,
    symbol_periods=lambda prn: 5,
    fields=None,
    group_delay_s=lambda ephemeris: ephemeris.delay_s,
    ionosphere=None,
    senders=None,
    replica=Replica(slots=(1,), shares=(0.5, 0.5), lags=4096),
    rinex_code="2X",
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(SIGNALS, T1.name, T1)


def test_it_is_simulated_acquired_and_verified(backend, tmp_path):
    name, settings = tmp_path / "toy", {"samp_rate": 4e6, "signals": "t1", "backend": backend}
    made = gnsslab.simulate(output=name, duration_s=0.3, cn0_dbhz=48, **settings)
    assert (made["description"], made["center_freq"]) == ("Simulated Toy T1.", 1227.6e6)
    sent = {row["satellite"]: row for row in read_csv(f"{name}.truth.csv")}
    assert 2 < len(sent) < 12

    samples = np.fromfile(made["path"], np.complex64)
    results = gnsslab.Acquirer(dwell_s=0.02, **settings).search(samples)
    found = {row["satellite"]: row for row in results if row["detected"]}
    assert found.keys() == sent.keys()
    for satellite, row in found.items():
        offset_s = float(sent[satellite]["pseudorange_m"]) / C % T1.period_s
        assert row["code_offset_s"] == pytest.approx(offset_s, abs=1e-7)
        assert row["doppler_hz"] == pytest.approx(float(sent[satellite]["doppler_hz"]), abs=25)

    assert gnsslab.verify(name)["verdict"] == "pass"


def test_its_exported_orbits_are_read_back(tmp_path):
    settings = {"samp_rate": 4e6, "signals": "T1", "backend": "cpu"}
    gnsslab.simulate(output=tmp_path / "toy", duration_s=0.001, export="rinex", **settings)
    built_in = gnsslab.B1Simulator(**settings)
    start, nav = built_in.settings["start"], tmp_path / "toy.truth.nav"
    rows = gnsslab.B1Simulator(nav=nav, start=start, **settings).truth()
    expected = [row["pseudorange_m"] for row in built_in.truth()]
    assert expected
    assert [row["pseudorange_m"] for row in rows] == pytest.approx(expected, abs=1e-3)
