"""Sample formats."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class SampleFormat(NamedTuple):
    sigmf_name: str
    item: np.dtype[Any]  # one complex sample

    def empty(self, count: int) -> NDArray[Any]:
        """Return complex64 [count], or integers [count, 2]."""
        return np.empty(count, self.item)


FORMATS = {
    "cf32": SampleFormat("cf32_le", np.dtype("<c8")),
    "ci16": SampleFormat("ci16_le", np.dtype(("<i2", 2))),
    "ci8": SampleFormat("ci8", np.dtype(("i1", 2))),
}
STREAM_TYPES = ("complex", "sc16")  # as GNU Radio names them


def _parts(samples: NDArray[Any]) -> NDArray[Any]:
    return samples.view(np.float32).reshape(-1, 2) if samples.ndim == 1 else samples


def count_clipped(samples: NDArray[Any]) -> int:
    """Count the samples with I or Q beyond full scale or, for integers, at it."""
    parts = _parts(samples)
    limit = np.iinfo(parts.dtype).max - 1 if parts.dtype.kind == "i" else 1
    if parts.min(initial=0) >= -limit and parts.max(initial=0) <= limit:
        return 0
    within = (parts >= -limit) & (parts <= limit)
    return len(parts) - int(np.count_nonzero(within[:, 0] & within[:, 1]))


def convert(samples: NDArray[Any], target: SampleFormat) -> NDArray[Any]:
    """Return samples in another format. Full scale is 1, or the largest integer."""
    if samples.dtype == target.item.base:
        return samples
    parts = _parts(samples)
    if parts.dtype.kind == "i":
        parts = parts.astype(np.float32) / np.float32(np.iinfo(parts.dtype).max)
    if target.item.kind == "c":
        return parts.view(np.complex64)[:, 0]
    scaled = np.nan_to_num(np.clip(parts, -1, 1), copy=False) * np.iinfo(target.item.base).max
    return np.rint(scaled).astype(target.item.base)


def clipping_warning(count: int) -> str:
    return f"{count:,} samples lay beyond full scale and clip as integers; lower noise_dbfs"
