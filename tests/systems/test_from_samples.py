"""Messages demodulated from noisy samples, through the moments at which receivers stumble."""

from dataclasses import replace

import numpy as np
import pytest

from support import decode, navfiles
from support.demodulation import demodulate
from support.navfiles import BEIDOU_SKY, GPS_TOE, invented_gps
from support.orbits import WEEK

# The leap second that ended 2016 came 17 s into GPS week 1930 and 3 s into BeiDou week 574.
BEIDOU_WEEK = 574 * WEEK
GPS_WEEK = BEIDOU_WEEK - 14
GPS_WEEK_2048 = (2048 - 1356) * WEEK - 14
ORBIT = ("sqrtA", "e", "M0", "Omega0", "omega", "i0", "dn", "OmegaDot", "Crs", "Cuc", "a0", "a1")


def read_lnav(begin_s, seconds, **settings):
    bits = demodulate("G05", "L1CA", begin_s, seconds, **settings)
    return [decode.lnav(subframe) for subframe in bits.reshape(-1, 300)]


def assert_carries(read, applied):
    assert {name: read[name] for name in ORBIT} == {name: getattr(applied, name) for name in ORBIT}


@pytest.fixture
def beidou_change(tmp_path):
    """A satellite's sets either side of the new week."""

    def write(prn):
        sky = BEIDOU_SKY
        sets = [sky.ephemeris_at(prn, BEIDOU_WEEK + s) for s in (-3600, 0)]
        sets = [replace(one, Crs=n + 1.0, a0=-6e-4).quantised() for n, one in enumerate(sets)]
        return sets, navfiles.write(tmp_path, sets)

    return write


@pytest.mark.parametrize("prn", [23, 59])
def test_b1i_through_a_new_ephemeris_a_new_week_and_a_leap_second(beidou_change, prn):
    sets, nav = beidou_change(prn)
    bits = demodulate(f"C{prn}", "B1I", BEIDOU_WEEK - 30, 60, nav=nav).reshape(-1, 300)
    subframes = [decode.information_bits(subframe) for subframe in bits]
    heads = [decode.read("DX_SPARE", subframe) for subframe in subframes]
    seconds = np.arange(-30, 30, 6) if prn < 59 else np.repeat(np.arange(-30, 30, 3), 5)
    assert [head["SOW"] for head in heads] == list(seconds % WEEK)
    assert [head["FraID"] for head in heads] == [1, 2, 3, 4, 5] * (len(heads) // 5)

    names = [f"D1_SF{n}" for n in (1, 2, 3)] if prn < 59 else [f"D2_P{n}" for n in range(1, 11)]
    for cycle, applied, week in zip(
        np.split(np.array(subframes), 2), sets, (573, 574), strict=True
    ):
        raw = {}
        for name, subframe in zip(names, cycle[:3] if prn < 59 else cycle[::5], strict=True):
            decode.fields(name, subframe, raw)
        read = decode.scaled(names, raw)
        assert_carries(read, applied)
        assert (read["WN"], read["toe"]) == (week, applied.toe % WEEK)


def test_b1c_through_a_new_ephemeris_a_new_week_and_a_leap_second(beidou_change):
    sets, nav = beidou_change(23)
    symbols = demodulate("C23", "B1C", BEIDOU_WEEK - 36, 90, nav=nav).reshape(-1, 1800)
    _, seconds, orbits, pages = zip(*(decode.bcnav1(frame) for frame in symbols), strict=True)
    assert seconds == (198, 199, 0, 1, 2)
    assert [(one["WN"], one["HOW"]) for one in orbits] == [(573, 167)] * 2 + [(574, 0)] * 3
    for read, applied in zip(orbits[1:3], sets, strict=True):
        assert read["toe"] == applied.toe % WEEK
        assert read["M0"] == pytest.approx(applied.M0, abs=1e-9)
    leaps = [[page[key] for key in ("dtLS", "dtLSF", "WNLSF", "DN")] for page in pages[::2]]
    assert leaps == [[3, 4, 61, 6], [3, 4, 61, 6], [4, 4, 61, 6]]


@pytest.mark.parametrize(("week_s", "weeks"), [(GPS_WEEK, [905, 906]), (GPS_WEEK_2048, [1023, 0])])
def test_lnav_through_a_new_week(week_s, weeks):
    subframes = read_lnav(week_s - 30, 54)
    assert [one["TOW"] for one in subframes] == list(np.arange(-24, 25, 6) % WEEK)
    assert [one["SFID"] for one in subframes] == [1, 2, 3, 4, 5, 1, 2, 3, 4]
    assert [one["WN"] for one in subframes[::5]] == weeks
    assert (subframes[4]["SVID"], subframes[8]["SVID"]) == (10, 57)  # the pages begin again
    assert subframes[1]["toe"] == subframes[6]["toe"] == 0


def test_lnav_through_a_new_ephemeris(tmp_path):
    sets = [invented_gps(5), invented_gps(5, GPS_TOE + 7200, IODE=78, IODC=78)]
    subframes = read_lnav(GPS_TOE + 3570, 48, nav=navfiles.write(tmp_path, sets, version=2))
    for (one, two, three), applied in zip((subframes[:3], subframes[5:]), sets, strict=True):
        assert_carries(one | two | three, applied)
        assert one["IODC"] % 256 == two["IODE"] == three["IODE"] == applied.IODE


@pytest.mark.parametrize("after", [0, 1])
def test_the_leap_second_is_announced_and_then_counted(after):
    def leap(page):
        return [page[key] for key in ("dtLS", "dtLSF", "WNLSF", "DN")]

    def beidou(satellite, begin_s, seconds):
        bits = demodulate(satellite, "B1I", begin_s, seconds)[-300:]
        return leap(decode.read("DX_UTC", decode.information_bits(bits)))

    # The last and the first time that each message sends its page.
    assert leap(read_lnav(GPS_WEEK + (-522, 528)[after], 6)[0]) == [17 + after, 18, 137, 7]
    assert beidou("C23", BEIDOU_WEEK + (-426, 294)[after], 6) == [3 + after, 4, 61, 6]
    assert beidou("C59", BEIDOU_WEEK + (-57, 303)[after], 3) == [3 + after, 4, 61, 6]
