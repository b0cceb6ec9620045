"""What a receiver reads from the messages is what the simulator applies."""

import numpy as np
import pytest
from gnuradio.gnsslab.core.timescales import parse_time
from gnuradio.gnsslab.geometry.constellation import RecordedConstellation
from gnuradio.gnsslab.signals.system import Broadcast
from gnuradio.gnsslab.systems.beidou import BEIDOU, bcnav1, d1d2

from support import decode
from support.navfiles import BEIDOU_SKY, TOE, invented_beidou
from support.orbits import WEEK, satellite

PRNS = (19, 30, 38, 46, 59)
KLOBUCHAR, BDGIM = (model.quantised() for model in BEIDOU.ionospheres)


def broadcast_of(constellation):
    models = {type(model): model for model in (KLOBUCHAR, BDGIM)}
    return Broadcast(BEIDOU, constellation, models, (-2e-9, 0.0))


@pytest.fixture(scope="module")
def broadcast():
    sets = [invented_beidou(prn, health=int(prn == 30)) for prn in PRNS]
    return broadcast_of(RecordedConstellation([*sets, invented_beidou(19, TOE + 3600)]))


@pytest.mark.parametrize("prn", PRNS)
def test_d1_and_d2_carry_the_applied_ephemeris_exactly(broadcast, prn):
    read = decode.d1_or_d2(broadcast, prn, TOE + 600)
    applied = vars(broadcast.constellation.ephemeris_at(prn, TOE)) | {"toe": 21600, "toc": 21600}
    names = {"health": "SatH1", "ura_index": "URAI"}
    for name in applied.keys() - {"prn", "TGDB1Cp"}:
        assert read[names.get(name, name)] == applied[name], name
    assert read["WN"] == 957
    assert tuple(read[f"alpha{n}"] for n in range(4)) == KLOBUCHAR.coefficients[:4]
    assert tuple(read[f"beta{n}"] for n in range(4)) == KLOBUCHAR.coefficients[4:]


