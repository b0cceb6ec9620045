"""Holds the latest samples of a stream, and despreads symbols from them."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute.backends import CpuBackend
from ..compute.bursts.cpu import SYMBOL, despread
from ..compute.search.extent import largest_and_mean
from ..core.errors import log
from .frames import BurstFormat


class Despreader:
    def __init__(self, burst_format: BurstFormat, samp_rate: float, backend: CpuBackend) -> None:
        self.format, self.samp_rate, self._backend = burst_format, samp_rate, backend
        self.chip_samples = samp_rate / burst_format.chip_rate_hz
        self._store = np.empty(0, np.complex64)
        self._origin = self._needed = self.end = 0  # indices in the stream; the store's is first
        self._warned = False

    def append(self, samples: NDArray[Any]) -> None:
        if self.end + len(samples) > self._origin + len(self._store):
            kept = self._store[self._needed - self._origin : self.end - self._origin]
            if (size := 3 * (len(kept) + len(samples)) // 2) > len(self._store):
                self._store = np.empty(2 * size, np.complex64)
            self._store[: len(kept)], self._origin = kept, self._needed
        added = self._store[self.end - self._origin :][: len(samples)]
        added[:] = samples
        self.end += len(samples)
        if len(added) and not math.isfinite(largest_and_mean(added, self._backend)[0]):
            added[~np.isfinite(added)] = 0
            if not self._warned:
                log.warning("some samples are NaN or infinite and were left out; check the format")
            self._warned = True

    def forget_before(self, sample: int) -> None:
        self._needed = min(max(self._needed, sample), self.end)

    def samples(self, first: int, count: int) -> NDArray[np.complex64]:
        """Return samples that are not forgotten, with zeros beyond the end."""
        held = self._store[first - self._origin : self.end - self._origin][:count]
        return held if len(held) == count else np.pad(held, (0, count - len(held)))

    def despread(
        self, code: int, first: int, starts: Any, cycles: Any, hertz: Any, reach: int
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return sums [symbol, tap] from symbol `first` on, and the power that noise would give.

        Each symbol has its start in the stream, and its carrier's phase there and frequency. Taps
        are a quarter of a chip apart, `reach` either side of the start.
        """
        chips, symbols = self.format.symbol_chips, np.empty(len(starts), SYMBOL)
        symbols["start"], symbols["cycles"] = starts - self._origin, cycles
        symbols["cycles_per_sample"] = hertz / self.samp_rate
        symbols["first_chip"] = (
            (first + np.arange(len(starts))) * chips % self.format.codes.shape[1]
        )
        held, levels = self._store[: self.end - self._origin], _levels(self.format, code)
        sums, noise = despread(
            self._backend, held, levels, symbols, self.chip_samples, chips, reach
        )
        return sums.astype(complex), noise.astype(float)


@lru_cache(maxsize=32)
def _levels(burst_format: BurstFormat, code: int) -> NDArray[np.float32]:
    chips = burst_format.codes[code]
    return 1 - 2 * np.resize(chips, len(chips) + burst_format.symbol_chips).astype(np.float32)
