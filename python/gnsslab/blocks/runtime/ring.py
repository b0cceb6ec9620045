"""Page-locks the scheduler's buffer, so that the GPU copies straight into the flowgraph."""

import threading
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ...compute.backends import Backend, CudaBackend

# Two blocks can share a ring, and it must stay locked until both have finished with it.
_users: Counter[int] = Counter()
_users_guard = threading.Lock()


class RingLock:
    """Holds for one run: buffers move when a flowgraph restarts."""

    def __init__(self, backend: Backend, window: NDArray[Any]) -> None:
        self._held: tuple[CudaBackend, int] | None = None
        if isinstance(backend, CudaBackend) and (ring := find_ring(window.ctypes.data)):
            with _users_guard:
                if _users[ring[0]] or backend.page_lock(*ring):
                    _users[ring[0]] += 1
                    self._held = (backend, ring[0])

    def release(self) -> None:
        if self._held:
            (backend, address), self._held = self._held, None
            with _users_guard:
                _users[address] -= 1
                if not _users[address]:
                    backend.page_unlock(address)


def find_ring(address: int) -> tuple[int, int] | None:
    """Return the start and size of the two back-to-back mappings of the ring that holds it."""
    mappings = []
    for line in Path("/proc/self/maps").read_text(errors="replace").splitlines():
        span, access, *backing = line.split()
        begin, end = (int(edge, 16) for edge in span.split("-"))
        if access == "rw-s":
            mappings.append((begin, end, backing[1:]))
    for first, second in pairwise(mappings):
        twins = first[1] == second[0] and first[1] - first[0] == second[1] - second[0]
        if twins and first[2] == second[2] and first[0] <= address < first[1]:
            return first[0], second[1] - first[0]
    return None
