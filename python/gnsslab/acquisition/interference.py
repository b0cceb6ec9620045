"""Measures, from a search's own cells, the cross-correlation with other signals.

It repeats in every period, so it does not average out, and the cells vary more than noise would.
"""

import math

from ..compute.search.highest_cell import HighestCell
from .threshold import Noise

_SIGMAS = 5  # by which an excess must stand out


def dispersion(cell: HighestCell, lags: int, noise: Noise) -> float:
    """Return the cells' variance over their squared mean, or 0 where noise explains it."""
    row_cells, by_noise = lags * (1 - noise.lag_likeness), noise.dispersion()
    all_cells = row_cells * max(noise.dopplers * (1 - noise.doppler_likeness) / 2, 1)
    # All rows together show a slight excess, and the peak's row a local one. The peak itself,
    # which covers a lag or more, must not count.
    local = cell.dispersion - (cell.power / cell.mean - 1) ** 2 / row_cells
    largest = 0.0
    for value, cells in (cell.usual_dispersion, all_cells), (local, row_cells):
        if value > by_noise * (1 + _SIGMAS * math.sqrt((2 + 6 / noise.periods) / cells)):
            largest = max(largest, value)
    # Rounded, so that thresholds can be cached.
    return largest and float(f"{min(largest, 0.999):.3g}")


def row_excess(cell: HighestCell, lags: int, noise: Noise) -> float:
    """Return the share of the peak's row that the usual row lacks, or 0 where noise explains it."""
    row_cells = lags * (1 - noise.lag_likeness)
    share = 1 - cell.usual_mean / max(cell.mean - cell.power / row_cells, 1e-30)
    return share if share > 3 / math.sqrt(row_cells) else 0.0
