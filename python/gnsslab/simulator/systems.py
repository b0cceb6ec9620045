"""What each system broadcasts: from navigation files, or the built-in sky."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

from ..core.errors import log
from ..core.timescales import SYSTEM_NAMES, parse_time
from ..geometry.constellation import Constellation, NominalConstellation, RecordedConstellation
from ..io.rinex import Navigation, read_navigation
from ..messages import content

T = TypeVar("T")

DEFAULT_START = "2025-01-01T00:10:00"
_DEFAULT_KLOBUCHAR = {"C": content.DEFAULT_KLOBUCHAR, "G": content.DEFAULT_GPS_KLOBUCHAR}


@dataclass(frozen=True)
class Systems:
    start: Fraction  # BDT
    broadcasts: dict[str, content.Broadcast]  # by system letter
    b1c_prns: set[int]  # empty unless the files tell


def load_systems(
    letters: str, nav: Sequence[Path], start: Fraction | None, ionosphere: bool
) -> Systems:
    """Return the systems in `letters`, such as "CG". Without an ionosphere they broadcast zeros."""
    constellations: dict[str, Constellation] = {}
    if nav:
        navigation = read_navigation(nav, letters)
        recorded = {letter: RecordedConstellation(navigation[letter].sets) for letter in letters}
        constellations |= recorded
        default_start = Fraction(max(one.first_full_hour() for one in recorded.values()) + 600)
    else:
        navigation = {letter: Navigation() for letter in letters}
        constellations |= {s: NominalConstellation(content.quantise, s) for s in letters}
        default_start = parse_time("start", DEFAULT_START)
    start = default_start if start is None else start
    broadcasts = {
        letter: _broadcast(constellation, navigation[letter], start, ionosphere)
        for letter, constellation in constellations.items()
    }
    return Systems(start, broadcasts, navigation.get("C", Navigation()).b1c_prns)


def _broadcast(
    constellation: Constellation, navigation: Navigation, start: Fraction, ionosphere: bool
) -> content.Broadcast:
    def at_start(dated: list[tuple[int, T]], default: T) -> T:
        ordered = sorted(dated, key=lambda entry: (entry[0], repr(entry[1])))
        earlier = [entry for entry in ordered if entry[0] <= start]
        return (earlier or ordered[:1] or [(0, default)])[-1][1]

    klobuchar = at_start(navigation.klobuchar, _DEFAULT_KLOBUCHAR[constellation.system])
    bdgim = at_start(navigation.bdgim, content.DEFAULT_BDGIM)
    if not ionosphere:
        klobuchar, bdgim = replace(klobuchar, alpha=(0.0,) * 4, beta=(0.0,) * 4), content.NO_BDGIM
    elif navigation.sets and not navigation.klobuchar:
        log.warning(
            "the navigation data have no %s ionosphere coefficients, so built-in ones are applied "
            "and broadcast",
            SYSTEM_NAMES[constellation.system],
        )
    utc_offset = at_start(navigation.utc_offset, (0.0, 0.0))
    return content.Broadcast(
        constellation, content.quantise_klobuchar(klobuchar), bdgim, utc_offset
    )
