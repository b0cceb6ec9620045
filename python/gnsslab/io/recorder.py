"""Writes a simulator's output to a recording."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypedDict

from ..core.errors import log
from ..core.progress import progress_bar
from .formats import clipping_warning
from .recording import RecordingWriter

CHUNK_SAMPLES = 1 << 21


class Simulator(Protocol):
    clipped_samples: int

    @property
    def backend(self) -> Any: ...

    def metadata(self) -> dict[str, dict[str, Any]]: ...


class RecordingSummary(TypedDict):
    path: Path  # of the samples
    samples: int
    samp_rate: float
    center_freq: float
    description: str
    clipped_samples: int
    backend: str
    real_time_factor: float


def record(
    writer: RecordingWriter, simulator: Simulator, total: int, fill: Callable[[int, Any], None]
) -> RecordingSummary:
    """Record `total` samples, which `fill` renders a chunk at a time, given its first sample."""
    writer.check_space(total)
    writer.describe(simulator.metadata())
    began = time.perf_counter()
    buffer = writer.format.empty(min(total, CHUNK_SAMPLES))
    writer.open()
    try:
        with progress_bar(total) as progress:
            for first in range(0, total, len(buffer)):
                chunk = buffer[: total - first]
                fill(first, chunk)
                writer.write(chunk)
                progress.update(len(chunk))
    finally:
        writer.global_fields["gnsslab:clipped_samples"] = simulator.clipped_samples
        writer.close()

    if simulator.clipped_samples:
        log.warning("%s", clipping_warning(simulator.clipped_samples))
    samp_rate = writer.global_fields["core:sample_rate"]
    return RecordingSummary(
        path=writer.data_path,
        samples=total,
        samp_rate=samp_rate,
        center_freq=writer.capture_fields["core:frequency"],
        description=writer.global_fields["core:description"],
        clipped_samples=simulator.clipped_samples,
        backend=simulator.backend.description,
        real_time_factor=total / samp_rate / (time.perf_counter() - began),
    )
