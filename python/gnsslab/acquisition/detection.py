"""Decides from a search's cells which satellites are there, and measures those."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compute.search.correlator import Correlator, Samples
from ..compute.search.highest_cell import HighestCell, highest_cells
from ..compute.search.peaks import Cell, Peak, refine, strongest_dopplers_hz
from ..compute.search.spectrum import power_spectrum
from ..core.cancellation import check_cancelled
from . import interference
from .replicas import Replicas
from .threshold import Noise, threshold

_MOST_RIPPLE, _RIPPLE_SHOWS_PERIODS = 1.5, 30  # with that many, it shows as dispersion
_EDGE_CYCLES = 2  # in a period: so near the range's end, a peak may be a side lobe of one beyond
_REFINED_CYCLES = 0.8  # likewise: so near its cell, a peak is surely within reach of `refine`


class Verdict(NamedTuple):
    detected: bool
    above_noise: bool  # though perhaps not above what cross-correlation gives
    peak: Peak
    floor: float  # the mean power of a cell, for one period of the first component


class Correlation(NamedTuple):
    """A search that has been started."""

    held: Any  # its baseband, in the back end's memory
    indices: Sequence[int]  # of its satellites
    wait_for_stats: Callable[[], NDArray[Any]]


class Detector:
    def __init__(
        self, correlator: Correlator, replicas: Replicas, lines: NDArray[Any], pfa: float
    ) -> None:
        """`lines` is the share of a replica's power in each bin of a period's spectrum."""
        self._correlator, self._grid = correlator, correlator.grid
        self._replicas, self._pfa = replicas, pfa
        self._dopplers_hz: list[float] = self._grid.doppler_hz.tolist()
        turned = lines * replicas.one_lag
        self._line_weights = np.array([lines, turned.real, turned.imag], np.float32)

    def start(self, baseband: Any, indices: Sequence[int]) -> Correlation:
        held = self._correlator.hold(baseband)
        return Correlation(
            held, indices, self._correlator.search(held, np.array(indices, np.int32))
        )

    def decide(
        self, baseband: Samples, started: Correlation, real_share: float
    ) -> dict[int, Verdict]:
        grid = self._grid
        periods = grid.whole_periods(len(baseband))
        covered = min(len(baseband) / grid.lags, 1)
        noise = self._noise(baseband, periods, covered)
        plain = threshold(noise, self._pfa)
        highest = highest_cells(started.wait_for_stats(), grid.lags)
        ripple: float | None = None

        def stands_out(cell: HighestCell) -> bool:
            nonlocal ripple
            ratio = cell.power / cell.mean
            dispersion = periods > 1 and interference.dispersion(cell, grid.lags, noise)
            if dispersion and ratio <= threshold(noise, self._pfa, dispersion):
                return False
            if real_share or periods <= 1:
                # One period's cells are too scattered to show their dispersion.
                share = interference.row_excess(cell, grid.lags, noise)
                share = round(min(share + real_share, 0.99), 3)
                if ratio <= threshold(noise, self._pfa, real_share=share):
                    return False
            if ratio >= _MOST_RIPPLE * plain or periods >= _RIPPLE_SHOWS_PERIODS:
                return True
            if ripple is None:
                ripple = self._replicas.chip_ripple(baseband)
            # Twice over: a chance peak between two codes comes back in every search.
            return ratio > plain * (1 + 2 * ripple)

        terms, verdicts, found = noise.periods * sum(noise.weights) * covered, {}, []
        for index, cell in zip(started.indices, highest, strict=True):
            doppler_hz, above_noise = self._dopplers_hz[cell.column], cell.power > plain * cell.mean
            if above_noise and stands_out(cell):
                found.append(Cell(index, cell.lag, doppler_hz))
            peak = Peak(cell.lag, doppler_hz, cell.power / (terms * covered), 1 / covered)
            verdicts[index] = Verdict(False, above_noise, peak, cell.usual_mean / terms)
        for (index, _, _), peak in zip(found, self._measure(started.held, found), strict=True):
            verdicts[index] = Verdict(True, True, peak, verdicts[index].floor)
        return verdicts

    def _measure(self, baseband: Any, cells: list[Cell]) -> list[Peak]:
        check_cancelled()
        correlator, grid = self._correlator, self._grid
        edge_hz = grid.doppler_max_hz - _EDGE_CYCLES / grid.period_s
        near_edge = {n: cell for n, cell in enumerate(cells) if abs(cell.doppler_hz) > edge_hz}
        wait_for_dopplers = strongest_dopplers_hz(correlator, baseband, [*near_edge.values()])
        peaks = refine(correlator, baseband, cells)
        moved = {
            n: cell._replace(doppler_hz=true_hz)
            for (n, cell), true_hz in zip(near_edge.items(), wait_for_dopplers(), strict=True)
            if abs(true_hz - cell.doppler_hz) * grid.period_s > _REFINED_CYCLES
        }
        for n, beyond in zip(moved, refine(correlator, baseband, [*moved.values()]), strict=True):
            peaks[n] = max(peaks[n], beyond, key=lambda one: one.power)
        return peaks

    def _noise(self, baseband: Samples, periods: int, covered: float) -> Noise:
        grid, weights = self._grid, self._replicas.weights
        # The front end's bandwidth, with the replica's, sets how alike neighbouring lags are.
        spectrum = power_spectrum(baseband[None, : grid.lags], grid.lags)
        power, *at_one_lag = (self._line_weights @ spectrum).tolist()
        lag_likeness = abs(complex(*at_one_lag) / max(power, 1e-30)) ** 2
        angle = math.pi * covered * grid.doppler_step_hz * grid.period_s
        doppler_likeness = (math.sin(angle) / angle) ** 2
        # A lone period is tried with and without a sign change, which differ at most lags.
        signs = 1 if periods else (1 + 0.8 * covered) ** len(weights)
        return Noise(
            grid.lags * signs,
            len(grid.doppler_hz),
            max(periods, 1),
            weights,
            min(round(lag_likeness, 2), 0.99),
            min(doppler_likeness, 1 - 1e-6),
        )
