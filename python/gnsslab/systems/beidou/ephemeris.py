"""BeiDou's ephemeris, as D1 and D2 send it, and what B-CNAV1 and the almanacs make of it."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ...core.timescales import BDT, HOUR_S, WEEK_S
from ...geometry.ephemeris import Ephemeris
from ...signals.layouts import Layout, Values, read_layouts
from ...signals.system import Broadcast

_GEO_TILT_RAD = math.radians(5)
_MEO_AXIS_M = 27_906_100.0
_SYNCHRONOUS_AXIS_M = 42_162_200.0


def layout(name: str) -> Layout:
    return read_layouts(__file__)[name]


def is_geo(prn: int) -> bool:
    return prn <= 5 or prn >= 59


@dataclass(frozen=True, kw_only=True)
class BeidouEphemeris(Ephemeris):
    time_scale = BDT
    earth_mu = 3.986004418e14
    earth_rad_s = 7.2921150e-5
    interval_s = HOUR_S
    lead_s = 0  # as on the real satellites

    TGD1: float = 0.0
    TGD2: float = 0.0
    TGDB1Cp: float = 0.0
    AODE: int = 1
    AODC: int = 1

    @property
    def tilt_rad(self) -> float:
        return _GEO_TILT_RAD * is_geo(self.prn)

    @property
    def is_meo(self) -> bool:
        return self.sqrtA**2 < (_MEO_AXIS_M + _SYNCHRONOUS_AXIS_M) / 2

    def values(self) -> dict[str, Any]:
        """Add the fields' names in the messages."""
        return super().values() | {
            "SatH1": self.health,
            "URAI": self.ura_index,
            "SatType": 1 if is_geo(self.prn) else 3 if self.is_meo else 2,
            "dA": self.sqrtA**2 - (_MEO_AXIS_M if self.is_meo else _SYNCHRONOUS_AXIS_M),
        }

    def quantised(self) -> "BeidouEphemeris":
        moved = self.on_grid(8)
        values = moved.values()
        read: Values = {}
        for number in (1, 2, 3):
            read |= layout(f"D1_SF{number}").rounded(values)
        quantised = moved.with_values(read | layout("C1_SF2").rounded({"TGDB1Cp": read["TGD1"]}))
        if not is_geo(self.prn):
            layout("C1_SF2").to_raw(bcnav1_values(quantised))
        return quantised


def from_rinex(fields: dict[str, Any]) -> BeidouEphemeris:
    # Some receivers log an issue number here; as an age, the field ends at 31.
    ages = {name: round(min(max(fields[name], 0), 31)) for name in ("AODE", "AODC")}
    one = BeidouEphemeris(**fields | ages | {"health": int(fields["health"] != 0)})
    inclination_deg = math.degrees(one.i0)
    if is_geo(one.prn):
        plausible = not one.is_meo and abs(inclination_deg) < 15
    else:
        plausible = 43 < inclination_deg < 70
    if not (plausible and abs(one.values()["dA"]) < 300e3 and 0 <= one.e < 0.05):
        raise one.implausible("BeiDou")
    return one


def bcnav1_values(ephemeris: Ephemeris) -> Values:
    """Return a D1 ephemeris in the terms of B-CNAV1."""
    issue = ephemeris.toe // 300 % 59  # below 60, which says that the data are fresh
    return ephemeris.moved_to(round(ephemeris.toe / 300) * 300).values() | {
        "IODE": issue,
        "IODC": issue,
        **dict.fromkeys(("ADot", "dnDot", "ISCB1Cd", "TGDB2ap"), 0.0),
    }


def almanac(broadcast: Broadcast, prn: int, time_s: int) -> Values | None:
    """Return a satellite's almanac, or None if the constellation lacks it."""
    if prn not in broadcast.constellation.prns:
        return None
    toa = broadcast.almanac_epoch(time_s)
    return _almanac(broadcast.constellation.ephemeris_at(prn, toa), toa)


@lru_cache(maxsize=128)
def _almanac(ephemeris: Ephemeris, toa: int) -> Values:
    moved = ephemeris.moved_to(toa)
    if is_geo(moved.prn):
        moved = replace(moved, **_untilted_plane(ephemeris, toa), OmegaDot=0.0)
    return moved.values() | {
        "toa": toa % WEEK_S,
        "di": moved.i0 - (0 if is_geo(moved.prn) else 0.3 * math.pi),
        "Phi0": moved.M0 + moved.omega,
        "PRNa": moved.prn,
    }


def _untilted_plane(geo: Ephemeris, toa: int) -> dict[str, Any]:
    """Return a GEO's orbital plane in the equatorial frame, which almanacs use."""
    node = geo.Omega0 - geo.earth_rad_s * (geo.toe % WEEK_S)
    node, i0, omega = turned_plane(geo.tilt_rad, node, geo.i0, geo.omega)
    node += geo.earth_rad_s * (geo.toe - (toa - toa % WEEK_S))
    return {"i0": i0, "omega": omega, "Omega0": node}


def turned_plane(tilt: float, node: float, inclination: float, angle: float) -> tuple[float, ...]:
    """Return an orbit's node, inclination and angle from the node, once it is turned about x."""

    def about(axis: int, angle: float) -> Any:
        c, s = math.cos(angle), math.sin(angle)
        return np.roll([[1, 0, 0], [0, c, -s], [0, s, c]], axis, axis=(0, 1))

    axes = about(0, tilt) @ about(2, node) @ about(0, inclination) @ about(2, angle)
    point, normal = axes[:, 0], axes[:, 2]
    node = math.atan2(normal[0], -normal[1])
    to_node = np.array([math.cos(node), math.sin(node), 0])
    return (
        node,
        math.atan2(math.hypot(normal[0], normal[1]), normal[2]),
        math.atan2(np.cross(to_node, point) @ normal, to_node @ point),
    )
