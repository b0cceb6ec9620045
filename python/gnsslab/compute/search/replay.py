"""A short search takes longer to set up than to run, so its launches are noted and made again.

A CUDA graph will not do: its capture fails if another thread plans an FFT or waits for the card.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .correlator import Begun, Resampling

Launch = Callable[[], object]


class Launcher:
    """Starts kernels, transforms and copies. What it notes keeps their arrays and plans alive."""

    def __init__(self) -> None:
        self._noted: list[Launch] | None = None

    def __call__(self, start: Callable[..., object], *arguments: Any, **keywords: Any) -> None:
        start(*arguments, **keywords)
        if self._noted is not None:
            self._noted.append(partial(start, *arguments, **keywords))

    @contextmanager
    def noting(self) -> Iterator[list[Launch]]:
        self._noted = []
        try:
            yield self._noted
        finally:
            self._noted = None


class Replay(NamedTuple):
    """`Correlator.begin` for windows of one length. Each fills the same arrays."""

    staged: NDArray[Any]  # the page-locked samples that the first launch sends
    launches: list[Launch]
    begun: Begun

    def begin(self, samples: NDArray[Any], job: Resampling) -> Begun:
        # The launches' arguments are fixed, so the mean and gain are applied on the way in.
        is_real = samples.dtype.kind == "f"
        np.subtract(samples, job.mean.real if is_real else job.mean, out=self.staged)
        parts = self.staged.view(np.float32)
        parts *= job.gain
        for launch in self.launches:
            launch()
        return self.begun
