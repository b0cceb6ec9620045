"""What a receiver reads from LNAV is what the simulator applies."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from gnuradio.gnsslab.core.timescales import parse_time
from gnuradio.gnsslab.geometry.constellation import RecordedConstellation
from gnuradio.gnsslab.geometry.ephemeris import Orbits
from gnuradio.gnsslab.signals.signal import Link
from gnuradio.gnsslab.signals.system import Broadcast
from gnuradio.gnsslab.simulator.overlays import Overlays
from gnuradio.gnsslab.systems.gps import GPS, L1CA, lnav

from support import decode
from support.navfiles import GPS_SKY, GPS_TOE, invented_gps
from support.orbits import WEEK, satellite

PRNS = (1, 7, 24, 25, 32)
KLOBUCHAR = GPS.ionospheres[0].quantised()
FIRST = (GPS_TOE + 14 + 1356 * WEEK) // 6


@pytest.fixture(scope="module")
def broadcast():
    sets = [invented_gps(prn, health=63 * (prn == 7)) for prn in PRNS]
    sky = RecordedConstellation([*sets, invented_gps(1, GPS_TOE + 7200, IODE=9, IODC=9)])
    return Broadcast(GPS, sky, {type(KLOBUCHAR): KLOBUCHAR}, (-2e-9, 0.0))


def read(broadcast, prn, first, count=3):
    return [decode.lnav(lnav.subframe(broadcast, prn, first + n)) for n in range(count)]


@pytest.mark.parametrize("prn", PRNS)
def test_lnav_carries_the_applied_ephemeris_exactly(broadcast, prn):
    one, two, three = read(broadcast, prn, FIRST)
    applied = vars(broadcast.constellation.ephemeris_at(prn, GPS_TOE)) | {
        "toe": 21600,
        "toc": 21600,
    }
    names = {"health": "Health", "ura_index": "URA"}
    for name in applied.keys() - {"prn"}:
        assert (one | two | three)[names.get(name, name)] == applied[name], name
    assert one["IODC"] % 256 == two["IODE"] == three["IODE"]
    assert (one["WN"], one["TOW"], three["TOW"]) == (2313 % 1024, 21606, 21618)


def test_the_nearest_ephemeris_is_sent_and_changes_between_frames(broadcast):
    issues = [s["IODE"] for s in read(broadcast, 1, FIRST + 595, 10) if "IODE" in s]
    assert issues == [77, 77, 9, 9]


def test_pages_give_almanacs_health_ionosphere_and_utc(broadcast):
    pages = {s["SVID"]: s for s in read(broadcast, 1, FIRST, 125) if "SVID" in s}
    assert pages.keys() == {0, *PRNS, *range(51, 64)}
    for prn in PRNS:
        page = pages[prn]
        almanac = page | {"toe": page["toa"] - 14, "i0": 0.3 * np.pi + page["di"], "system": "G"}
        true, clock_s = satellite(vars(broadcast.constellation.ephemeris_at(prn, GPS_TOE)), 21600.0)
        assert np.linalg.norm(satellite(almanac, 21600.0)[0] - true) < 2e3
        assert page["a0"] == pytest.approx(clock_s, abs=1e-6)
        assert (page["toa"], page["Health"]) == (pages[51]["toa"], 255 * (prn == 7))
    health = pages[51] | pages[63]
    assert [prn for prn in range(1, 33) if not health[f"Health_{prn}"]] == [1, 24, 25, 32]
    assert health["WNa"] == 2313 % 256
    assert [pages[56][key] for key in ("dtLS", "dtLSF", "WNLSF", "DN")] == [18, 18, 137, 7]
    assert tuple(pages[56][f"alpha{n}"] for n in range(4)) == KLOBUCHAR.coefficients[:4]
    assert tuple(pages[56][f"beta{n}"] for n in range(4)) == KLOBUCHAR.coefficients[4:]


@pytest.mark.parametrize(
    ("date", "expected"),
    [("2015-06-01", [16, 17, 1851 % 256, 3]), ("2007-01-01", [14, 14, 1355 % 256, 7])],
)
def test_the_coming_or_else_the_last_leap_second_is_sent(broadcast, date, expected):
    utc = broadcast.utc_values(int(parse_time("start", date)), 1)
    assert [utc[key] for key in ("dtLS", "dtLSF", "WNLSF", "DN")] == expected


def test_subframes_follow_gps_time_though_periods_count_bdt(broadcast):
    bits = Overlays(SimpleNamespace(broadcast=lambda link: broadcast)).symbols(
        Link(L1CA, 1), GPS_TOE * 1000, 6000
    )
    assert np.array_equal(bits, np.repeat(bits[::20], 20))
    assert decode.lnav(bits[::20])["TOW"] == 21606


def test_each_built_in_ephemeris_continues_the_last_through_the_week_s_end():
    sky = GPS_SKY
    for prn in sky.prns:
        spans = sky.spans(prn, 1000 * WEEK - 7200, 1000 * WEEK + 7200)
        assert len({span.ephemeris.IODE for span in spans}) == len(spans) == 3
        for old, new in pairwise(spans):
            assert old.end == new.begin == new.ephemeris.toe - 3600
            positions, _ = Orbits([old.ephemeris, new.ephemeris]).states(new.begin, np.zeros(1))
            assert np.linalg.norm(np.diff(positions, axis=1)) < 0.1
