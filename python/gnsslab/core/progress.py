"""Progress bars on standard error, shown only on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


@contextmanager
def progress_bar(total: int, unit: str = "S") -> Iterator[Any]:
    """Yield a bar, whose `update` takes the number of units just done."""
    with tqdm(total=total, unit=unit, unit_scale=True, delay=0.5, leave=False, disable=None) as bar:
        yield bar
