from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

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
def refine(
    samples: NDArray[Any],
    replica: NDArray[Any],
    carrier_cycles: float,
    lag: float,
    doppler: float,
    lanes: int,
    /,
) -> tuple[float, float, float, float]: ...
