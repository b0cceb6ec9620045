"""The simulator's settings that are about BeiDou alone."""

from typing import Any

from ...core.errors import InputError
from ...core.settings import Number, OptionalNumber, Setting, Settings, number
from ...core.values import Names
from ...signals.names import parse_satellites
from ...signals.signal import CN0_RANGE_DBHZ
from .ephemeris import is_geo
from .system import BEIDOU


def _parse_b1c_satellites(name: str, value: Any) -> tuple[str, ...]:
    satellites = parse_satellites(name, value, [BEIDOU])
    if geo := [one for one in satellites if is_geo(int(one[1:]))]:
        raise InputError(f"no GEO sends B1C; take {','.join(geo)} out of {name}")
    return satellites


class BeidouSettings(Settings):
    b1c_satellites: Setting[Names, tuple[str, ...]] = Setting(
        None,
        "The satellites that send B1C, B1A and B2a.",
        _parse_b1c_satellites,
        unset="the BDS-3 ones, as the files show",
        metavar="C19,C20",
        store=list,
    )
    b1a_cn0_dbhz: OptionalNumber = number(
        None, "C/N0 of B1A, if it differs.", "dB-Hz", *CN0_RANGE_DBHZ
    )
    geo_inclination_deg: Number = number(
        1.5, "Of the built-in sky's GEOs. Real ones have 1 to 2.", "deg", 0, 3
    )
