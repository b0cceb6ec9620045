"""The E5a message F/NAV, derived from the satellite's I/NAV ephemeris."""

from ...core.arrays import Bits
from ...core.timescales import WEEK_S
from ...signals.layouts import Values
from ...signals.system import Broadcast
from .almanac import almanacs, gps_time_offset, utc
from .coding import encode_fnav_page
from .ephemeris import GST, GalileoEphemeris, layout
from .ionosphere import Ntcm

PAGE_S = 10
CYCLE_S = 50
_PAGES = (1, 2, 3, 4, 5, 1, 2, 3, 4, 6)
_SQUARED_CARRIER_RATIO = (154 / 115) ** 2  # of E1 to E5a


def group_delay_s(ephemeris: GalileoEphemeris) -> float:
    """Return the delay against I/NAV's clock, which is the one applied."""
    return ephemeris.BGDb + (_SQUARED_CARRIER_RATIO - 1) * ephemeris.BGDa


def page(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the 500 symbols from second 10 * index of GST."""
    week, second = divmod(index * PAGE_S, WEEK_S)
    time_s, number = index * PAGE_S - GST.offset_s, _PAGES[index % len(_PAGES)]
    values: Values = {"Type": number, "WN": week % 4096, "TOW": second, "Regions": 0}
    almanac = None
    if number >= 5:
        turn, into_turn_s = divmod(second, PAGE_S * len(_PAGES))
        # Each satellite starts elsewhere, so a receiver collects them sooner.
        almanac = almanacs(broadcast, time_s - into_turn_s, turn + prn)
    else:
        values |= broadcast.constellation.ephemeris_at(prn, time_s - second % CYCLE_S).values()
        values["a0"] += values["BGDa"] - values["BGDb"]  # its clock is that of E1 with E5a
        values |= broadcast.ionospheres[Ntcm].values() | utc(broadcast, time_s)
        values |= gps_time_offset(time_s)
    return encode_fnav_page(broadcast.pack(layout(f"FN_P{number}"), time_s, values, almanac))
