"""Writes a simulator's output to a recording, with a progress bar."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ..errors import log
from ..files.formats import clipping_warning
from ..files.recording import RecordingWriter
from ..rdss.engine import Engine as RdssEngine
from ..simulator.engine import Engine as B1Engine

CHUNK_SAMPLES = 1 << 21


@contextmanager
def progress_bar(samples: int) -> Iterator[Any]:
    bar = tqdm(total=samples, unit="S", unit_scale=True, delay=0.5, leave=False, disable=None)
    with bar, logging_redirect_tqdm([log]):
        yield bar


def record(
    writer: RecordingWriter,
    engine: B1Engine | RdssEngine,
    total: int,
    fill: Callable[[int, Any], None],
) -> None:
    """Record `total` samples, which `fill` renders a chunk at a time, given its first sample."""
    writer.check_space(total)
    writer.describe(engine.metadata())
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
        writer.global_fields["gnsslab:clipped_samples"] = engine.clipped_samples
        writer.close()

    if engine.clipped_samples:
        log.warning("%s", clipping_warning(engine.clipped_samples))
    settings = engine.settings
    seconds = total / settings.samp_rate
    click.echo(
        f"{writer.data_path}: {seconds:g} s at {settings.samp_rate / 1e6:.10g} MS/s, centred on "
        f"{settings.center_freq / 1e6:.10g} MHz.\n{writer.global_fields['core:description']}\n"
        f"Made on {engine.backend.description} at "
        f"{seconds / (time.perf_counter() - began):.3g} times real time."
    )
