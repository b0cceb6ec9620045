"""Measures, from a search's own cells, the cross-correlation with other signals.

It repeats in every period, so it does not average out, and the cells vary more than noise would.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .threshold import Noise

_SIGMAS = 5  # by which an excess must stand out


def median(rows: NDArray[Any]) -> NDArray[Any]:
    """Over the last axis, and several times faster than NumPy's on arrays this small."""
    middle = rows.shape[-1] // 2
    return np.partition(rows, middle)[..., middle]


def dispersions(
    stats: NDArray[Any], rows: list[int], columns: NDArray[Any], lags: int, noise: Noise
) -> list[float]:
    """Return the cells' variance over their squared mean, or 0 where noise explains it.

    Takes ROW_STATS [satellite, doppler], the satellites wanted, and the Doppler of every peak.
    """
    means = np.maximum(stats["sum"], 1e-30) / lags
    by_row = stats["sum_of_squares"] / lags / means**2 - 1
    row_cells = lags * (1 - noise.lag_likeness)
    all_cells = row_cells * max(stats.shape[1] * (1 - noise.doppler_likeness) / 2, 1)

    def telling(values: NDArray[Any], cells: float) -> NDArray[Any]:
        chance = _SIGMAS * math.sqrt((2 + 6 / noise.periods) / cells)
        return values * (values > noise.dispersion() * (1 + chance))

    # All rows together show a slight excess, and the peak's row a local one. The peak itself,
    # which covers a lag or more, must not count.
    local = (by_row - (stats["peak"] / means - 1) ** 2 / row_cells)[np.arange(len(stats)), columns]
    largest = np.maximum(telling(median(by_row), all_cells), telling(local, row_cells)).tolist()
    # Rounded, so that thresholds can be cached.
    return [float(f"{min(largest[row], 0.999):.3g}") for row in rows]


def row_excess(stats: NDArray[Any], column: int, lags: int, noise: Noise) -> float:
    """Return the share of the peak's row that the usual row lacks, or 0 where noise explains it."""
    row_cells = lags * (1 - noise.lag_likeness)
    row = float(stats["sum"][column] - stats["peak"][column] * lags / row_cells)
    share = 1 - float(median(stats["sum"])) / max(row, 1e-30)
    return share if share > 3 / math.sqrt(row_cells) else 0.0
