"""Each satellite's rows of a search, reduced to what a decision needs."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from .. import _search


class HighestCell(NamedTuple):
    """The highest for its Doppler row. Each has a floor of its own: a spur raises only some."""

    column: int  # of the Doppler frequencies
    lag: int
    power: float
    mean: float  # of its row's powers
    dispersion: float  # their variance over the squared mean
    usual_mean: float  # these two are medians over the rows
    usual_dispersion: float


def highest_cells(stats: NDArray[Any], lags: int) -> list[HighestCell]:
    """Takes ROW_STATS [satellite, doppler]."""
    return list(map(HighestCell._make, _search.highest_cells(stats, lags)))
