"""What the messages say, in physical units, whichever message carries it."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..core.constants import EARTH_RAD_S
from ..core.timescales import DAY_S, LEAP_MIDNIGHTS_S, SYSTEM_OFFSET_S, WEEK_S, leap_seconds
from ..geometry.atmosphere import GpsKlobuchar, Klobuchar
from ..geometry.constellation import Constellation
from ..geometry.ephemeris import GEO_TILT_RAD, Ephemeris
from .layouts import layout

Values = dict[str, float]

_ALMANAC_INTERVAL_S = 4 * 4096
_LEAP_NOTICE_S = 150 * DAY_S
_WHOLE_FIELDS = ("toe", "toc", "SatH1", "URAI", "AODE", "AODC")
_SET_LAYOUTS = {"C": ("D1_SF1", "D1_SF2", "D1_SF3"), "G": ("LN_SF1", "LN_SF2", "LN_SF3")}
_LNAV_NAMES = {"TGD1": "TGD", "SatH1": "Health", "URAI": "URA", "AODE": "IODE", "AODC": "IODC"}

# As broadcast on 2023-03-12.
DEFAULT_KLOBUCHAR = Klobuchar(
    alpha=(4.470348e-08, 3.501773e-07, -2.622604e-06, 3.695488e-06),
    beta=(104448.0, 98304.0, 65536.0, 131072.0),
)
DEFAULT_GPS_KLOBUCHAR = GpsKlobuchar(
    alpha=(2.8871e-08, 7.450581e-09, -1.192093e-07, 0.0),
    beta=(133120.0, 0.0, -262144.0, 131072.0),
)
DEFAULT_BDGIM = (35.5, 2.0, 12.0, 13.375, -17.25, 1.125, 1.0, 3.0, 0.375)
NO_BDGIM: tuple[float, ...] = (0.0,) * 9


@dataclass(frozen=True)
class Broadcast:
    """Everything that one system's satellites tell a receiver."""

    constellation: Constellation
    klobuchar: Klobuchar
    bdgim: tuple[float, ...]
    utc_offset: tuple[float, float]  # system time - UTC beyond whole seconds, and its rate

    def almanac(self, prn: int, time_s: int) -> Values | None:
        """Return a satellite's almanac, or None if the constellation lacks it."""
        if prn not in self.constellation.prns:
            return None
        toa = almanac_epoch(time_s, self.constellation.system)
        return _almanac(self.constellation.set_at(prn, toa), toa)

    def is_healthy(self, prn: int, time_s: int) -> bool:
        return not self.constellation.set_at(prn, time_s).SatH1

    def utc_values(self, time_s: int) -> Values:
        # Satellites repeat the last leap second until the next is announced.
        announced = leap_seconds(time_s + _LEAP_NOTICE_S)
        system = self.constellation.system
        weeks_before, leaps_before = divmod(SYSTEM_OFFSET_S[system], WEEK_S)
        week, second = divmod((0, *LEAP_MIDNIGHTS_S)[announced] - 1, WEEK_S)
        return {
            "A0UTC": self.utc_offset[0],
            "A1UTC": self.utc_offset[1],
            "dtLS": leaps_before + leap_seconds(time_s),
            "dtLSF": leaps_before + announced,
            "WNLSF": (weeks_before + week) % 256,
            "DN": second // DAY_S + (system == "G"),  # GPS counts days from 1
        }


def klobuchar_values(model: Klobuchar) -> Values:
    return {
        f"{name}{n}": value
        for name, values in (("alpha", model.alpha), ("beta", model.beta))
        for n, value in enumerate(values)
    }


def quantise_klobuchar(model: Klobuchar) -> Klobuchar:
    read = layout("D1_SF1").rounded(klobuchar_values(model))  # LNAV's fields are the same
    return type(model)(*(tuple(read[f"{key}{n}"] for n in range(4)) for key in ("alpha", "beta")))


def ephemeris_values(ephemeris: Ephemeris) -> Values:
    """Return a set under the names of its system's message."""
    values = vars(ephemeris) | {
        name: ephemeris.week_and_second(getattr(ephemeris, name))[1] for name in ("toe", "toc")
    }
    if ephemeris.system == "G":
        values |= {theirs: values[ours] for ours, theirs in _LNAV_NAMES.items()}
    return values


