"""What I/NAV and F/NAV both say of the whole system: almanacs and time offsets."""

import math

from ...core.timescales import HOUR_S
from ...signals.layouts import Values
from ...signals.system import Broadcast
from .ephemeris import AXIS_M, GST

_FIELDS = ("SVID", "e", "omega", "Omega0", "OmegaDot", "M0", "a0", "a1", "E5aHS", "E5bHS", "E1BHS")


def almanacs(broadcast: Broadcast, began_s: int, turn: int) -> Values:
    """Return the three of a turn that began then. Twelve turns hold every satellite."""
    epoch = began_s - GST.week_and_second(began_s)[1] % HOUR_S
    week, toa = GST.week_and_second(epoch)
    values: Values = {"IODa": toa // HOUR_S % 16, "WNa": week % 4, "toa": toa}
    for slot in (1, 2, 3):
        prn = (turn * 3 + 17 + slot) % 36 + 1
        one: Values = dict.fromkeys((*_FIELDS, "dsqrtA", "di"), 0)
        if prn in broadcast.constellation.prns:
            orbit = broadcast.constellation.ephemeris_at(prn, began_s).moved_to(epoch)
            one = {name: value for name, value in orbit.values().items() if name in one}
            one |= {"dsqrtA": orbit.sqrtA - math.sqrt(AXIS_M), "di": orbit.i0 - math.radians(56)}
        values |= {f"{name}_{slot}": value for name, value in one.items()}
    return values


def gps_time_offset(time_s: int) -> Values:
    """GST and GPS time coincide here."""
    week, second = GST.week_and_second(time_s)
    return {"A0G": 0, "A1G": 0, "t0G": second - second % HOUR_S, "WN0G": week % 64}


def utc(broadcast: Broadcast, time_s: int) -> Values:
    week, second = GST.week_and_second(time_s)
    return broadcast.utc_values(time_s, 1) | {"tot": second - second % HOUR_S, "WNot": week % 256}
