"""Which satellites send which signals."""

from collections.abc import Collection, Iterable, Mapping

from ..core.errors import InputError, log
from ..geometry.ephemeris import is_geo
from ..messages.content import Broadcast
from ..signals.catalogue import B1A, B1C, SIGNALS, Link, Signal, satellite_name
from .conditions import ManualChannel
from .settings import Settings

# BDS-3 MEO and IGSO. PRN 31 and 56 to 58 have gone to test satellites.
_USUAL_B1C_PRNS = {*range(19, 31), *range(32, 56)}


def wanted_systems(settings: Settings) -> str:
    """Return the letters of the systems that have both a signal and a satellite in the run."""
    named = [*settings.satellites, *(channel.satellite for channel in settings.channels)]
    letters = {signal.system for signal in settings.signals}
    for name in named:
        if name[0] not in letters:
            choices = " or ".join(s.name for s in SIGNALS.values() if s.system == name[0])
            raise InputError(f"{name} sends none of the signals; name {choices} in signals")
    for signal in settings.signals:
        if named and all(name[0] != signal.system for name in named):
            log.warning("none of the named satellites sends %s", signal.name)
    return "".join(sorted({name[0] for name in named} or letters))


def b1c_prns(settings: Settings, from_files: Collection[int]) -> set[int]:
    named = {int(name[1:]) for name in settings.b1c_satellites}
    if geo := [satellite_name(prn) for prn in sorted(named) if is_geo(prn)]:
        raise InputError(f"no GEO sends B1C; take {','.join(geo)} out of b1c_satellites")
    return set(named or from_files or _USUAL_B1C_PRNS)


def _sent_by(name: str, signals: Iterable[Signal], b1c: Collection[int]) -> list[Link]:
    prn = int(name[1:])
    modern = prn in b1c and not is_geo(prn)
    ours = [signal for signal in signals if signal.system == name[0]]
    return [Link(signal, prn) for signal in ours if modern or signal not in (B1C, B1A)]


def sky_links(
    settings: Settings, broadcasts: Mapping[str, Broadcast], b1c: Collection[int]
) -> list[Link]:
    """Manual channels take the sky's place, unless satellites are named as well."""
    if settings.channels and not settings.satellites:
        return []
    known = [
        satellite_name(prn, letter)
        for letter, broadcast in broadcasts.items()
        for prn in broadcast.constellation.prns
    ]
    if missing := [name for name in settings.satellites if name not in known]:
        source = "the navigation data hold" if settings.nav else "the built-in sky holds"
        raise InputError(f"{source} no {','.join(missing)}; choose from {','.join(known)}")

    sent = {name: _sent_by(name, settings.signals, b1c) for name in settings.satellites or known}
    links = [link for own in sent.values() for link in own]
    silent = [name for name, own in sent.items() if not own]
    problem = f"only B1I comes from {','.join(silent)}, and it is not among the signals"
    if not links:
        raise InputError(f"{problem}; choose B1I, or BDS-3 satellites such as C19")
    if silent and settings.satellites:
        log.warning("%s", problem)
    return links


def manual_links(settings: Settings, b1c: Collection[int]) -> dict[Link, ManualChannel]:
    links: dict[Link, ManualChannel] = {}
    for channel in settings.channels:
        name = channel.satellite
        own = [Link(SIGNALS[signal], int(name[1:])) for signal in channel.signals]
        for link in own:
            if link.signal not in settings.signals or link.satellite != name:
                raise InputError(
                    f"the channel for {name} names {link.signal.name}, which is not among the "
                    "run's signals of that system"
                )
        own = own or _sent_by(name, settings.signals, b1c)
        if not own:
            raise InputError(
                f"{name} sends only B1I; name the signals in its channel to force them"
            )
        if name in settings.satellites or any(link in links for link in own):
            raise InputError(f"{name} is given twice; use echoes for a second copy of a signal")
        links |= dict.fromkeys(own, channel)
    return links
