"""What a benchmark is given, and what it reports."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..compute.settings import ComputeSettings
from ..core.settings import Flag, OptionalNumber, flag, number

T = TypeVar("T")
REAL_TIME = "times real time"


class Options(ComputeSettings):
    """A step gets these with the back end chosen: cuda or cpu."""

    samp_rate: OptionalNumber = number(
        None,
        "For capacity and chain.",
        "Hz",
        3e6,
        1e9,
        unset="75M; RDSS 25M; CPU chain 10M",
        option="--rate",
    )
    quick: Flag = flag(False, "Tiny problems: a check that all runs, not a timing.")

    @property
    def on_gpu(self) -> bool:
        return self.backend == "cuda"

    @property
    def compute(self) -> dict[str, Any]:
        """Return the keywords that put an engine or a block on this back end."""
        return {"backend": self.backend, "threads": self.threads}

    def size(self, gpu: T, cpu: T, quick: T) -> T:
        return quick if self.quick else gpu if self.on_gpu else cpu


class Curves(NamedTuple):
    title: str  # in lower case and with _ between its words, also the file's name
    x_label: str
    y_label: str
    x: list[float]
    series: dict[str, list[float]]
    logarithmic: str = ""  # the axes that are: x, y or xy


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    note: str = ""
    error_db: float | None = None  # of the timed code's output, against the reference
    curves: Curves | None = None


Figures = Iterator[Figure]


class WrongResultError(Exception):
    """A fast result counts only if it is right."""


def checked_db(result: NDArray[Any], expected: NDArray[Any], *, worst_db: float = -60) -> float:
    """Return the error's power relative to the reference's, or raise if it is too large."""
    ratio = np.linalg.norm(result - expected) / np.linalg.norm(expected)
    error_db = 20 * math.log10(ratio + 1e-15)
    if not error_db < worst_db:
        raise WrongResultError(f"the output differs from the reference by {error_db:.0f} dB")
    return round(error_db, 1)
