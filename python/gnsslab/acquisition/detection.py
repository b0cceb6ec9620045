"""Decides from a search's cells which satellites are there, and measures those."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compute.search.correlator import Correlator, Samples
from ..compute.search.peaks import Cell, Peak, refine, strongest_dopplers_hz
from ..compute.search.spectrum import power_spectrum
from ..core.cancellation import check_cancelled
from . import interference
from .replicas import Replicas
from .threshold import Noise, threshold

_MOST_RIPPLE, _RIPPLE_SHOWS_PERIODS = 1.5, 30  # with that many, it shows as dispersion
_EDGE_CYCLES = 2  # in a period: so near the range's end, a peak may be a side lobe of one beyond
_SAME_CYCLES = 0.25  # likewise: the peak's own Doppler, as nearly as that check can tell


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
        stats = started.wait_for_stats()

        # Each Doppler row has a floor of its own: a spur raises some rows and not others.
        means = np.maximum(stats["sum"] / grid.lags, 1e-30)
        ratios = stats["peak"] / means
        columns = ratios.argmax(axis=1)
        best = (np.arange(len(stats)), columns)
        terms = noise.periods * sum(noise.weights)
        floors = interference.median(means) / (terms * covered)
        powers = stats["peak"][best] / (terms * covered**2)
        lags, dopplers_hz = stats["lag"][best].tolist(), grid.doppler_hz[columns].tolist()

        ratios, ripple = ratios[best].tolist(), cache(partial(self._replicas.chip_ripple, baseband))
        rows = [row for row, ratio in enumerate(ratios) if ratio > plain]
        if rows and periods > 1:
            dispersions = interference.dispersions(stats, rows, columns, grid.lags, noise)
            rows = [
                row
                for row, dispersion in zip(rows, dispersions, strict=True)
                if not dispersion or ratios[row] > threshold(noise, self._pfa, dispersion)
            ]

        def stands_out(row: int) -> bool:
            if real_share or periods <= 1:
                # One period's cells are too scattered to show their dispersion.
                share = interference.row_excess(stats[row], columns[row], grid.lags, noise)
                share = round(min(share + real_share, 0.99), 3)
                if ratios[row] <= threshold(noise, self._pfa, real_share=share):
                    return False
            is_clear = ratios[row] >= _MOST_RIPPLE * plain or periods >= _RIPPLE_SHOWS_PERIODS
            # Twice over: a chance peak between two codes comes back in every search.
            return bool(is_clear or ratios[row] > plain * (1 + 2 * ripple()))

        rows = list(filter(stands_out, rows))
        cells = [Cell(started.indices[row], lags[row], dopplers_hz[row]) for row in rows]
        measured = dict(zip(rows, self._measure(started.held, cells), strict=True))
        return {
            index: Verdict(
                row in measured,
                ratios[row] > plain,
                measured.get(row) or Peak(lags[row], dopplers_hz[row], power, 1 / covered),
                floor,
            )
            for row, (index, power, floor) in enumerate(
                zip(started.indices, powers.tolist(), floors.tolist(), strict=True)
            )
        }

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
            if abs(true_hz - peaks[n].doppler_hz) * grid.period_s > _SAME_CYCLES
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
