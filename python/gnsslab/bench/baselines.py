"""The published methods, kept as they are described for comparison with the product's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute.backends import Backend

_DIRECT_SUM = """
extern "C" __global__ void direct_sum(const float2* x, const float* code, const float* cycles,
                                      int count, float* power) {
    const int lag = blockIdx.x * blockDim.x + threadIdx.x;
    if (lag >= count) return;
    float re = 0, im = 0;
    for (int k = 0; k < count; ++k) {
        float sine, cosine;
        sincospif(-2 * cycles[blockIdx.y] * k, &sine, &cosine);
        const float chip = code[k >= lag ? k - lag : k - lag + count];
        re += chip * (x[k].x * cosine - x[k].y * sine);
        im += chip * (x[k].x * sine + x[k].y * cosine);
    }
    power[blockIdx.y * count + lag] = (re * re + im * im) / count / count;
}
"""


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
        kernel = cupy.RawKernel(_DIRECT_SUM, "direct_sum")
        kernel((count // 1024 + 1, len(power)), (1024,), (*inputs, np.int32(count), power))
        return np.asarray(power.get())
    mixed = samples * np.exp(-2j * np.pi * np.outer(cycles_per_sample, np.arange(count)))
    parts = np.concatenate([mixed.real, mixed.imag])
    sums = np.array([parts @ np.roll(code, lag) for lag in range(count)]).T / count
    return np.asarray((sums**2).reshape(2, -1, count).sum(axis=0), np.float32)
