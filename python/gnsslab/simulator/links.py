"""Which satellites send which signals."""

from collections.abc import Iterable, Mapping

from ..core.errors import InputError, log
from ..geometry.atmosphere import Ionosphere
from ..io.rinex_records import Navigation
from ..signals.signal import Link, Senders, Signal
from ..signals.system import Broadcast, System
from ..systems import SIGNALS, signals_of, systems
from .conditions import ManualChannel
from .settings import ScenarioSettings

# The satellites that send each signal that not all do.
Sending = Mapping[Senders, list[str]]
_BAND_HZ = 50e6  # carriers within this of each other are in one band


def wanted_systems(settings: ScenarioSettings) -> list[System]:
    """Return the systems that have both a signal and a satellite in the run."""
    named = [*settings.satellites, *(channel.satellite for channel in settings.channels)]
    letters = {signal.system.letter for signal in settings.every_signal}
    for name in named:
        if name[0] not in letters:
            choices = " or ".join(signal.name for signal in signals_of(systems()[name[0]]))
            raise InputError(f"{name} sends none of the signals; name {choices} in signals")
    for signal in settings.every_signal:
        if named and all(name[0] != signal.system.letter for name in named):
            log.warning("none of the named satellites sends %s", signal.name)
    return [systems()[letter] for letter in sorted({name[0] for name in named} or letters)]


def find_senders(settings: ScenarioSettings, navigation: Mapping[str, Navigation]) -> Sending:
    sending = {}
    for signal in SIGNALS.values():
        if senders := signal.senders:
            files = navigation.get(signal.system.letter, Navigation(signal.system))
            shown = {one.prn for one in files.ephemerides if senders.shows_in(one)}
            recorded = files.senders.get(senders.rinex_message) if senders.rinex_message else None
            prns = sorted(shown.union(recorded or senders.usual))
            found = [signal.system.satellite_name(prn) for prn in prns if prn in senders.able]
            sending[senders] = list(getattr(settings, senders.setting) or found)
    return sending


def _sent_by(name: str, signals: Iterable[Signal], sending: Sending) -> list[Link]:
    return [
        Link(signal, int(name[1:]))
        for signal in signals
        if signal.system.letter == name[0]
        if not signal.senders or name in sending[signal.senders]
    ]


def _only_others(names: Iterable[str], sending: Sending) -> str:
    links = (link for name in names for link in _sent_by(name, SIGNALS.values(), sending))
    return " or ".join(dict.fromkeys(link.signal.name for link in links))


def sky_links(
    settings: ScenarioSettings, broadcasts: Iterable[Broadcast], sending: Sending
) -> list[Link]:
    """Manual channels take the sky's place, unless satellites are named as well."""
    if settings.channels and not settings.satellites:
        return []
    known = [one.system.satellite_name(n) for one in broadcasts for n in one.constellation.prns]
    covered, named = settings.satellites or known, settings.satellites.named
    manual = {channel.satellite for channel in settings.channels}
    held = [name for name in covered if name in known and name not in manual]
    missing = [name for name in named if name not in known]
    if missing or not held:
        source = "the navigation data hold" if settings.nav else "the built-in sky holds"
        lacking = ",".join(missing or settings.satellites.groups)
        raise InputError(f"{source} no {lacking}; choose from {','.join(known)}")

    sent = {name: _sent_by(name, settings.every_signal, sending) for name in held}
    links = [link for own in sent.values() for link in own]
    silent = [name for name, own in sent.items() if not own and (name in named or not links)]
    others = _only_others(silent, sending)
    problem = f"only {others} comes from {','.join(silent)}, and it is not among the signals"
    if not links:
        raise InputError(f"{problem}; choose {others}, or other satellites")
    if silent:
        log.warning("%s", problem)
    return links


def manual_links(settings: ScenarioSettings, sending: Sending) -> dict[Link, ManualChannel]:
    links: dict[Link, ManualChannel] = {}
    for channel in settings.channels:
        name = channel.satellite
        own = [Link(signal, int(name[1:])) for signal in channel.signals]
        for link in own:
            if link.signal not in settings.every_signal or link.satellite != name:
                raise InputError(
                    f"the channel for {name} names {link.signal.name}, which is not among the "
                    "run's signals of that system"
                )
        own = own or _sent_by(name, settings.every_signal, sending)
        if not own:
            raise InputError(
                f"{name} sends only {_only_others([name], sending)}; name the signals in its "
                "channel to force them"
            )
        if name in settings.satellites.named or any(link in links for link in own):
            raise InputError(f"{name} is given twice; use echoes for a second copy of a signal")
        links |= dict.fromkeys(own, channel)
    return links


def ionosphere_kinds(links: list[Link]) -> dict[Link, type[Ionosphere] | None]:
    """Return the model that delays each of one system's links: the one that its message carries.

    A satellite on two bands has one for all, the newest that it carries, so that the delay cancels.
    """
    kinds = {}
    for link in links:
        own = [other.signal for other in links if other.prn == link.prn]
        kinds[link] = link.signal.ionosphere
        if max(s.carrier_hz for s in own) - min(s.carrier_hz for s in own) > _BAND_HZ:
            for model in link.signal.system.ionospheres:
                if any(signal.ionosphere is type(model) for signal in own):
                    kinds[link] = type(model)
    return kinds
