"""The GPS L1 C/A message LNAV."""

import math

from ...core.arrays import Bits
from ...core.timescales import GPST, WEEK_S
from ...signals.layouts import Values
from ...signals.system import Broadcast
from .coding import encode_lnav
from .ephemeris import PRNS, GpsEphemeris, layout
from .ionosphere import GpsKlobuchar

SUBFRAME_S = 6

_HEAD: Values = {"Pre": 0b10001011, "TLM": 0, "ISF": 0, "Alert": 0, "AS": 1, "DataID": 1}
# P code on L2, a fit interval of four hours, and no correction table.
_FLAGS: Values = {"L2code": 1, "L2P": 0, "Fit": 0, "AODO": 27_900}
# What each page is about: up to 32 it is that PRN's almanac.
_PAGE_IDS = {
    4: (57, 25, 26, 27, 28, 57, 29, 30, 31, 32, 57, 62, 52, 53, 54, 57, 55, 56,
        58, 59, 57, 60, 61, 62, 63),
    5: (*range(1, 25), 51),
}  # fmt: skip
_FIRST_HEALTH, _IONOSPHERE_AND_UTC, _LAST_HEALTH = 51, 56, 63
_ABSENT = 0b111111
_ANTI_SPOOF_ON_BLOCK_II = 0b1001
_FILLER = int("10" * 91, 2) << 2  # up to the last word's two parity-solving bits


def subframe(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the 300 bits that leave the satellite 6 * index seconds after GPS week 0 began."""
    week, second = divmod(index * SUBFRAME_S, WEEK_S)
    time_s = index * SUBFRAME_S - GPST.offset_s
    frame, into_frame_s = divmod(second, GpsEphemeris.cycle_s)
    number = into_frame_s // SUBFRAME_S + 1
    if number <= 3:
        ephemeris = broadcast.constellation.ephemeris_at(prn, time_s - into_frame_s)
        name, values = f"LN_SF{number}", ephemeris.values() | _FLAGS | {"WN": week % 1024}
    else:
        page_id = _PAGE_IDS[number][frame % 25]
        name, values = _page(broadcast, page_id, time_s)
        values = {"SVID": page_id} | values
    head = _HEAD | {"TOW": (second + SUBFRAME_S) % WEEK_S, "SFID": number}
    parts = (head, values) if name == "LN_ALM" else (values | head, None)
    information = broadcast.pack(layout(name), time_s, *parts)
    return encode_lnav(information | _FILLER * (name == "LN_OTHER"))


def _page(broadcast: Broadcast, page_id: int, time_s: int) -> tuple[str, Values]:
    present = broadcast.constellation.prns

    def health(prn: int) -> int:
        return (
            broadcast.constellation.ephemeris_at(prn, time_s).health if prn in present else _ABSENT
        )

    epoch = broadcast.almanac_epoch(time_s)
    week, toa = GPST.week_and_second(epoch)
    if page_id in PRNS:
        if page_id not in present:
            return "LN_OTHER", {"SVID": 0}
        orbit = broadcast.constellation.ephemeris_at(page_id, epoch).moved_to(epoch)
        # The top bit of six sums up the top three of eight.
        bits = health(page_id) | 0b11000000 * (health(page_id) >> 5)
        almanac = {"toa": toa, "di": orbit.i0 - 0.3 * math.pi, "Health": bits}
        return "LN_ALM", orbit.values() | almanac
    if page_id == _IONOSPHERE_AND_UTC:
        utc = broadcast.utc_values(time_s, 1) | {"tot": toa, "WNot": week % 256}
        return "LN_P18", broadcast.ionospheres[GpsKlobuchar].values() | utc
    if page_id not in (_FIRST_HEALTH, _LAST_HEALTH):
        return "LN_OTHER", {}
    values: Values = {"toa": toa, "WNa": week % 256}
    for prn in PRNS:
        values[f"Health_{prn}"] = health(prn)
        values[f"Config_{prn}"] = _ANTI_SPOOF_ON_BLOCK_II * (prn in present)
    return "LN_HEA1" if page_id == _FIRST_HEALTH else "LN_HEA2", values
