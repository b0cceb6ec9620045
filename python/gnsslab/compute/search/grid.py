"""The cells of a search, and how a window of samples is divided for it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# These mirror DopplerBin, RowStats, Cell and SumShape in search.h.
DOPPLER_BIN = np.dtype([("spectrum", "i4"), ("shift", "i4"), ("drift", "f4")])
ROW_STATS = np.dtype([("lag", "i4"), ("peak", "f4"), ("sum", "f8"), ("sum_of_squares", "f8")])
CELL = np.dtype([("lag", "f8"), ("doppler", "f8"), ("satellite", "i8")])
SUM_SHAPE = np.dtype(
    [("count", "i8"), ("carrier_cycles", "f8")]
    + [(name, "i4") for name in ("period_samples", "components", "periods", "parts", "lags")],
    align=True,
)


@dataclass(frozen=True)
class Grid:
    """A block is two code periods, so that it holds one whole period at every lag.

    No sign change falls inside that period, and a shift of the block's spectrum by one bin is half
    a cycle of Doppler over it. Finer steps mix the block by each of `substeps` parts of a bin.
    """

    period_s: float
    lags: int  # samples in a code period
    carrier_hz: float
    substeps: int
    doppler_max_hz: float

    @property
    def bins(self) -> int:
        return 2 * self.lags

    @property
    def rate(self) -> float:
        return self.lags / self.period_s

    @property
    def doppler_step_hz(self) -> float:
        return 1 / (2 * self.period_s * self.substeps)

    @cached_property
    def _steps(self) -> NDArray[np.int64]:
        reach = math.ceil(self.doppler_max_hz / self.doppler_step_hz - 1e-9)
        return np.arange(-reach, reach + 1)

    @cached_property
    def doppler_hz(self) -> NDArray[np.float64]:
        return self._steps * self.doppler_step_hz

    @cached_property
    def doppler_bins(self) -> NDArray[Any]:
        bins = np.empty(len(self._steps), DOPPLER_BIN)
        bins["spectrum"] = self._steps % self.substeps
        bins["shift"] = self._steps // self.substeps % self.bins
        bins["drift"] = -self.doppler_hz / self.carrier_hz / 2
        return bins

    def whole_periods(self, sample_count: int) -> int:
        """Return the periods that a window holds at every lag. With none, it is a lone period."""
        return max(math.floor(sample_count / self.lags + 0.01) - 1, 0)
