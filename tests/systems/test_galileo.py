"""Galileo: its orbits, ionosphere, message, files and samples."""

import json
from dataclasses import fields, replace

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.geometry.atmosphere import Sight
from gnuradio.gnsslab.geometry.constellation import Span
from gnuradio.gnsslab.geometry.ephemeris import Orbits
from gnuradio.gnsslab.io import rinex_output
from gnuradio.gnsslab.io.rinex import read_navigation
from gnuradio.gnsslab.signals.signal import Link
from gnuradio.gnsslab.simulator.scenario import Scenario
from gnuradio.gnsslab.simulator.settings import ScenarioSettings
from gnuradio.gnsslab.systems.galileo import E1, GALILEO, GalileoEphemeris, Ntcm, inav

from support import decode, navfiles
from support.commands import read_csv
from support.engines import simulator_engine
from support.measure import Capture, error_db, render, truth_rows
from support.orbits import WEEK, C, satellite
from support.waveforms import b1_samples

START = "2024-05-05T06:10:00 GPST"
TOE = navfiles.GPS_TOE
TERMS = {"e": 3e-4, "omega": 0.7, "dn": 3e-9, "OmegaDot": -5.4e-9, "IDOT": 2e-10, "Cuc": -4e-6}
TERMS |= {"Cus": 9e-6, "Crc": 130.0, "Crs": -85.0, "Cic": 5e-8, "Cis": -3e-8, "a0": 2e-3}
TERMS |= {"a1": 4e-11, "BGDa": -3e-9, "BGDb": -4.4e-9, "IODnav": 77, "SISA": 80}
EPHEMERIDES = [
    replace(one.moved_to(TOE), **TERMS).quantised() for one in GALILEO.nominal_orbits(None)
]


@pytest.fixture
def nav(tmp_path):
    records = [rinex_output.navigation_record(GALILEO, Span(one, TOE, TOE)) for one in EPHEMERIDES]
    from_fnav = records[0].replace("5.170000000000E+02", "2.580000000000E+02")
    (tmp_path / "sky.rnx").write_text(navfiles.rinex([]) + "".join([*records, from_fnav]))
    return tmp_path / "sky.rnx"


