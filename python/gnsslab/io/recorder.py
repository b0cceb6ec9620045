"""Writes a simulator's output to a recording."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any, Protocol, TypedDict

from numpy.typing import NDArray

from ..core.errors import InputError, log
from ..core.files import STANDARD_STREAM, append_whole
from ..core.progress import progress_bar
from .formats import SampleFormat, clipping_warning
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


class StandardOutput:
    """Takes a recording's place. Only the samples go out."""

    def __init__(self, sample_format: SampleFormat) -> None:
        if sys.stdout.isatty():
            raise InputError(
                "samples cannot go to a terminal; pipe them to a program, or give a name"
            )
        self.format, self.data_path = sample_format, Path(STANDARD_STREAM)
        self.global_fields: dict[str, Any] = {}
        self.capture_fields: dict[str, Any] = {}
        self.annotations: list[dict[str, Any]] = []

    def describe(self, metadata: Mapping[str, Mapping[str, Any]]) -> None:
        self.global_fields |= metadata["global"]
        self.capture_fields |= metadata["capture"]

    def open(self) -> None:
        sys.stdout.flush()

    def write(self, samples: NDArray[Any]) -> None:
        try:
            with FileIO(sys.stdout.fileno(), "w", closefd=False) as file:
                append_whole(file, samples.data.cast("B"), self.format.item.itemsize)
        except BrokenPipeError:
            raise BrokenPipeError from None  # with its errno, click would make it status 1
        except OSError as error:
            raise InputError(f"standard output cannot be written: {error.strerror}") from None

    def close(self) -> None:
        pass


Writer = RecordingWriter | StandardOutput


def open_writer(
    name: str | os.PathLike[str],
    sample_format: SampleFormat,
    inputs: Iterable[str | Path | None] = (),
) -> Writer:
    if name == STANDARD_STREAM:
        return StandardOutput(sample_format)
    return RecordingWriter(name, sample_format, inputs)


def record(
    writer: Writer, simulator: Simulator, total: int | None, fill: Callable[[int, Any], None]
) -> RecordingSummary:
    """Record `total` samples, which `fill` renders a chunk at a time, given its first sample.

    Standard output needs no `total`, and then runs until its reader leaves.
    """
    if isinstance(writer, RecordingWriter):
        if total is None:
            raise InputError("the run has no end; give duration_s (--duration)")
        writer.check_space(total)
    writer.describe(simulator.metadata())
    began = time.perf_counter()
    buffer = writer.format.empty(min(total or CHUNK_SAMPLES, CHUNK_SAMPLES))
    writer.open()
    try:
        with progress_bar(total or 0) as progress:
            for first in range(0, total, len(buffer)) if total else count(0, len(buffer)):
                chunk = buffer[: total - first] if total else buffer
                fill(first, chunk)
                writer.write(chunk)
                progress.update(len(chunk))
    finally:
        writer.global_fields["gnsslab:clipped_samples"] = simulator.clipped_samples
        writer.close()

    assert total is not None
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
