"""Acquisition as first published for GPUs: a sum of its own for every cell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compute.backends import Backend
from . import kernel


def direct_sum(
    backend: Backend, samples: NDArray[Any], code: NDArray[Any], cycles_per_sample: NDArray[Any]
) -> NDArray[np.float32]:
    """Return the maximum-likelihood surface [doppler, lag], with one sum for each cell."""
    count = len(samples)
    if backend.name == "cuda":
        import cupy

        inputs = [cupy.asarray(samples, np.complex64)]
        inputs += [cupy.asarray(values, np.float32) for values in (code, cycles_per_sample)]
        power = cupy.empty((len(cycles_per_sample), count), np.float32)
        launch = kernel("acquisition.cu", "direct_sum")
        launch((count // 1024 + 1, len(power)), (1024,), (*inputs, np.int32(count), power))
        return np.asarray(power.get())
    mixed = samples * np.exp(-2j * np.pi * np.outer(cycles_per_sample, np.arange(count)))
    parts = np.concatenate([mixed.real, mixed.imag])
    sums = np.array([parts @ np.roll(code, lag) for lag in range(count)]).T / count
    return np.asarray((sums**2).reshape(2, -1, count).sum(axis=0), np.float32)
