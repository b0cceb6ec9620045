"""L5, E5a, B2a and B3I: their messages and samples."""

from dataclasses import replace

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.geometry.constellation import Span
from gnuradio.gnsslab.io import rinex_output
from gnuradio.gnsslab.signals.signal import Link
from gnuradio.gnsslab.simulator.scenario import Scenario
from gnuradio.gnsslab.simulator.settings import ScenarioSettings
from gnuradio.gnsslab.systems import SIGNALS
from gnuradio.gnsslab.systems.galileo import GALILEO

from support import decode, navfiles
from support.commands import read_csv
from support.engines import simulator_engine
from support.measure import Capture, error_db, render, truth_rows
from support.orbits import CARRIER, WEEK, C, satellite
from support.waveforms import WIDE, b1_samples

START = "2024-05-05T06:10:00 GPST"
RATIO = (1575.42 / 1176.45) ** 2
TERMS = {"e": 3e-3, "omega": 0.7, "dn": 3e-9, "OmegaDot": -7.4e-9, "IDOT": 2e-10, "Cuc": -4e-6}
TERMS |= {
    "Cus": 9e-6,
    "Crc": 130.0,
    "Crs": -85.0,
    "Cic": 5e-8,
    "Cis": -3e-8,
    "a0": 2e-4,
    "a1": 4e-11,
}
DELAYS = {"G": {"TGD": -1.1e-8}, "E": {"BGDa": -3e-9, "BGDb": -4.4e-9}, "C": {"TGD1": 7e-9}}


@pytest.fixture(scope="module")
def sky(tmp_path_factory):
    """Return the settings of a sky in which every term matters."""
    records = []
    for system in (SIGNALS["L5"].system, GALILEO, SIGNALS["B2a"].system):
        # GPS's is not on CNAV's grid, as after an upload.
        toe = navfiles.GPS_TOE + {"G": -16, "E": 0, "C": 14}[system.letter]
        for one in system.nominal_orbits(ScenarioSettings()):
            if not one.tilt_rad:
                one = replace(one.moved_to(toe), **TERMS, **DELAYS[system.letter]).quantised()
                records.append(rinex_output.navigation_record(system, Span(one, toe, toe)))
    path = tmp_path_factory.mktemp("sky") / "sky.rnx"
    path.write_text(navfiles.rinex([]) + "".join(records))
    return {"nav": path, "start": START}


def sent(name, prn, frames, **settings):
    """Return the values of a satellite's frames from the start on, and its ephemeris."""
    signal = SIGNALS[name]
    scenario = Scenario(ScenarioSettings(signals=name, mask_deg=-90, **settings))
    broadcast = scenario.messages.broadcast(Link(signal, prn))
    first = (int(scenario.start) + signal.system.time_scale.offset_s) // signal.frame_s
    symbols = [signal.components[0].message(broadcast, prn, first + n) for n in range(frames)]
    if name == "L5":
        values = decode.cnav(np.concatenate(symbols))
    else:
        values = list(map(decode.fnav if name == "E5a" else decode.bcnav2, symbols))
    return values, broadcast.constellation.ephemeris_at(prn, int(scenario.start))


def assert_is_applied(read, delay_s, ephemeris, signal):
    """Check that a receiver's orbit, clock and group delay give those that made the range."""
    times = navfiles.GPS_TOE % WEEK + np.arange(0.0, 3600, 600)
    (place, clock_s), (true_place, true_s) = (satellite(p, times) for p in (read, vars(ephemeris)))
    assert np.linalg.norm(place - true_place, axis=0).max() < 0.05
    applied_s = SIGNALS[signal].group_delay_s(ephemeris)
    assert C * np.abs(clock_s - delay_s - true_s + applied_s).max() < 0.02


def test_cnav_carries_what_is_applied(sky):
    (ten, eleven, thirty, utc), ephemeris = sent("L5", 7, 4, **sky)
    assert [one["MesType"] for one in (ten, eleven, thirty, utc)] == [10, 11, 30, 33]
    assert (ten["PRN"], ten["WN"], ten["TOW"], ten["Health"]) == (7, 2313, 22206, 0)
    assert ten["toe"] == eleven["toe"] == thirty["toc"] == 21600
    assert [utc[key] for key in ("dtLS", "dtLSF", "WNLSF", "DN")] == [18, 18, 1929, 7]
    read = ten | eleven | thirty | {"toe": 21586, "toc": 21586}
    read |= {
        "sqrtA": (26559710 + read["dA"]) ** 0.5,
        "OmegaDot": read["dOmegaDot"] - 2.6e-9 * np.pi,
    }
    assert_is_applied(read, read["TGD"] - read["ISCL5Q"], ephemeris, "L5")


def test_fnav_carries_what_is_applied(sky):
    pages, ephemeris = sent("E5a", 1, 10, **sky)
    assert [(page["Type"], page.get("TOW")) for page in pages[3:6]] == [
        (4, 22230),
        (5, None),
        (1, 22250),
    ]
    read = pages[0] | pages[1] | pages[2] | pages[3]
    assert (read["SVID"], read["WN"], read["toe"], read["ai0"]) == (1, 2313 - 1024, 21600, 160.75)
    read |= {"system": "E", "toe": 21586, "toc": 21586}
    assert_is_applied(read, RATIO * read["BGDa"], ephemeris, "E5a")
    assert (pages[9]["Type"], pages[9]["IODa"]) == (6, pages[4]["IODa"])


