"""Progress bars on standard error, shown only on a terminal."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


class _Bar(tqdm):
    """tqdm's own would leave a thread behind, and its lock settles multiprocessing's method."""

    monitor_interval = 0


_Bar.set_lock(threading.RLock())


@contextmanager
def progress_bar(total: int, unit: str = "S") -> Iterator[Any]:
    """Yield a bar, whose `update` takes the number of units just done."""
    with _Bar(total=total, unit=unit, unit_scale=True, delay=0.5, leave=False, disable=None) as bar:
        yield bar