def bcnav1_values(ephemeris: Ephemeris) -> Values:
    """Return a D1 set in the terms of B-CNAV1."""
    values = ephemeris_values(ephemeris.moved_to(round(ephemeris.toe / 300) * 300))
    issue = ephemeris.toe // 300 % 59  # below 60, which says that the data are fresh
    return values | {
        "SatType": satellite_type(ephemeris),
        "dA": ephemeris.sqrtA**2 - ephemeris.reference_axis_m,
        "IODE": issue,
        "IODC": issue,
        **dict.fromkeys(("ADot", "dnDot", "ISCB1Cd", "TGDB2ap"), 0.0),
    }


def satellite_type(ephemeris: Ephemeris) -> int:
    return 1 if ephemeris.is_geo else 3 if ephemeris.is_meo else 2


@lru_cache(maxsize=256)
def quantise(ephemeris: Ephemeris) -> Ephemeris:
    """Return the set as a receiver reads it, so that what is applied is what is broadcast.

    Raises FieldOverflowError for a set that the messages cannot carry.
    """
    values = ephemeris_values(ephemeris)
    read: dict[str, Any] = {}
    for subframe in _SET_LAYOUTS[ephemeris.system]:
        read |= layout(subframe).rounded(values)
    if ephemeris.system == "G":
        read |= {ours: read.pop(theirs) for ours, theirs in _LNAV_NAMES.items()}
    else:
        read |= layout("C1_SF2").rounded({"TGDB1Cp": read["TGD1"]})
    for name in ("toe", "toc"):
        read[name] += getattr(ephemeris, name) - values[name]
    read |= {name: int(read[name]) for name in _WHOLE_FIELDS}
    quantised = replace(ephemeris, **read)
    if ephemeris.system == "C" and not ephemeris.is_geo:
        layout("C1_SF2").to_raw(bcnav1_values(quantised))
    return quantised


def almanac_epoch(time_s: int, system: str = "C") -> int:
    return time_s - (time_s + SYSTEM_OFFSET_S[system]) % WEEK_S % _ALMANAC_INTERVAL_S


@lru_cache(maxsize=128)
def _almanac(ephemeris: Ephemeris, toa: int) -> Values:
    moved = ephemeris.moved_to(toa)
    if ephemeris.is_geo:
        moved = replace(moved, **_untilted_plane(ephemeris, toa), OmegaDot=0.0)
    return {
        **ephemeris_values(moved),
        "toa": moved.week_and_second(toa)[1],
        "di": moved.i0 - (0 if moved.is_geo else 0.3 * math.pi),
        "dA": moved.sqrtA**2 - moved.reference_axis_m,
        "Phi0": moved.M0 + moved.omega,
        "SatType": satellite_type(moved),
        "PRNa": moved.prn,
    }


def _untilted_plane(geo: Ephemeris, toa: int) -> dict[str, Any]:
    """Return a GEO's orbital plane in the equatorial frame, which almanacs use."""

    def about(axis: int, angle: float) -> Any:
        c, s = math.cos(angle), math.sin(angle)
        return np.roll([[1, 0, 0], [0, c, -s], [0, s, c]], axis, axis=(0, 1))

    node = geo.Omega0 - EARTH_RAD_S * (geo.toe % WEEK_S)
    axes = about(0, GEO_TILT_RAD) @ about(2, node) @ about(0, geo.i0) @ about(2, geo.omega)
    perigee, normal = axes[:, 0], axes[:, 2]
    node = math.atan2(normal[0], -normal[1])
    to_node = np.array([math.cos(node), math.sin(node), 0])
    return {
        "i0": math.atan2(math.hypot(normal[0], normal[1]), normal[2]),
        "omega": math.atan2(np.cross(to_node, perigee) @ normal, to_node @ perigee),
        "Omega0": node + EARTH_RAD_S * (geo.toe - (toa - toa % WEEK_S)),
    }
