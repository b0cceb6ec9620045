"""The L5 message CNAV, derived from the satellite's LNAV ephemeris."""

import math

from ...core.arrays import Bits
from ...core.timescales import GPST, WEEK_S
from ...signals.coding import CRC_24Q, append_parity, encode_convolutional
from ...signals.layouts import Values, to_bits
from ...signals.system import Broadcast
from .ephemeris import AXIS_M, GpsEphemeris, layout
from .ionosphere import GpsKlobuchar

MESSAGE_S = 6
_TYPES = (10, 11, 30, 33)
CYCLE_S = MESSAGE_S * len(_TYPES)

_SQUARED_CARRIER_RATIO = (154 / 115) ** 2  # of L1 to L5
_NOMINAL_OMEGA_DOT = -2.6e-9 * math.pi
_ALL_SIGNALS_BAD = 0b111
_CONSTANTS: Values = {
    "Pre": 0b10001011,
    **dict.fromkeys(("Alert", "ISF", "L2Cphase", "ADot", "dnDot", "ISCL1CA", "ISCL2C", "A2UTC"), 0),
    # Accuracy indices as a working satellite sends them.
    "URAED": -1,
    "URANED0": -6,
    "URANED1": 2,
    "URANED2": 7,
}


def _inter_signal_correction_s(ephemeris: GpsEphemeris) -> float:
    """LNAV has none. With this one the group delay cancels between L1 and L5, as with L2."""
    wanted = {"ISCL5I": (1 - _SQUARED_CARRIER_RATIO) * ephemeris.TGD}
    return layout("CN_M30").rounded(wanted)["ISCL5I"]


def group_delay_s(ephemeris: GpsEphemeris) -> float:
    return ephemeris.TGD - _inter_signal_correction_s(ephemeris)


def message(broadcast: Broadcast, prn: int, index: int) -> Bits:
    """Return the 600 symbols that leave the satellite 6 * index seconds after GPS week 0 began."""
    before, this = (_with_crc(broadcast, prn, n) for n in (index - 1, index))
    return encode_message(before, this)


def encode_message(before: int, this: int) -> Bits:
    """Return a message's symbols. The encoder runs on from the last six bits of the one before."""
    return encode_convolutional(to_bits((before & 63) << 300 | this, 306))[6:].ravel()


def _with_crc(broadcast: Broadcast, prn: int, index: int) -> int:
    week, second = divmod(index * MESSAGE_S, WEEK_S)
    time_s, kind = index * MESSAGE_S - GPST.offset_s, _TYPES[index % len(_TYPES)]
    ephemeris = broadcast.constellation.ephemeris_at(prn, time_s - second % CYCLE_S)
    assert isinstance(ephemeris, GpsEphemeris)
    toe = ephemeris.on_grid(300).toe
    orbit = ephemeris.moved_to(toe).values()
    utc_week, utc_second = GPST.week_and_second(broadcast.almanac_epoch(time_s))
    values = _CONSTANTS | orbit | broadcast.ionospheres[GpsKlobuchar].values()
    values |= broadcast.utc_values(time_s, 1, 8192) | {"WNot": utc_week, "tot": utc_second}
    values |= dict.fromkeys(("ISCL5I", "ISCL5Q"), _inter_signal_correction_s(ephemeris))
    values |= {
        "PRN": prn,
        "MesType": kind,
        "TOW": (second + MESSAGE_S) % WEEK_S,
        "WN": week % 8192,
        "Health": _ALL_SIGNALS_BAD * bool(ephemeris.health),
        "top": orbit["toe"],
        "WNop": GPST.week_and_second(toe)[0] % 256,
        "dA": ephemeris.sqrtA**2 - AXIS_M,
        "dOmegaDot": ephemeris.OmegaDot - _NOMINAL_OMEGA_DOT,
    }
    return append_parity(broadcast.pack(layout(f"CN_M{kind}"), time_s, values), CRC_24Q)