def test_bcnav2_carries_what_is_applied(sky):
    frames, ephemeris = sent("B2a", 23, 8, **sky | {"start": "2024-05-05T06:10:00 BDT"})
    assert [frame["MesType"] for frame in frames] == [10, 11, 30, 34, 10, 11, 30, 40]
    read = frames[0] | frames[1] | frames[2]
    assert (read["PRN"], read["WN"], read["SOW"], read["HS"]) == (23, 957, 22206, 0)
    assert (read["IODC"], read["ion1"], frames[3]["dtLS"]) == (read["IODE"], 35.5, 4)
    assert_is_applied(read, read["TGDB2ap"], ephemeris, "B2a")
    assert frames[7]["PRNa"] > 0 == frames[7]["Health"]


@pytest.mark.parametrize(
    ("signal", "prn", "flags"),
    [("L5", 7, ("Health", "Alert")), ("E5a", 1, ("E5aHS", "E5aDVS")), ("B2a", 23, ("HS", "DIF"))],
)
def test_faults_reach_the_message(signal, prn, flags):
    faults = {
        "health": {"healthy": False, "alert": True},
        "message_errors": {"field": "a0", "offset": 1e-6},
    }
    frames, _ = sent(signal, prn, 8, **faults)
    read = {key: value for frame in frames if "PRNa" not in frame for key, value in frame.items()}
    assert all(read[flag] for flag in flags)
    assert read["a0"] == pytest.approx(1e-6, abs=1e-10)


@pytest.mark.parametrize("samp_rate", [10e6, 25e6])
@pytest.mark.parametrize("signal", WIDE)
def test_samples_match_the_reference(backend, sky, signal, samp_rate, record_property):
    settings = {"offset_s": 1.999, "mask_deg": 35, "noise": False, "backend": backend}
    settings["ionosphere"] = "off" if signal == "E5a" else "broadcast"  # the reference has no NTCM
    engine = simulator_engine(signals=signal, samp_rate=samp_rate, **sky, **settings)
    channels, count = [(int(r["satellite"][1:]), signal) for r in truth_rows(engine)], 30_000
    error = error_db(render(engine, 0, count), b1_samples(engine.scenario, channels, 0, count))
    record_property("error_db", float(error))
    assert len(channels) > 1
    assert error < -66


@pytest.mark.parametrize("samp_rate", [20.46e6, 25e6])
@pytest.mark.parametrize(
    ("signal", "name"), [("L5", "G01"), ("E5a", "E01"), ("B2a", "C23"), ("B3I", "C59")]
)
def test_code_delay_and_level_are_the_truth_s(backend, signal, name, samp_rate, record_property):
    settings = {"signals": signal, "satellites": name, "noise_dbfs": -15, "backend": backend}
    capture = Capture(0.002, samp_rate=samp_rate, **settings)
    level_db = 10 * np.log10(capture.amplitude() ** 2 * samp_rate) + 15
    record_property("error_m", float(capture.code_error_m()))
    record_property("level_db", float(level_db))
    assert abs(capture.code_error_m()) < 1e-3
    assert level_db == pytest.approx(45, abs=0.1)


@pytest.mark.parametrize("signals", ["l5,e5a,b2a", "B3I"])
def test_they_are_acquired_and_verified(backend, tmp_path, signals):
    name, band = tmp_path / "sky", {"samp_rate": 12e6, "backend": backend}
    made = gnsslab.simulate(
        output=name, signals=signals, duration_s=0.25, mask_deg=50, cn0_dbhz=50, **band
    )
    truth = {row["satellite"]: row for row in read_csv(f"{name}.truth.csv")}
    search = {"center_freq": made["center_freq"], "dwell_s": 0.004, "doppler_max_hz": 3000}
    results = gnsslab.Acquirer(**search, **band).search(np.fromfile(made["path"], np.complex64))
    found = {row["satellite"]: row for row in results if row["detected"]}
    assert found.keys() == truth.keys() != set()
    for key, row in found.items():
        offset_s = float(truth[key]["pseudorange_m"]) / C % 1e-3
        assert row["signal"] == truth[key]["signal"]
        assert row["code_offset_s"] == pytest.approx(offset_s, abs=1e-8)
    assert gnsslab.verify(name)["verdict"] == "pass"


def test_a_satellite_on_two_bands_has_one_electron_content():
    engine = simulator_engine(signals="B1I,B1C,B2a,B3I", samp_rate=420e6, center_freq=1376e6)
    contents = {}
    for row in truth_rows(engine):
        content = row["ionosphere_m"] * CARRIER[row["signal"]] ** 2
        assert content == pytest.approx(contents.setdefault(row["satellite"], content), rel=1e-6)
    alone = simulator_engine(signals="B1C")
    for row in truth_rows(alone):
        assert row["ionosphere_m"] * CARRIER["B1C"] ** 2 == pytest.approx(
            contents[row["satellite"]]
        )
    assert "C59" in contents


def test_l5_comes_from_the_named_satellites():
    engine = simulator_engine(signals="L5", l5_satellites="G01,3", mask_deg=-90)
    assert [row["satellite"] for row in truth_rows(engine)] == ["G01", "G03"]
