"""Orbits and ranges against other people's software and a real receiver."""

import json
from collections import defaultdict
from dataclasses import fields

import numpy as np
from gnuradio.gnsslab.geometry.ephemeris import Ephemeris, Orbits
from gnuradio.gnsslab.systems.beidou.ephemeris import BeidouEphemeris
from gnuradio.gnsslab.systems.gps import GpsEphemeris

from support.commands import read_csv, succeed
from support.orbits import satellite


def test_orbits_and_clocks_match_independent_software(outside):
    checks = json.loads(outside("signals/vectors/orbit_checks.json").read_text())
    checks = [one for one in checks if one["message"] != "B-CNAV1"]
    assert {one["message"] for one in checks} == {"D1", "D2", "LNAV"}
    for one in checks:
        elements = {
            f.name: one["elements"][f.name] for f in fields(Ephemeris) if f.name in one["elements"]
        }
        system = one["system"]
        elements |= {key: elements[key] - 14 * (system == "G") for key in ("toe", "toc")}
        ephemeris = (GpsEphemeris if system == "G" else BeidouEphemeris)(prn=one["prn"], **elements)
        elements["system"] = system
        for state in one["states"]:
            bdt_s = np.array([state["t"] - 14 * (system == "G")])
            ours = Orbits([ephemeris]).states(0, bdt_s)
            for position, clock in (ours, satellite(elements, bdt_s, one["message"] == "D2")):
                assert np.abs(position.ravel() - state["ecef_m"]).max() < 1e-3
                assert np.abs(clock - state["dt_s"]).max() < 1e-12


def test_truth_matches_the_pseudoranges_of_a_real_station(outside, tmp_path, record_property):
    measured = defaultdict(dict)
    for row in read_csv(outside("data/station/esbc_b1i.csv")):
        measured[row["time_gpst"]][row["satellite"]] = float(row["b1i_pseudorange_m"])
    assert len(measured) == 8
    for time, ranges in measured.items():
        succeed(
            *("simulate", "-o", tmp_path / "esbc", "--duration", 0.001, "--signals", "B1I"),
            *("--nav", outside("data/nav/ESBC00DNK_R_20201770000_01D_MN.rnx.gz")),
            *("--start", f"{time} GPST", "--position", "55.493562765,8.456821389,59.476"),
            *("--ionosphere", "off", "--backend", "cpu"),
        )
        truth = {
            r["satellite"]: float(r["pseudorange_m"]) for r in read_csv(tmp_path / "esbc.truth.csv")
        }
        # The mean is the receiver's clock offset.
        rms_m = np.std([ranges[name] - truth[name] for name in ranges])
        record_property("rms_m", float(rms_m))
        assert rms_m < 1.5
