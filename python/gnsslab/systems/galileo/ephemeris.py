"""Galileo's ephemeris, as I/NAV sends it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.timescales import GPST, WEEK_S, TimeScale
from ...geometry.ephemeris import Ephemeris
from ...signals.layouts import Layout, Values, read_layouts

GST = TimeScale("GST", GPST.offset_s - 1024 * WEEK_S)
AXIS_M = 29_600_000.0
UNHEALTHY = 0b010_000_010  # E1-B and E5b are out of service

_FROM_INAV = 0b101  # of RINEX's data sources: E1-B or E5b
_NO_ACCURACY = 255
# The accuracy index's scale is straight between these.
_SISA_INDICES, _SISA_M = (0, 50, 75, 100, 125), (0, 0.5, 1, 2, 6)


def layout(name: str) -> Layout:
    return read_layouts(__file__)[name]


@dataclass(frozen=True, kw_only=True)
class GalileoEphemeris(Ephemeris):
    """`health` has RINEX's nine bits: validity, then two of health, for E1-B, E5a and E5b."""

    time_scale = GST
    earth_mu = 3.986004418e14
    earth_rad_s = 7.2921151467e-5
    interval_s = 600
    lead_s = -600  # as on the real satellites: some receivers wait until toe has passed

    BGDa: float = 0.0
    BGDb: float = 0.0
    IODnav: int = 1
    SISA: int = 107

    def values(self) -> dict[str, Any]:
        """Add the fields' names in the message and in RINEX."""
        is_known = _SISA_INDICES[-1] >= self.SISA
        return super().values() | {
            "SVID": self.prn,
            "E1BDVS": self.health & 1,
            "E1BHS": self.health >> 1 & 3,
            # I/NAV does not report on E5a, which then shares E1's health.
            "E5aDVS": (self.health >> 3 | self.health) & 1,
            "E5aHS": self.health >> 4 & 3 or self.health >> 1 & 3,
            "E5bDVS": self.health >> 6 & 1,
            "E5bHS": self.health >> 7 & 3,
            "sisa_m": float(np.interp(self.SISA, _SISA_INDICES, _SISA_M)) if is_known else -1,
            "source": 512 | _FROM_INAV,
        }

    def quantised(self) -> "GalileoEphemeris":
        moved = self.on_grid(60)
        values = moved.values()
        read: Values = {}
        for number in range(1, 6):
            read |= layout(f"IN_W{number}").rounded(values)
        return moved.with_values(read)

    def reissued_at(self, toe: int) -> "GalileoEphemeris":
        return replace(self.moved_to(toe), IODnav=toe // self.interval_s % 128)


def from_rinex(fields: dict[str, Any]) -> GalileoEphemeris | None:
    # Files hold F/NAV's record for the same toe too, whose clock is for another pair of signals.
    if not round(fields.pop("source")) & _FROM_INAV:
        return None
    sisa_m, health = fields.pop("sisa_m"), fields["health"]
    is_known = 0 <= sisa_m <= _SISA_M[-1]
    whole = {
        "IODnav": round(fields["IODnav"]),
        "health": int(health) if health in range(512) else UNHEALTHY,
        "SISA": round(float(np.interp(sisa_m, _SISA_M, _SISA_INDICES)))
        if is_known
        else _NO_ACCURACY,
    }
    one = GalileoEphemeris(**fields | whole)
    # Two satellites were left in lower, eccentric orbits.
    is_inclined = 43 < math.degrees(one.i0) < 70
    if not (is_inclined and 27.5e6 < one.sqrtA**2 < AXIS_M + 600e3 and 0 <= one.e < 0.2):
        raise one.implausible("Galileo")
    return one
