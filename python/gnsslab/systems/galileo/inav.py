"""The E1-B message I/NAV."""

import numpy as np

from ...core.arrays import Bits
from ...core.timescales import WEEK_S
from ...signals.layouts import Values
from ...signals.system import Broadcast
from .almanac import almanacs, gps_time_offset, utc
from .coding import encode_inav_page
from .ephemeris import GST, GalileoEphemeris, layout
from .ionosphere import Ntcm

FRAME_S = 2

# The word of each page in a minute. Word 0 stands in for 16 to 20, as on some real satellites.
_WORDS = [word for n in (7, 9) for word in (2, 4, 6, n, n + 1, 0, 0, 0, 0, 0, 1, 3, 5, 0, 0)]
_ALMANAC_WORDS = range(7, 11)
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
        almanac = almanacs(broadcast, time_s - second % 60, second // 60)
        values |= gps_time_offset(time_s)
    elif word == 6:
        values |= utc(broadcast, time_s)
    elif word:
        cycle_began = time_s - second % GalileoEphemeris.cycle_s
        values |= broadcast.constellation.ephemeris_at(prn, cycle_began).values()
        values |= broadcast.ionospheres[Ntcm].values() | {"Regions": 0}
    information = broadcast.pack(layout(f"IN_W{word}"), time_s, values, almanac)
    return encode_inav_page(information | _FILLER * (word == 0))
