from typing import Any

from numpy.typing import NDArray

NEARBY_LAGS: int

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
    /,
) -> None: ...
def correlate_nearby(
    samples: NDArray[Any],
    replica: NDArray[Any],
    period_samples: int,
    starts: NDArray[Any],
    cycles_per_sample: float,
    sums: NDArray[Any],
    lanes: int,
    /,
) -> None: ...
