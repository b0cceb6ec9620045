"""The sky over a stretch of samples, as a cubic for each satellite and segment."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.polynomial import polyder, polyval

from ..compute._render import TILE_SAMPLES
from ..signals.catalogue import B1I, Signal, satellite_name
from ..sky.ephemeris import LIGHT_M_S, Floats
from ..sky.propagation import azimuth_elevation
from .scenario import Scenario

SEGMENT_S = 0.1
STRETCH_SEGMENTS = 60

# From the rise at 1/3, 2/3 and 1 of a segment to the cubic's three upper coefficients.
_FROM_RISES = np.array([[9, -4.5, 1], [-22.5, 18, -4.5], [13.5, -13.5, 4.5]])


def segment_samples(samp_rate: float) -> int:
    return math.floor(SEGMENT_S * samp_rate / TILE_SAMPLES) * TILE_SAMPLES


class Geometry:
    """Cubics are [..., satellite, segment, power], in samples since the segment began."""

    def __init__(self, scenario: Scenario, index: int) -> None:
        self._scenario = scenario
        self.segment_samples = segment_samples(scenario.settings.samp_rate)
        self.first_sample = index * STRETCH_SEGMENTS * self.segment_samples
        self.end_sample = self.first_sample + STRETCH_SEGMENTS * self.segment_samples

        whole_s, fraction_s = divmod(scenario.time_of(self.first_sample), 1)
        knot_s = self.segment_samples / 3 / scenario.settings.samp_rate
        after_s = float(fraction_s) + np.arange(3 * STRETCH_SEGMENTS + 1) * knot_s
        paths = scenario.sky.paths(whole_s, after_s)

        self.outages = paths.outages
        self.on_air = _by_segment(paths.on_air).all(axis=-1)
        self._direction = self._cubics(paths.direction)
        self._troposphere = self._cubics(paths.troposphere_m)
        self._ionosphere, self.code_m, self.carrier_m = {}, {}, {}
        for signal in scenario.settings.signals:
            vacuum = paths.b1i_range_m if signal is B1I else paths.b1c_range_m
            neutral = self._cubics(vacuum) + self._troposphere
            scale = (B1I.carrier_hz / signal.carrier_hz) ** 2
            self._ionosphere[signal] = self._cubics(paths.b1i_ionosphere_m * scale)
            self.code_m[signal] = neutral + self._ionosphere[signal]
            self.carrier_m[signal] = neutral - self._ionosphere[signal]

    def _cubics(self, knots: Floats) -> Floats:
        windows = _by_segment(knots)
        rises = windows[..., 1:] - windows[..., :1]
        upper = np.einsum("pk,...k->...p", _FROM_RISES, rises)
        per_sample = upper / float(self.segment_samples) ** np.arange(1, 4)
        return np.concatenate([windows[..., :1], per_sample], axis=-1)

    def truth(self, sample: int) -> list[dict[str, Any]]:
        """Return a row for each signal on the air, from the cubics that the kernels follow."""
        scenario, settings = self._scenario, self._scenario.settings
        segment, within = divmod(sample - self.first_sample, self.segment_samples)

        def at(cubics: Floats, derivative: int = 0) -> Any:
            return polyval(within, polyder(np.moveaxis(cubics[..., segment, :], -1, 0), derivative))

        def columns(signal: Signal) -> dict[str, Any]:
            per_m = signal.carrier_hz / LIGHT_M_S
            return {
                "pseudorange_m": at(self.code_m[signal]),
                "carrier_cycles": at(self.carrier_m[signal]) * per_m,
                "doppler_hz": -at(self.carrier_m[signal], 1) * per_m * settings.samp_rate,
                "cn0_dbhz": np.full(len(azimuth), settings.signal_cn0_dbhz(signal)),
                "azimuth_deg": azimuth,
                "elevation_deg": elevation,
                "ionosphere_m": at(self._ionosphere[signal]),
                "troposphere_m": at(self._troposphere),
            }

        azimuth, elevation = np.degrees(azimuth_elevation(at(self._direction)))
        by_signal = {signal: columns(signal) for signal in settings.signals}
        epoch = {"time_s": sample / settings.samp_rate, "sample": sample - scenario.first_sample}
        return [
            epoch
            | {"satellite": satellite_name(prn), "signal": signal.name}
            | {key: float(column[row]) for key, column in by_signal[signal].items()}
            for row, prn in enumerate(scenario.sky.prns)
            for signal in settings.signals
            if self.on_air[row, segment] and scenario.sends(prn, signal)
        ]


def _by_segment(knots: Any) -> Any:
    return sliding_window_view(knots, 4, axis=-1)[..., ::3, :]
