"""Writes a simulator's output to a recording."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypedDict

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
            raise  # the reader has left, which is no fault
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


class Stream(NamedTuple):
    writer: Writer
    simulator: Simulator
    fill: Callable[[int, Any], None]  # renders a chunk, given its first sample


def record(
    writer: Writer, simulator: Simulator, total: int | None, fill: Callable[[int, Any], None]
) -> RecordingSummary:
    return record_together([Stream(writer, simulator, fill)], total)[0]


def record_together(streams: Sequence[Stream], total: int | None) -> list[RecordingSummary]:
    """Record `total` samples of each stream, in step. All have one format.

    Standard output needs no `total`, and then runs until its reader leaves.
    """
    files = [one.writer for one in streams if isinstance(one.writer, RecordingWriter)]
    if files:
        if total is None:
            raise InputError("the run has no end; give duration_s (--duration)")
        files[0].check_space(total, files[1:])
    for writer, simulator, _ in streams:
        writer.describe(simulator.metadata())
    began = time.perf_counter()
    buffer = streams[0].writer.format.empty(min(total or CHUNK_SAMPLES, CHUNK_SAMPLES))
    with ExitStack() as finally_:
        for stream in streams:
            finally_.callback(_close, stream)
        for file in files:  # so that none is replaced if another is in use
            file.claim()
        for stream in streams:
            stream.writer.open()
        progress = finally_.enter_context(progress_bar(total or 0))
        for first in range(0, total, len(buffer)) if total else count(0, len(buffer)):
            chunk = buffer[: total - first] if total else buffer
            for writer, _, fill in streams:
                fill(first, chunk)
                writer.write(chunk)
            progress.update(len(chunk))

    assert total is not None
    if clipped := sum(stream.simulator.clipped_samples for stream in streams):
        log.warning("%s", clipping_warning(clipped))
    return [_summary(stream, total, time.perf_counter() - began) for stream in streams]


def _close(stream: Stream) -> None:
    stream.writer.global_fields["gnsslab:clipped_samples"] = stream.simulator.clipped_samples
    stream.writer.close()


def _summary(stream: Stream, total: int, elapsed_s: float) -> RecordingSummary:
    writer, simulator, _ = stream
    samp_rate = writer.global_fields["core:sample_rate"]
    return RecordingSummary(
        path=writer.data_path,
        samples=total,
        samp_rate=samp_rate,
        center_freq=writer.capture_fields["core:frequency"],
        description=writer.global_fields["core:description"],
        clipped_samples=simulator.clipped_samples,
        backend=simulator.backend.description,
        real_time_factor=total / samp_rate / elapsed_s,
    )
