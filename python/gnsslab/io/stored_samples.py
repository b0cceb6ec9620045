"""What a container says of its samples, and the reading of those that lie in it as plain bytes."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, log
from .segments import Segment


@dataclass(frozen=True)
class StoredSamples:
    path: Path
    part: np.dtype[Any]  # of I, of Q, or of a real sample
    is_real: bool
    channels: int
    sample_count: int
    # Given the first sample and a count, returns float32 [count, channels * parts], full scale 1.
    read: Callable[[int, int], NDArray[np.float32]]
    samp_rate: float | None = None
    segments: Sequence[Segment] = (Segment(),)
    fields: dict[str, Any] = field(default_factory=dict)
    annotations: Sequence[dict[str, Any]] = ()


class Extent(NamedTuple):
    """Samples with no header among them, up to the next extent's."""

    first_sample: int
    first_byte: int


def plain_samples(
    path: Path, datatype: str, extents: Sequence[Extent], end_byte: int, channels: int = 1
) -> StoredSamples:
    """`datatype` is spelt as in SigMF. A file that was cut may end before its last extents."""
    spelled = re.fullmatch(r"([cr])(f(?:32|64)|[iu](?:8|16|32))(?:_([lb])e)?", datatype)
    if not spelled:
        raise InputError(f"'{path}' has the unknown core:datatype {datatype}; give the format")
    order = ">" if spelled[3] == "b" else "<"
    part, is_real = np.dtype(f"{order}{spelled[2][0]}{int(spelled[2][1:]) // 8}"), spelled[1] == "r"
    width = channels * (1 if is_real else 2)
    held = [extent for extent in extents if extent.first_byte < end_byte]
    total = 0
    if held:
        count, spare = divmod(end_byte - held[-1].first_byte, width * part.itemsize)
        total = min(
            [held[-1].first_sample + count, *(e.first_sample for e in extents[len(held) :])]
        )
        if spare and total:
            log.warning("'%s' ends in the middle of a sample, which is left out", path)
    starts = [*(extent.first_sample for extent in held), total]

    def read(first: int, count: int) -> NDArray[np.float32]:
        n = bisect_right(starts, first) - 1
        pieces = []
        while count > 0:
            length = min(count, starts[n + 1] - first)
            offset = held[n].first_byte + (first - starts[n]) * width * part.itemsize
            pieces.append(_read(path, part, length * width, offset))
            first, count, n = first + length, count - length, n + 1
        stored = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        return _scaled(stored).reshape(-1, width)

    return StoredSamples(path, part, is_real, channels, total, read)


def _read(path: Path, part: np.dtype[Any], count: int, offset: int) -> NDArray[Any]:
    try:
        stored = np.fromfile(path, part, count, offset=offset)
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}") from None
    if len(stored) < count:
        raise InputError(f"'{path}' became shorter while it was being read")
    return stored


def _scaled(stored: NDArray[Any]) -> NDArray[np.float32]:
    parts = stored.astype(np.float32, copy=False)
    if stored.dtype.kind == "f":
        return parts
    top = np.iinfo(stored.dtype).max
    return parts / np.float32(top) if stored.dtype.kind == "i" else parts * np.float32(2 / top) - 1
