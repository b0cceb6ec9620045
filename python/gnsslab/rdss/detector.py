"""Finds the starts of bursts, by correlating each code's sync head at every delay and frequency."""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ..compute.backends import Backend
from ..compute.search import make_correlator
from ..compute.search.grid import Grid
from ..signals.signal import chip_spectrum
from .frames import BurstFormat

_MOST_HEAD_CHIPS = 1 << 15
_FEWEST_PERIOD_CHIPS = 1 << 10
_FALSE_STARTS_PER_S = 2  # which cost only an attempt to decode
_MOST_STARTS = 4  # of one code, in one period


class Candidate(NamedTuple):
    chips: float  # since the stream began
    subcarrier: int
    code: int
    frequency_hz: float
    power: float


class Detector:
    """Works in periods of the head's length, on baseband at two to four samples a chip."""

    def __init__(
        self,
        burst_format: BurstFormat,
        codes: tuple[int, ...],
        frequency_max_hz: float,
        backend: Backend,
    ) -> None:
        self._codes = codes
        head = np.repeat(burst_format.sync, burst_format.symbol_chips)[:_MOST_HEAD_CHIPS]
        self.period_chips = chips = max(len(head), _FEWEST_PERIOD_CHIPS)
        lags = 1 << (2 * chips - 1).bit_length()
        self.grid = Grid(chips / burst_format.chip_rate_hz, lags, math.inf, 1, frequency_max_hz)

        levels = np.array(
            [1.0 - 2.0 * (head ^ np.resize(burst_format.codes[n], len(head))) for n in codes]
        )
        lines = np.fft.fftfreq(lags, 1 / lags).astype(int)
        shape = chip_spectrum(np.ones(1), lines / chips) * (np.abs(lines) < chips)
        replicas = scipy.fft.ifft(scipy.fft.fft(levels, chips)[:, lines % chips] * shape).real
        self.correlator = make_correlator(backend, self.grid, replicas[:, None].astype(np.float32))
        cells_per_s = 3 * len(codes) * len(self.grid.doppler_hz) * self.grid.rate
        self.threshold = math.log(cells_per_s / _FALSE_STARTS_PER_S)

    def starts(self, two_periods: NDArray[Any], period: int, subcarrier: int) -> list[Candidate]:
        """Return what may start in the first of two periods of baseband."""
        stats = self.correlator.search(two_periods, np.arange(len(self._codes), dtype=np.int32))()
        ratios = stats["peak"] / np.maximum(stats["sum"] / self.grid.lags, 1e-30)
        candidates = []
        for row in np.flatnonzero(ratios.max(axis=1) > self.threshold):
            lags: list[int] = []
            for column in np.argsort(-stats["peak"][row]):
                lag = int(stats["lag"][row, column])
                is_new = all(abs(lag - other) > 4 for other in lags)
                if ratios[row, column] > self.threshold and is_new and len(lags) < _MOST_STARTS:
                    lags.append(lag)
                    chips = (period + lag / self.grid.lags) * self.period_chips
                    hertz, power = self.grid.doppler_hz[column], stats["peak"][row, column]
                    candidates.append(
                        Candidate(chips, subcarrier, self._codes[row], float(hertz), float(power))
                    )
        return candidates
