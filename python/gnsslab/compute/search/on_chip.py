"""How to split a transform for lib/cuda/search_on_chip.cu."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

MOST_BINS = 16384
_LARGEST_RADIX = 16
_MOST_THREAD_BINS = 40  # half as many powers stay in its registers


class Split(NamedTuple):
    radices: tuple[int, ...]
    threads: int

    def work(self, bins: int) -> int:
        """Return the points that all passes go through, those of idle threads included."""
        return sum(-(-bins // (r * self.threads)) * r * self.threads for r in self.radices)

    def shared_bytes(self, bins: int) -> int:
        return 8 * (bins + bins // self.radices[-1])

    @property
    def macros(self) -> dict[str, int]:
        return {"RADICES": int.from_bytes(bytes(self.radices), "little"), "THREADS": self.threads}


@cache
def best_split(bins: int, shared_bytes: int) -> Split | None:
    """Return None for a length that is too long, or has a large prime factor."""
    splits = [
        Split((*others, last), threads)
        for last in range(2, _LARGEST_RADIX + 1, 2)
        if bins % last == 0 and bins <= MOST_BINS
        for others in _factorisations(bins // last, _LARGEST_RADIX)
        for threads in range(512, 127, -32)
        if 1 <= len(others) <= 4 and bins <= _MOST_THREAD_BINS * threads
    ]
    fitting = [split for split in splits if split.shared_bytes(bins) <= shared_bytes]
    # The least shared memory lets the most blocks run side by side.
    return min(fitting, key=lambda s: (len(s.radices), -s.radices[-1], s.work(bins)), default=None)


def _factorisations(number: int, largest: int) -> Iterator[tuple[int, ...]]:
    if number == 1:
        yield ()
    for factor in range(2, min(largest, number) + 1):
        if number % factor == 0:
            yield from ((factor, *rest) for rest in _factorisations(number // factor, factor))
