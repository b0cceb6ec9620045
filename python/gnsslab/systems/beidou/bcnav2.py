"""The B2a message B-CNAV2. It carries the same numbers as B-CNAV1."""

from ...core.arrays import Bits
from ...core.timescales import WEEK_S
from ...signals.system import Broadcast
from .bcnav1 import QUALITY, page_values
from .coding import encode_bcnav2_frame
from .ephemeris import bcnav1_values, layout

FRAME_S = 3
CYCLE_S = 12
_TYPES = (10, 11, 30, 34, 10, 11, 30, 40)
_ALMANAC = 40
_FLAGS = QUALITY | dict.fromkeys(("DIF_B1C", "SIF_B1C", "AIF_B1C", "ISCB2ad"), 0)
_B2A_BAD = 0b00100000  # in an almanac's health


def frame(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the 600 symbols that leave the satellite from BDT 3 * index."""
    time_s, (turn, place) = index * FRAME_S, divmod(index, len(_TYPES))
    week, second = divmod(time_s, WEEK_S)
    ephemeris = broadcast.constellation.ephemeris_at(prn, time_s - second % CYCLE_S)
    orbit, kind = bcnav1_values(ephemeris), _TYPES[place]
    own = _FLAGS | {"PRN": prn, "MesType": kind, "SOW": second, "WN": week % 8192}
    own |= {"HS": ephemeris.health, "top": orbit["toe"]}
    almanac = None
    if kind == _ALMANAC:
        almanac = page_values(broadcast, 4, turn + prn, time_s)
        almanac["Health"] += _B2A_BAD * bool(almanac["Health"])
    else:
        own |= orbit | page_values(broadcast, 1, turn, time_s)
    return encode_bcnav2_frame(broadcast.pack(layout(f"B2_M{kind}"), time_s, own, almanac))
