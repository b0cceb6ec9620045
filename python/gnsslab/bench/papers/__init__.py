"""The published methods, kept as they are described, for comparison with the product's."""

from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
# Every this many samples are checked: a prime, so that they fall on all threads of a block.
CHECK_STRIDE = 997


def kernel(file: str, name: str) -> Any:
    from ...compute import gpu

    return gpu.kernel(str(FOLDER / file), name)


def block_count(samples: int, threads: int, each: int) -> int:
    """Return M for N threads a block and K samples a thread: the B1 paper's equation 6."""
    return -(-samples // (threads * each))
