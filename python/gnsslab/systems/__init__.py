"""The satellite systems. Nothing outside this package names one, or one of its signals."""

from typing import Any

from ..signals import names
from ..signals.signal import Signal
from ..signals.system import System
from . import beidou, galileo, gps
from .beidou.settings import BeidouSettings
from .gps.settings import GpsSettings

SIGNALS: dict[str, Signal] = {
    signal.name: signal for signal in (*beidou.SIGNALS, *gps.SIGNALS, *galileo.SIGNALS)
}


class SystemSettings(GpsSettings, BeidouSettings):
    """The simulator's settings that belong to one system."""


def systems() -> dict[str, System]:
    """Return every system by its letter."""
    return {signal.system.letter: signal.system for signal in SIGNALS.values()}


def ionosphere_names() -> list[str]:
    """Return the models of the systems that broadcast more than one."""
    return [one.name for s in systems().values() for one in s.ionospheres if len(s.ionospheres) > 1]


def signals_of(system: System) -> list[Signal]:
    return [signal for signal in SIGNALS.values() if signal.system is system]


def parse_signals(name: str, value: Any) -> tuple[Signal, ...]:
    return names.parse_signals(value, SIGNALS.values())


def parse_satellites(name: str, value: Any) -> names.SatelliteList:
    """Return the names in a list of satellites. A bare number is a BeiDou PRN."""
    return names.parse_satellites(name, value, systems().values(), beidou.BEIDOU)
