"""GPS's ephemeris, as LNAV sends it."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ...core.timescales import GPST, HOUR_S
from ...geometry.ephemeris import Ephemeris
from ...signals.layouts import Layout, Values, read_layouts

PRNS = range(1, 33)
AXIS_M = 26_559_710.0


def layout(name: str) -> Layout:
    return read_layouts(__file__)[name]


@dataclass(frozen=True, kw_only=True)
class GpsEphemeris(Ephemeris):
    time_scale = GPST
    earth_mu = 3.986005e14
    earth_rad_s = 7.2921151467e-5
    interval_s = 2 * HOUR_S
    lead_s = HOUR_S  # so the nearest is sent, which post-processors also choose

    TGD: float = 0.0
    IODE: int = 1
    IODC: int = 1

    def values(self) -> dict[str, Any]:
        """Add the fields' names in the message."""
        return super().values() | {"Health": self.health, "URA": self.ura_index}

    def quantised(self) -> "GpsEphemeris":
        moved = self.on_grid(16)
        values = moved.values()
        read: Values = {}
        for number in (1, 2, 3):
            read |= layout(f"LN_SF{number}").rounded(values)
        return moved.with_values(read)

    def reissued_at(self, toe: int) -> "GpsEphemeris":
        issue = toe // self.interval_s % 240  # higher ones stand for longer fit intervals
        return replace(self.moved_to(toe), IODE=issue, IODC=issue)


def from_rinex(fields: dict[str, Any]) -> GpsEphemeris:
    issue, health = round(fields["IODE"]), fields["health"]
    whole = {
        "IODE": issue,
        # Receivers take an ephemeris only if IODC ends in IODE.
        "IODC": round(fields["IODC"]) & 0x300 | issue & 0xFF,
        "health": int(health) if health in range(64) else 63,
    }
    one = GpsEphemeris(**fields | whole)
    is_inclined = 43 < math.degrees(one.i0) < 70
    if not (is_inclined and abs(one.sqrtA**2 - AXIS_M) < 300e3 and 0 <= one.e < 0.05):
        raise one.implausible("GPS")
    return one
