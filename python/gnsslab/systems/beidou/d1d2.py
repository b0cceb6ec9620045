"""The B1I messages: D1 from MEO and IGSO satellites, D2 from GEO."""

import numpy as np

from ...core.arrays import Bits
from ...core.timescales import WEEK_S
from ...signals.layouts import Values
from ...signals.system import Broadcast
from .coding import encode_subframe
from .ephemeris import BeidouEphemeris, almanac, is_geo, layout
from .ionosphere import BeidouKlobuchar

D1_SUBFRAME_S = 6
D2_FRAME_S = 3

_PREAMBLE = 0b11100010010
_HEALTHY, _B1I_AND_MESSAGE_BAD, _OUT_OF_SERVICE = 0, 0b010000010, 0b111111110
_EXTENDED_ALMANAC_IN_USE = 3

# Both messages send the same 48 pages. They are counted here in D1's order: subframe 4, then 5.
_D2_PAGES = dict(
    zip([*range(37, 61), *range(95, 101), 35, 36, *range(101, 117)], range(1, 49), strict=True)
)


def symbols(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the six seconds of D1 or D2 that leave the satellite from BDT 6 * index."""
    if is_geo(prn):
        return np.concatenate([d2_frame(broadcast, prn, 2 * index + n) for n in (0, 1)])
    return d1_subframe(broadcast, prn, index)


def d1_subframe(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the 300 bits that leave the satellite from BDT 6 * index."""
    time_s = index * D1_SUBFRAME_S
    frame, number = index // 5, index % 5 + 1
    if number <= 3:
        return _encode(
            broadcast, f"D1_SF{number}", number, time_s, _basic_data(broadcast, prn, time_s)
        )
    cycle, page = divmod(frame, 24)
    name, values = _page(broadcast, 24 * (number - 4) + page + 1, cycle, time_s)
    return _encode(broadcast, name, number, time_s, values | {"Pnum": page + 1})


def d2_frame(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the 1500 bits that leave the satellite from BDT 3 * index."""
    time_s = index * D2_FRAME_S
    basic_page = index % 10 + 1
    basic = _basic_data(broadcast, prn, time_s) | {"Pnum1": basic_page}
    cycle, page = divmod(index, 120)
    name = "DX_SPARE"
    values: Values = {}
    if page + 1 in _D2_PAGES:
        name, values = _page(broadcast, _D2_PAGES[page + 1], cycle, time_s)
    return np.concatenate(
        [
            _encode(broadcast, f"D2_P{basic_page}", 1, time_s, basic),
            # Integrity and differential corrections are not simulated: a header, then zeros.
            *(_encode(broadcast, "DX_SPARE", number, time_s, {"Pnum": 0}) for number in (2, 3, 4)),
            _encode(broadcast, name, 5, time_s, values | {"Pnum": page + 1}),
        ]
    )


def _encode(broadcast: Broadcast, name: str, number: int, time_s: int, values: Values) -> Bits:
    head = {"Pre": _PREAMBLE, "FraID": number, "SOW": time_s % WEEK_S}
    parts = (head, values) if name == "DX_ALM" else (values | head, None)
    return encode_subframe(broadcast.pack(layout(name), time_s, *parts))


def _basic_data(broadcast: Broadcast, prn: int, time_s: int) -> Values:
    ephemeris = broadcast.constellation.ephemeris_at(prn, time_s - time_s % BeidouEphemeris.cycle_s)
    week = {"WN": time_s // WEEK_S % 8192}
    return ephemeris.values() | broadcast.ionospheres[BeidouKlobuchar].values() | week


def _page(broadcast: Broadcast, page: int, cycle: int, time_s: int) -> tuple[str, Values]:
    def almanac_page(prn: int, marker: int) -> tuple[str, Values]:
        absent = dict.fromkeys(layout("DX_ALM").fields, 0.0)
        return "DX_ALM", (almanac(broadcast, prn, time_s) or absent) | {"Am": marker}

    def health(first_prn: int, count: int) -> Values:
        return {f"Hea_{n + 1}": _health(broadcast, first_prn + n, time_s) for n in range(count)}

    # PRN 31 to 63 take turns, 13 to a cycle.
    turn = cycle % 3 + 1
    first_in_turn = 18 + 13 * turn
    if page <= 30:
        return almanac_page(page, _EXTENDED_ALMANAC_IN_USE)
    if page == 31:
        return "DX_HEA1", health(1, 19)
    if page == 32:
        week, toa = divmod(broadcast.almanac_epoch(time_s), WEEK_S)
        return "DX_HEA2", health(20, 11) | {"WNa": week % 256, "toa": toa}
    if page == 33:
        return "DX_GNSS", dict.fromkeys(layout("DX_GNSS").fields, 0.0)
    if page == 34:
        return "DX_UTC", broadcast.utc_values(time_s, 0)
    if page <= 47:
        return almanac_page(first_in_turn + page - 35, turn)
    return "DX_HEA3", health(first_in_turn, 13) | {"Am": turn}


def _health(broadcast: Broadcast, prn: int, time_s: int) -> int:
    if prn not in broadcast.constellation.prns:
        return _OUT_OF_SERVICE
    is_bad = broadcast.constellation.ephemeris_at(prn, time_s).health
    return _B1I_AND_MESSAGE_BAD if is_bad else _HEALTHY
