"""The simulator's settings that are about BeiDou alone."""

from typing import Any

from ...core.errors import InputError
from ...core.settings import OptionalNumber, Setting, Settings, number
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
        "The satellites that send B1C and B1A.",
        _parse_b1c_satellites,
        unset="BDS-3 MEO and IGSO",
        metavar="C19,C20",
        store=list,
    )
    b1a_cn0_dbhz: OptionalNumber = number(
        None, "C/N0 of B1A, if it differs.", "dB-Hz", *CN0_RANGE_DBHZ
    )
