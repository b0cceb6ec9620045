"""How to split a transform for lib/cuda/search_on_chip.cu."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

MOST_BINS = 16384
_LARGEST_RADIX = 16
_MOST_THREAD_BINS = 40  # half as many powers stay in its registers


class Split(NamedTuple):
    radices: tuple[int, ...]
    threads: int
    resident_blocks: int = 2
    outer: int = 1  # the radix of a first pass through device memory

    def work(self, bins: int) -> int:
        """Return the points that all passes go through, those of idle threads included."""
        return sum(-(-bins // (r * self.threads)) * r * self.threads for r in self.radices)

    @property
    def shared_bytes(self) -> int:
        bins = math.prod(self.radices)
        return 8 * (bins + bins // self.radices[-1])

    @property
    def macros(self) -> dict[str, int]:
        return {
            "RADICES": int.from_bytes(bytes(self.radices), "little"),
            "THREADS": self.threads,
            "RESIDENT_BLOCKS": self.resident_blocks,
            "OUTER": self.outer,
        }


# The signals' own lengths, each with the fastest split of those tried on an H100.
_MEASURED = {
    4096: Split((16, 16, 16), 256, 3),
    8192: Split((32, 16, 16), 256, 2),
    32768: Split((16, 16, 16), 256, 4, outer=8),
    65536: Split((16, 16, 16), 256, 4, outer=16),
}


@cache
def best_split(bins: int, shared_bytes: int) -> Split | None:
    """Return None for a length that is too long, or has a large prime factor."""
    if bins in _MEASURED and _MEASURED[bins].shared_bytes <= shared_bytes:
        return _MEASURED[bins]
    splits = [
        Split((*others, last), threads)
        for last in range(2, _LARGEST_RADIX + 1, 2)
        if bins % last == 0 and bins <= MOST_BINS
        for others in _factorisations(bins // last, _LARGEST_RADIX)
        for threads in range(512, 127, -32)
        if 1 <= len(others) <= 4 and bins <= _MOST_THREAD_BINS * threads
    ]
    fitting = [split for split in splits if split.shared_bytes <= shared_bytes]
    # The least shared memory lets the most blocks run side by side.
    return min(fitting, key=lambda s: (len(s.radices), -s.radices[-1], s.work(bins)), default=None)


def _factorisations(number: int, largest: int) -> Iterator[tuple[int, ...]]:
    if number == 1:
        yield ()
    for factor in range(2, min(largest, number) + 1):
        if number % factor == 0:
            yield from ((factor, *rest) for rest in _factorisations(number // factor, factor))
