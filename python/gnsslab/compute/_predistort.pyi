from typing import Any

from numpy.typing import NDArray

GROUP_TAPS: int

def predistort(
    model: NDArray[Any],
    groups: NDArray[Any],
    samples: NDArray[Any],
    first: int,
    out: NDArray[Any],
    lanes: int,
    threads: int,
) -> int: ...
def rms_while_on(samples: NDArray[Any]) -> float: ...
