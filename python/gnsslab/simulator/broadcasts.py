"""What each system broadcasts: from navigation files, or the built-in sky."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

from ..core.errors import log
from ..core.timescales import parse_time
from ..geometry.atmosphere import Ionosphere
from ..geometry.constellation import Constellation, NominalConstellation, RecordedConstellation
from ..io.rinex import read_navigation
from ..io.rinex_records import Navigation
from ..signals.system import Broadcast, System
from .settings import ScenarioSettings

T = TypeVar("T")

DEFAULT_START = "2025-01-01T00:10:00"


class SkyData(NamedTuple):
    """The orbits and corrections of some systems, by letter."""

    navigation: dict[str, Navigation]
    constellations: dict[str, Constellation]
    default_start: Fraction

    def broadcast(self, letter: str, start: Fraction, has_ionosphere: bool) -> Broadcast:
        """Return the corrections in force at `start`. Without an ionosphere they are zeros."""
        navigation = self.navigation[letter]
        ionospheres = {}
        for usual in navigation.system.ionospheres:
            kind = type(usual)
            dated = [entry for entry in navigation.ionospheres if type(entry[1]) is kind]
            zeros = kind((0.0,) * len(usual.coefficients))
            ionospheres[kind] = _at(start, dated, usual).quantised() if has_ionosphere else zeros
        utc_offset = _at(start, navigation.utc_offset, (0.0, 0.0))
        return Broadcast(navigation.system, self.constellations[letter], ionospheres, utc_offset)

    def warn_of_built_in(self, letter: str, applied: Iterable[Ionosphere]) -> None:
        navigation = self.navigation[letter]
        missing = {one.name for one in applied} - {one.name for _, one in navigation.ionospheres}
        if navigation.ephemerides and missing:
            log.warning(
                "the navigation data have no %s ionosphere coefficients for %s, so built-in ones "
                "are applied and broadcast",
                navigation.system.name,
                " or ".join(sorted(missing)),
            )


def load_sky_data(systems: Sequence[System], settings: ScenarioSettings) -> SkyData:
    if not settings.nav:
        return SkyData(
            {system.letter: Navigation(system) for system in systems},
            {one.letter: NominalConstellation(one.nominal_orbits(settings)) for one in systems},
            parse_time("start", DEFAULT_START),
        )
    navigation = read_navigation(settings.nav, systems)
    recorded = {key: RecordedConstellation(one.ephemerides) for key, one in navigation.items()}
    start = max(one.first_full_hour() for one in recorded.values()) + 600
    return SkyData(navigation, {**recorded}, Fraction(start))


def _at(start: Fraction, dated: list[tuple[int, T]], default: T) -> T:
    ordered = sorted(dated, key=lambda entry: (entry[0], repr(entry[1])))
    earlier = [entry for entry in ordered if entry[0] <= start]
    return (earlier or ordered[:1] or [(0, default)])[-1][1]
