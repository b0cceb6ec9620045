"""Channels with no orbit: their delays, and something for their messages to carry."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..core.constants import LIGHT_M_S
from ..geometry.constellation import Constellation, NominalConstellation, Span
from ..geometry.ephemeris import Ephemeris, is_geo
from ..geometry.propagation import Paths
from ..messages.content import quantise
from ..signals.catalogue import Link
from .conditions import ManualChannel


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
    """Lends a built-in satellite's sets to any PRN that the constellation lacks."""

    def __init__(self, real: Constellation) -> None:
        self.system, self.prns, self.coverage = real.system, real.prns, real.coverage
        self._real, self._lender = real, NominalConstellation(quantise, real.system)

    def spans(self, prn: int, begin: int, end: int) -> list[Span]:
        return self._real.spans(prn, begin, end)

    def set_at(self, prn: int, time_s: int) -> Ephemeris:
        if prn in self.prns:
            return self._real.set_at(prn, time_s)
        alike = next(one for one in self._lender.prns if is_geo(one) == is_geo(prn))
        return replace(self._lender.set_at(alike, time_s), prn=prn)
