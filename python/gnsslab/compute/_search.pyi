from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

NEARBY_LAGS: int
PERIOD_PARTS: int

def search_rows(
    spectra: NDArray[Any],
    replicas: NDArray[Any],
    first_turns: NDArray[Any],
    roots: NDArray[Any],
    lag_rows: NDArray[Any],
    dopplers: NDArray[Any],
    lone_period: bool,
    stats: NDArray[Any],
    lanes: int,
    threads: int,
    between_batches: Callable[[], None],
    /,
) -> None: ...
def highest_cells(
    stats: NDArray[Any], lags: int, /
) -> list[tuple[int, int, float, float, float, float, float]]: ...
def sum_nearby(
    samples: NDArray[Any],
    replicas: NDArray[Any],
    shape: NDArray[Any],
    cells: NDArray[Any],
    sums: NDArray[Any],
    lanes: int,
    threads: int,
    /,
) -> None: ...
def refine(
    sums: NDArray[Any], shape: NDArray[Any], cells: NDArray[Any], lanes: int, /
) -> list[tuple[float, float, float, float]]: ...
def power_spectrum(
    blocks: NDArray[Any],
    window: NDArray[Any] | None,
    first_turns: NDArray[Any],
    roots: NDArray[Any],
    lag_rows: NDArray[Any],
    spectrum: NDArray[Any],
    lanes: int,
    /,
) -> None: ...
def extent(values: NDArray[Any], lanes: int, threads: int, /) -> tuple[float, float, float]: ...
