from typing import Any

from numpy.typing import NDArray

TILE_SAMPLES: int
STEP_SAMPLES: int

def supports(lanes: int) -> bool: ...
def render(
    channels: NDArray[Any],
    segment_samples: int,
    plan_start: int,
    pulses: NDArray[Any],
    tables: NDArray[Any],
    codes: NDArray[Any],
    overlays: NDArray[Any],
    noise_rms: float,
    seed: int,
    first: int,
    out: NDArray[Any],
    lanes: int,
    threads: int,
) -> int: ...