def test_the_ephemeris_changes_between_frames_at_its_toe(broadcast):
    assert [decode.d1_or_d2(broadcast, 19, TOE + s)["toe"] for s in (3570, 3600)] == [21600, 25200]
    old, new = (decode.bcnav1(bcnav1.frame(broadcast, 19, TOE // 18 + n))[2] for n in (199, 200))
    assert (old["toe"], new["toe"]) == (21600, 25200)
    assert old["IODE"] != new["IODE"] == new["IODC"]


def test_time_fields_roll_over_with_the_week():
    broadcast = broadcast_of(BEIDOU_SKY)
    before, after = (decode.d1_or_d2(broadcast, 19, 1000 * WEEK + s) for s in (-30, 0))
    assert (before["WN"], before["SOW"], after["WN"], after["SOW"]) == (999, 604782, 1000, 12)
    frames = [decode.bcnav1(bcnav1.frame(broadcast, 19, 1000 * WEEK // 18 + n)) for n in (-1, 0)]
    assert [(f[2]["WN"], f[2]["HOW"], f[1]) for f in frames] == [(999, 167, 199), (1000, 0, 0)]


@pytest.mark.parametrize("toe", [TOE, TOE + 128, 958 * WEEK - 8])
def test_bcnav1_gives_the_d1_orbit_and_clock(toe):
    applied = invented_beidou(38, toe)
    broadcast = broadcast_of(RecordedConstellation([applied]))
    prn, _, read, _ = decode.bcnav1(bcnav1.frame(broadcast, 38, toe // 18 + 2))
    times = toe % WEEK + np.linspace(0, 3600, 7)
    (ours, our_clock), (theirs, their_clock) = (satellite(p, times) for p in (vars(applied), read))
    assert prn == 38
    assert np.abs(ours - theirs).max() < 0.05
    assert np.abs(our_clock - their_clock).max() < 4e-11
    assert read["TGDB1Cp"] == applied.TGDB1Cp


def almanac_error_m(broadcast, prn, almanac):
    time_s = 21600.0
    base = 0 if prn >= 59 else 0.3 * np.pi
    elements = almanac | {"toe": almanac["toa"], "i0": base + almanac["di"]}
    applied = broadcast.constellation.ephemeris_at(prn, TOE)
    true_position, _ = satellite(vars(applied), time_s, prn >= 59)
    return np.linalg.norm(satellite(elements, time_s)[0] - true_position)


def pages(broadcast, message):
    """Yield (D1 subframe, D1 page, bits) through three whole cycles."""
    if message == "D1":
        for index in range(TOE // 6, TOE // 6 + 360):
            bits = decode.information_bits(d1d2.d1_subframe(broadcast, 19, index))
            if index % 5 >= 3:
                yield decode.to_int(bits[15:18]), decode.to_int(bits[39:46]), bits
        return
    for index in range(TOE // 3, TOE // 3 + 360):
        bits = decode.information_bits(d1d2.d2_frame(broadcast, 59, index)[1200:])
        page = decode.to_int(bits[39:46])
        for pages, subframe, shift in (
            (range(37, 61), 4, 36),
            (range(95, 101), 5, 94),
            (range(35, 37), 5, 28),
            (range(101, 117), 5, 92),
        ):
            if page in pages:
                yield subframe, page - shift, bits


@pytest.mark.parametrize("message", ["D1", "D2"])
def test_paged_subframes_give_almanacs_health_and_utc(broadcast, message):
    almanacs, health, utc = {}, {}, None
    for subframe, page, bits in pages(broadcast, message):
        read = decode.read("DX_ALM", bits)
        if subframe == 4 or page <= 6:
            almanacs[page + 24 * (subframe - 4)] = read
        elif 11 <= page <= 23:
            almanacs[{1: 31, 2: 44, 3: 57}[read["Am"]] + page - 11] = read
        elif page == 10:
            utc = decode.read("DX_UTC", bits)
        elif page != 9:
            read = decode.read({7: "DX_HEA1", 8: "DX_HEA2", 24: "DX_HEA3"}[page], bits)
            first = {7: 1, 8: 20}.get(page) or {1: 31, 2: 44, 3: 57}[read["Am"]]
            health |= {first + int(k[4:]) - 1: v for k, v in read.items() if k.startswith("Hea")}

    assert sorted(prn for prn, read in almanacs.items() if read["sqrtA"]) == list(PRNS)
    assert max(almanac_error_m(broadcast, prn, almanacs[prn]) for prn in PRNS) < 5e3
    assert sorted(prn for prn, bits in health.items() if bits == 0) == [19, 38, 46, 59]
    assert [utc[key] for key in ("dtLS", "dtLSF", "WNLSF", "DN")] == [4, 4, 61, 6]
    assert utc["A0UTC"] == pytest.approx(-2e-9, abs=5e-10)


def test_bcnav1_pages_give_ionosphere_utc_and_almanacs(broadcast):
    read = [decode.bcnav1(bcnav1.frame(broadcast, 30, TOE // 18 + n))[3] for n in range(20)]
    assert all(page["HS"] == 1 for page in read)
    first = next(page for page in read if page["PageID"] == 1)
    assert tuple(first[f"ion{n}"] for n in range(1, 10)) == BEIDOU.ionospheres[1].coefficients
    assert first["dtLS"] == 4
    medium = {int(page["PRNa"]): page for page in read if page["PageID"] == 4}
    assert sorted(medium) == list(PRNS)
    assert max(almanac_error_m(broadcast, prn, medium[prn]) for prn in PRNS) < 30e3
    assert [prn for prn in PRNS if medium[prn]["Health"]] == [30]
    for page in (page for page in read if page["PageID"] == 2):
        for n in "1234":
            full = medium[page[f"PRNa_{n}"]]
            assert (
                abs(np.exp(1j * page[f"Phi0_{n}"]) - np.exp(1j * (full["M0"] + full["omega"])))
                < 0.03
            )


def test_a_coming_leap_second_is_announced(broadcast):
    utc = broadcast.utc_values(int(parse_time("start", "2016-12-01")), 0)
    assert [utc[key] for key in ("dtLS", "dtLSF", "WNLSF", "DN")] == [3, 4, 61, 6]
