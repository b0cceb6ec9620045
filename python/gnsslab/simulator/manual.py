"""Channels with no orbit: their delays, and something for their messages to carry."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..geometry.constellation import Constellation, NominalConstellation, Span
from ..geometry.ephemeris import Ephemeris
from ..geometry.propagation import Paths
from ..signals.signal import Link
from ..signals.system import System
from .conditions import ManualChannel
from .settings import ScenarioSettings


def manual_paths(channels: Mapping[Link, ManualChannel], time_s: Floats) -> Paths:
    """Return paths from the zenith, through no atmosphere."""
    range_m = np.array(
        [
            LIGHT_M_S * one.delay_s
            - (one.doppler_hz + one.doppler_rate_hz_s * time_s / 2)
            * time_s
            * (LIGHT_M_S / link.signal.carrier_hz)
            for link, one in channels.items()
        ]
    )
    zeros = np.zeros_like(range_m)
    return Paths(zeros == 0, np.array([zeros, zeros, zeros + 1]), range_m, zeros, zeros, [])


class WithSpares(Constellation):
    """Lends a built-in satellite's ephemerides to any PRN that the constellation lacks."""

    def __init__(self, system: System, real: Constellation, settings: ScenarioSettings) -> None:
        self.prns, self.coverage = real.prns, real.coverage
        self._system, self._real = system, real
        self._built_in = NominalConstellation(system.nominal_orbits(settings))

    def spans(self, prn: int, begin: int, end: int) -> list[Span]:
        return self._real.spans(prn, begin, end)

    def ephemeris_at(self, prn: int, time_s: int) -> Ephemeris:
        if prn in self.prns:
            return self._real.ephemeris_at(prn, time_s)
        return replace(self._built_in.ephemeris_at(self._system.lender(prn), time_s), prn=prn)
