"""Finds the starts of bursts, by correlating each code's sync head at every delay and frequency."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compute.backends import Backend
from ..compute.bursts import make_head_search
from ..compute.bursts.head_search import HeadGrid, Peaks
from .settings import ReceiverSettings

_MOST_HEAD_CHIPS = 1 << 15  # over which a clock error of 20 ppm moves the code by 0.7 chip
_SAME_START_CHIPS = 1.5
_MOST_LAGS = 128  # of one code and subcarrier, within the length of a head


class Candidate(NamedTuple):
    sample: float  # since the stream began
    subcarrier: int
    code: int
    frequency_hz: float  # from the subcarrier
    power: float


class Detector:
    def __init__(self, settings: ReceiverSettings, backend: Backend) -> None:
        self._settings, burst_format = settings, settings.air_interface
        head = np.repeat(burst_format.sync, burst_format.symbol_chips)[:_MOST_HEAD_CHIPS]
        self.grid = HeadGrid(
            settings.samp_rate,
            burst_format.chip_rate_hz,
            len(head),
            tuple(n * burst_format.subcarrier_spacing_hz for n in settings.subcarriers),
            settings.frequency_max_hz,
        )
        chips = [head ^ np.resize(burst_format.codes[n], len(head)) for n in settings.codes]
        self._search = make_head_search(backend, self.grid, 1 - 2 * np.array(chips, np.int8))

    def starts(self, samples: NDArray[Any], origin: int) -> list[Candidate]:
        """Search the whole blocks in samples that begin at that index of the stream."""
        peaks, settings = self._strongest(self._search.search(samples)), self._settings
        same_samples = _SAME_START_CHIPS * self.grid.lag_samples
        # A strong head passes at many frequencies. Keep the best of each run of close starts.
        order = np.lexsort((peaks.sample, peaks.code, peaks.carrier))
        sample, carrier, code, hertz, power = (column[order] for column in peaks)
        is_new = (np.diff(sample) > same_samples) | (np.diff(code) != 0) | (np.diff(carrier) != 0)
        runs = np.split(np.arange(len(order)), np.flatnonzero(is_new) + 1)
        candidates, carriers_hz = [], np.array(self.grid.carriers_hz)
        for run in runs:
            while len(run):
                n = run[power[run].argmax()]
                # The ranges of close subcarriers overlap.
                offsets = self.grid.carriers_hz[carrier[n]] + hertz[n] - carriers_hz
                nearest = int(np.abs(offsets).argmin())
                where = settings.subcarriers[nearest], settings.codes[code[n]], offsets[nearest]
                start = origin + float(sample[n])
                candidates.append(Candidate(start, *where, float(power[n])))
                run = run[np.abs(sample[run] - sample[n]) > same_samples]
        return sorted(candidates)

    def _strongest(self, peaks: Peaks) -> Peaks:
        """Thin the peaks out: a strong burst with a short code gives them almost everywhere."""
        lags = (peaks.sample // self.grid.lag_samples).astype(np.int64)
        signals = peaks.code * len(self.grid.carriers_hz) + peaks.carrier
        by_power = np.argsort(-peaks.power)
        best = by_power[np.unique((signals << 32 | lags)[by_power], return_index=True)[1]]
        groups = signals << 32 | lags // self.grid.head_chips
        best = best[np.lexsort((-peaks.power[best], groups[best]))]
        ranks = np.arange(len(best)) - groups[best].searchsorted(groups[best])
        return Peaks(*(column[best[ranks < _MOST_LAGS]] for column in peaks))