def words(broadcast, prn, bdt_s, seconds):
    first = (int(bdt_s) + GALILEO.time_scale.offset_s) // 2
    symbols = np.concatenate(
        [inav.frame(broadcast, prn, first + n) for n in range(seconds // 2 + 1)]
    )
    return [decode.inav(page) for page in symbols[250:-250].reshape(-1, 500)]


def sent_words(prn, seconds, **settings):
    scenario = Scenario(ScenarioSettings(**{"signals": "E1", "start": START, **settings}))
    return words(scenario.messages.broadcast(Link(E1, prn)), prn, scenario.start, seconds)


def test_orbits_and_clocks_match_independent_software(outside):
    checks = json.loads(outside("signals/vectors/orbit_checks_2.json").read_text())
    checks = [one for one in checks if one["system"] == "E"]
    assert len(checks) == 4
    for one in checks:
        given = one["elements"]
        elements = {f.name: given[f.name] for f in fields(GalileoEphemeris) if f.name in given}
        elements |= {key: int(given[key]) - 14 for key in ("toe", "toc")}
        orbits = Orbits([GalileoEphemeris(prn=one["prn"], **elements)])
        for state in one["states"]:
            position, clock = orbits.states(0, np.array([state["t"] - 14]))
            assert np.abs(position.ravel() - state["ecef_m"]).max() < 1e-3
            assert np.abs(clock - state["dt_s"]).max() < 1e-12


def test_the_ionosphere_matches_its_check_table(outside):
    rows = read_csv(outside("signals/vectors/ntcm_g_checks.csv"))
    assert len(rows) == 108
    for row in ({key: float(value) for key, value in row.items()} for row in rows):
        sight = Sight(*np.radians([row[f"{key}_deg"] for key in ("lat", "lon", "az", "el")]))
        model = Ntcm((row["ai0"], row["ai1"], row["ai2"]))
        tecu = model.slant_tecu(sight, row["day_of_year"], row["ut_hours"])
        assert tecu == pytest.approx(row["stec_tecu"], abs=2e-4)


def test_the_ionosphere_follows_the_calendar_with_no_step_at_midnight():
    (model,), seconds = GALILEO.ionospheres, np.arange(86_000.0, 87_000)
    sight = Sight(0.5, 2.0, np.ones(1), np.full(1, 0.3))
    delay_m = model.delay_m(sight, 0, 30, seconds)  # from 31 January 2006
    specified_m = model.slant_tecu(sight, 31 + seconds // 86_400, seconds / 3600) * 0.162372
    assert delay_m[[0, -1]] == pytest.approx(specified_m[[0, -1]], rel=1e-5)
    assert np.abs(np.diff(delay_m, 2)).max() < np.abs(np.diff(specified_m, 2)).max() / 1000


def test_records_read_back_exactly_and_those_of_fnav_are_passed_over(nav, caplog):
    assert read_navigation([nav], [GALILEO])["E"].ephemerides == EPHEMERIDES
    assert "2.313000000000E+03" in nav.read_text()  # GPS's week
    assert not caplog.text


def test_inav_carries_the_applied_ephemeris_time_and_ionosphere(nav):
    sent = sent_words(1, 30, nav=nav)
    assert [word["Type"] for word in sent] == [2, 4, 6, 7, 8, 0, 0, 0, 0, 0, 1, 3, 5, 0, 0]
    read = sent[10] | sent[0] | sent[11] | sent[1] | sent[12]
    applied = vars(EPHEMERIDES[0]) | {"toe": 21600, "toc": 21600}
    names = applied.keys() - {"prn", "health", "ura_index"}
    assert {name: read[name] for name in names} == {name: applied[name] for name in names}
    assert (read["SVID"], read["WN"], read["TOW"], read["ai0"]) == (1, 2313 - 1024, 22225, 160.75)
    assert [sent[2][key] for key in ("dtLS", "dtLSF", "WNLSF", "DN")] == [18, 18, 137, 7]


def test_the_almanacs_give_every_satellite_in_twelve_minutes(nav):
    sent = [word for word in sent_words(1, 720, nav=nav) if word["Type"] >= 7]
    almanacs = {}
    for n in range(0, len(sent), 4):
        read = sent[n] | sent[n + 1] | sent[n + 2] | sent[n + 3]
        for slot in "123":
            one = {key[:-2]: value for key, value in read.items() if key.endswith(f"_{slot}")}
            one |= {"sqrtA": 29.6e6**0.5 + one["dsqrtA"], "i0": np.radians(56) + one["di"]}
            almanacs[one["SVID"]] = one | {"toe": read["toa"] - 14, "system": "E"}
    assert almanacs.keys() == {0, *(one.prn for one in EPHEMERIDES)}
    for one in EPHEMERIDES:
        coarse, true = (satellite(p, 22_000.0)[0] for p in (almanacs[one.prn], vars(one)))
        assert np.linalg.norm(coarse - true) < 6e3


def test_the_week_ends_inside_a_page_and_an_ephemeris_is_sent_after_its_toe():
    sent = sent_words(1, 60, start="2025-01-04T23:59:30 GPST")
    assert [(w["WN"], w["TOW"]) for w in sent if w["Type"] == 0][6:8] == [
        (1323, WEEK - 1),
        (1324, 11),
    ]
    assert [w["toe"] for w in sent if w["Type"] == 1] == [WEEK - 1200, WEEK - 600]


def test_faults_reach_its_message():
    faults = {
        "health": {"healthy": False, "alert": True},
        "message_errors": {"field": "a0", "offset": 1e-6},
    }
    sent = sent_words(1, 30, **faults)
    assert (sent[12]["E1BHS"], sent[12]["E1BDVS"]) == (1, 1)
    assert sent[1]["a0"] == pytest.approx(1e-6, abs=1e-10)


@pytest.mark.parametrize("samp_rate", [4e6, 25e6])
def test_samples_match_the_reference(backend, nav, samp_rate, record_property):
    sky = {"nav": nav, "start": START, "offset_s": 1.078, "ionosphere": "off", "mask_deg": 15}
    engine = simulator_engine(
        signals="E1", samp_rate=samp_rate, noise=False, backend=backend, **sky
    )
    channels, count = [(int(r["satellite"][1:]), "E1") for r in truth_rows(engine)], 40_000
    error = error_db(render(engine, 0, count), b1_samples(engine.scenario, channels, 0, count))
    record_property("error_db", float(error))
    assert len(channels) > 4
    assert error < -66


@pytest.mark.parametrize(("samp_rate", "seconds"), [(4.092e6, 0.02), (25e6, 0.002)])
def test_code_delay_and_level_are_what_the_truth_says(backend, samp_rate, seconds, record_property):
    settings = {"signals": "E1", "satellites": "E01", "noise_dbfs": -15, "backend": backend}
    capture = Capture(seconds, samp_rate=samp_rate, **settings)
    level_db = 10 * np.log10(capture.amplitude() ** 2 * samp_rate) + 15
    record_property("error_m", float(capture.code_error_m()))
    record_property("level_db", float(level_db))
    assert abs(capture.code_error_m()) < 1e-3
    assert level_db == pytest.approx(45, abs=0.1)


def test_it_is_acquired_and_verified_beside_gps(backend, tmp_path):
    name, band = tmp_path / "sky", {"samp_rate": 4e6, "backend": backend}
    gnsslab.simulate(
        output=name, signals="L1CA,e1", duration_s=0.25, mask_deg=35, cn0_dbhz=48, **band
    )
    sent = {r["satellite"]: r for r in read_csv(f"{name}.truth.csv") if r["signal"] == "E1"}
    samples = np.fromfile(f"{name}.sigmf-data", np.complex64)
    results = gnsslab.Acquirer(signals="E1", dwell_s=0.012, doppler_max_hz=3000, **band).search(
        samples
    )
    found = {row["satellite"]: row for row in results if row["detected"]}
    assert found.keys() == sent.keys() != set()
    for satellite_name, row in found.items():
        offset_s = float(sent[satellite_name]["pseudorange_m"]) / C % 4e-3
        assert row["code_offset_s"] == pytest.approx(offset_s, abs=5e-8)
    assert gnsslab.verify(name)["verdict"] == "pass"
