"""The E1-B message I/NAV."""

import math

import numpy as np

from ...core.arrays import Bits
from ...core.timescales import HOUR_S, WEEK_S
from ...signals.layouts import Values
from ...signals.system import Broadcast
from .coding import encode_page
from .ephemeris import AXIS_M, GST, GalileoEphemeris, layout
from .ionosphere import Ntcm

FRAME_S = 2

# The word of each page in a minute. Word 0 stands in for 16 to 20, as on some real satellites.
_WORDS = [word for n in (7, 9) for word in (2, 4, 6, n, n + 1, 0, 0, 0, 0, 0, 1, 3, 5, 0, 0)]
_ALMANAC_WORDS = range(7, 11)
_ALMANAC_FIELDS = ("SVID", "e", "omega", "Omega0", "OmegaDot", "M0", "a0", "a1", "E5bHS", "E1BHS")
_FILLER = int("01" * 44, 2) << 32  # word 0's spare bits, before its week and time


def frame(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the 500 symbols from second 2 * index of GST. Pages begin on odd seconds."""
    before, after = (_page(broadcast, prn, FRAME_S * index + step) for step in (-1, 1))
    return np.concatenate([before[250:], after[:250]])


def _page(broadcast: Broadcast, prn: int, gst_s: int) -> Bits:
    week, second = divmod(gst_s, WEEK_S)
    time_s, word = gst_s - GST.offset_s, _WORDS[second % 60 // 2]
    values: Values = {"Type": word, "Time": 2, "WN": week % 4096, "TOW": second}
    almanac = None
    if word in _ALMANAC_WORDS:
        almanac = _almanacs(broadcast, time_s - second % 60)
        # GST and GPS time coincide here.
        values |= {"A0G": 0, "A1G": 0, "t0G": second // HOUR_S * HOUR_S, "WN0G": week % 64}
    elif word == 6:
        values |= broadcast.utc_values(time_s, 1)
        values |= {"tot": second // HOUR_S * HOUR_S, "WNot": week % 256}
    elif word:
        cycle_began = time_s - second % GalileoEphemeris.cycle_s
        values |= broadcast.constellation.ephemeris_at(prn, cycle_began).values()
        values |= broadcast.ionospheres[Ntcm].values() | {"Regions": 0}
    information = broadcast.pack(layout(f"IN_W{word}"), time_s, values, almanac)
    return encode_page(information | _FILLER * (word == 0))


def _almanacs(broadcast: Broadcast, minute_s: int) -> Values:
    """Return the three that are sent in the minute that begins then."""
    second = GST.week_and_second(minute_s)[1]
    epoch = minute_s - second % HOUR_S
    week, toa = GST.week_and_second(epoch)
    values: Values = {"IODa": toa // HOUR_S % 16, "WNa": week % 4, "toa": toa}
    for slot in (1, 2, 3):
        prn = (second // 60 * 3 + 17 + slot) % 36 + 1
        one: Values = dict.fromkeys((*_ALMANAC_FIELDS, "dsqrtA", "di"), 0)
        if prn in broadcast.constellation.prns:
            orbit = broadcast.constellation.ephemeris_at(prn, minute_s).moved_to(epoch)
            one = {name: value for name, value in orbit.values().items() if name in one}
            one |= {"dsqrtA": orbit.sqrtA - math.sqrt(AXIS_M), "di": orbit.i0 - math.radians(56)}
        values |= {f"{name}_{slot}": value for name, value in one.items()}
    return values
