from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

FLOOR_LAGS: int

def search_heads(
    bands: NDArray[Any],
    thresholds: NDArray[Any],
    replicas: NDArray[Any],
    first_turns: NDArray[Any],
    roots: NDArray[Any],
    lag_rows: NDArray[Any],
    rows: int,
    row_bins: int,
    lanes: int,
    threads: int,
    between_batches: Callable[[], None],
    /,
) -> bytes: ...
def despread(
    samples: NDArray[Any],
    code: NDArray[Any],
    symbols: NDArray[Any],
    chip_samples: float,
    symbol_chips: int,
    sums: NDArray[Any],
    energies: NDArray[Any],
    lanes: int,
    threads: int,
    /,
) -> None: ...
def crc(message: bytes, length: int, polynomial: int, state: int, /) -> int: ...
def convolve(
    message: bytes, length: int, branch_symbols: NDArray[Any], rate: int, /
) -> NDArray[Any]: ...
def viterbi(gains: NDArray[Any], terminated: bool, bits: NDArray[Any], /) -> None: ...
