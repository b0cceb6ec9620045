"""From captures to a coefficient file, and from a capture to its predistorted recording."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from ..core import values
from ..core.errors import InputError, log
from ..core.files import check_output
from ..core.progress import progress_bar
from ..io.formats import FORMATS, count_clipped
from ..io.playback import Recording
from ..io.recorder import CHUNK_SAMPLES
from ..io.recording import RecordingWriter
from .captures import Capture, open_capture
from .coefficients import Coefficients, load_coefficients, writable_path
from .feedback.refusals import check_finite
from .predistorter import Predistorter
from .settings import FilePredistorterSettings, FileTrainingSettings
from .suitability import active_rms, check_level, check_tuning
from .training import Training, train_on


class Predistorted(TypedDict):
    path: Path
    samples: int
    limited_samples: int


def train_on_files(output: str, settings: FileTrainingSettings) -> Training:
    """Train for one iteration, and save the coefficients to use next as `output`."""
    sent = open_capture(settings.sent, settings)
    original = open_capture(settings.original, settings) if settings.original else sent
    received = open_capture(settings.received, settings.at_rate(settings.feedback_rate))
    inputs = [capture.path for capture in (original, sent, received)]
    check_output(values.path("the output", output), inputs)
    path = writable_path(output)
    result = train_on(settings, original, sent, received)
    result.coefficients.save(path)
    return result


def predistort_file(
    coefficients: str, file: str, output: str, settings: FilePredistorterSettings
) -> Predistorted:
    model, capture = load_coefficients(coefficients), open_capture(file, settings)
    predistorter = Predistorter(model, backend=settings.backend, threads=settings.threads)
    writer = RecordingWriter(output, FORMATS["cf32"], [capture.path, coefficients])
    writer.check_space(capture.sample_count)
    _check_suitable(model, capture)
    _inherit_metadata(writer, capture)
    clipped = 0
    writer.open()
    try:
        with progress_bar(capture.sample_count) as progress:
            for _, chunk, more in _chunks(capture):
                out = predistorter.process(chunk, more=True)
                if not more:  # taps do not reach across a gap
                    out = np.concatenate([out, predistorter.process(chunk[:0])])
                if not np.isfinite(out).all():
                    raise InputError(f"'{file}' overflows the model; scale it as the captures were")
                clipped += count_clipped(out)
                writer.write(out)
                progress.update(len(chunk))
    finally:
        writer.global_fields["gnsslab:clipped_samples"] = clipped
        writer.close()
    if clipped:
        log.warning(
            "%s samples lie beyond full scale, as the input's do; scale them for a radio",
            f"{clipped:,}",
        )
    return Predistorted(
        path=writer.data_path,
        samples=capture.sample_count,
        limited_samples=predistorter.limited_samples,
    )


def _chunks(capture: Capture) -> Iterator[tuple[int, NDArray[Any], bool]]:
    """Yield each chunk's first sample, its samples, and whether the next continues it."""
    for piece in capture.pieces():
        for first in range(0, piece.sample_count, CHUNK_SAMPLES):
            more = first + CHUNK_SAMPLES < piece.sample_count
            yield piece.start + first, piece.read(first, CHUNK_SAMPLES), more


def _check_suitable(model: Coefficients, capture: Capture) -> None:
    """Go through the whole capture first, so that a refusal replaces no file."""
    for piece in capture.pieces():
        check_tuning(model, piece.samp_rate, piece.center_freq)
    loudest = 0.0
    for first, chunk, _ in _chunks(capture):
        check_finite(f"'{capture.path}'", chunk, first)
        loudest = max(loudest, active_rms(chunk))
    check_level(model, loudest)


def _inherit_metadata(writer: RecordingWriter, capture: Capture) -> None:
    if isinstance(capture, Recording):
        writer.inherit(capture)
    if capture.samp_rate:
        writer.global_fields["core:sample_rate"] = capture.samp_rate
    if capture.center_freq is not None:
        writer.capture_fields["core:frequency"] = capture.center_freq
