"""The GPS L1 C/A message LNAV."""

from ..core.arrays import Bits
from ..core.timescales import SYSTEM_OFFSET_S, WEEK_S
from ..geometry.constellation import CHANGE_GRID_S
from ..signals.catalogue import L1CA
from .coding import encode_lnav
from .content import Broadcast, Values, almanac_epoch, ephemeris_values, klobuchar_values
from .layouts import layout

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
_FILLER = int("10" * 91, 2)


def subframe(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the 300 bits that leave the satellite 6 * index seconds after GPS week 0 began."""
    week, second = divmod(index * SUBFRAME_S, WEEK_S)
    time_s = index * SUBFRAME_S - SYSTEM_OFFSET_S["G"]
    frame, into_frame_s = divmod(second, CHANGE_GRID_S)
    number = into_frame_s // SUBFRAME_S + 1
    if number <= 3:
        ephemeris = broadcast.constellation.set_at(prn, time_s - into_frame_s)
        name, values = f"LN_SF{number}", ephemeris_values(ephemeris) | _FLAGS | {"WN": week % 1024}
    else:
        page_id = _PAGE_IDS[number][frame % 25]
        name, values = _page(broadcast, page_id, time_s)
        values = {"SVID": page_id} | values
    values |= _HEAD | {"TOW": (second + SUBFRAME_S) % WEEK_S, "SFID": number}
    # Ephemerides were checked when they were quantised; only the coarse almanac can saturate.
    raw = layout(name).to_raw(values, saturate=True)
    if name == "LN_OTHER":
        raw["rev_2"] = _FILLER
    return encode_lnav(layout(name).pack(raw))


def _page(broadcast: Broadcast, page_id: int, time_s: int) -> tuple[str, Values]:
    present = broadcast.constellation.prns

    def health(prn: int) -> int:
        return broadcast.constellation.set_at(prn, time_s).SatH1 if prn in present else _ABSENT

    if page_id in L1CA.prns:
        if almanac := broadcast.almanac(page_id, time_s):
            # The top bit of six sums up the top three of eight.
            bits = health(page_id)
            return "LN_ALM", almanac | {"Health": bits | 0b11000000 * (bits >> 5)}
        return "LN_OTHER", {"SVID": 0}

    week, toa = divmod(almanac_epoch(time_s, "G") + SYSTEM_OFFSET_S["G"], WEEK_S)
    if page_id == _IONOSPHERE_AND_UTC:
        utc = broadcast.utc_values(time_s) | {"tot": toa, "WNot": week % 256}
        return "LN_P18", klobuchar_values(broadcast.klobuchar) | utc
    if page_id not in (_FIRST_HEALTH, _LAST_HEALTH):
        return "LN_OTHER", {}
    values: Values = {"toa": toa, "WNa": week % 256}
    for prn in L1CA.prns:
        values[f"Health_{prn}"] = health(prn)
        values[f"Config_{prn}"] = _ANTI_SPOOF_ON_BLOCK_II * (prn in present)
    return "LN_HEA1" if page_id == _FIRST_HEALTH else "LN_HEA2", values
