"""From captures to a coefficient file, and from a capture to its predistorted recording."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

import numpy as np

from ..core.errors import InputError, log, writing_to
from ..core.progress import progress_bar
from ..io.formats import FORMATS, count_clipped
from ..io.recorder import CHUNK_SAMPLES
from ..io.recording import RecordingWriter
from .captures import Capture, common_rate, open_capture, training_samples
from .coefficients import load_coefficients, writable_path
from .predistorter import Predistorter
from .refusals import check_finite
from .settings import FilePredistorterSettings, FileTrainingSettings
from .training import Trainer, Training


class Predistorted(TypedDict):
    path: Path
    samples: int
    limited_samples: int


def train_on_files(output: str, settings: FileTrainingSettings) -> Training:
    """Train for one iteration, and save the coefficients to use next as `output`."""
    path = writable_path(output)
    captures = [
        open_capture(name, format=settings.format, samp_rate=settings.samp_rate)
        for name in (settings.sent, settings.received, settings.original)
        if name
    ]
    _refuse_overwrite([path], [capture.path for capture in captures])
    trainer = Trainer(replace(settings, samp_rate=common_rate(captures)))
    sent, received, *original = (training_samples(one).astype(complex) for one in captures)
    result = trainer.iterate(original[0] if original else sent, sent, received, settings.previous)
    result.coefficients.save(path)
    return result


def predistort_file(
    coefficients: str, file: str, output: str, settings: FilePredistorterSettings
) -> Predistorted:
    model = load_coefficients(coefficients)
    capture = open_capture(file, format=settings.format, samp_rate=settings.samp_rate)
    predistorter = Predistorter(model, backend=settings.backend, threads=settings.threads)
    writer = RecordingWriter(output, FORMATS["cf32"])
    _refuse_overwrite([writer.data_path, writer.meta_path], [capture.path, Path(coefficients)])
    total = capture.sample_count
    writer.check_space(total)
    starts = range(0, total, CHUNK_SAMPLES)
    for first in starts:
        check_finite(f"'{file}'", capture.read(first, CHUNK_SAMPLES), first)
    trained_at, rate = model.samp_rate, capture.samp_rate
    if trained_at and rate and abs(trained_at / rate - 1) > 1e-6:
        rates = (trained_at / 1e6, file, rate / 1e6)
        log.warning("the taps were trained at %.10g MS/s, and '%s' is at %.10g", *rates)

    _inherit_metadata(writer, capture)
    clipped = 0
    writer.open()
    try:
        with progress_bar(total) as progress:
            for first in starts:
                chunk = capture.read(first, CHUNK_SAMPLES)
                out = predistorter.process(chunk, more=first != starts[-1])
                if not np.isfinite(out).all():
                    raise InputError(f"'{file}' overflows the model; scale it as the captures were")
                clipped += count_clipped(out)
                writer.write(out)
                progress.update(len(chunk))
    finally:
        writer.global_fields["gnsslab:clipped_samples"] = clipped
        writer.close()
    _copy_truth(capture.path, writer.truth_path)
    if clipped:
        log.warning("%s samples lie beyond full scale; train with --limit 1", f"{clipped:,}")
    return Predistorted(
        path=writer.data_path, samples=total, limited_samples=predistorter.limited_samples
    )


def _refuse_overwrite(outputs: list[Path], inputs: list[Path]) -> None:
    for path in outputs:
        if path.exists() and any(path.samefile(other.expanduser()) for other in inputs):
            raise InputError(f"'{path}' is one of the inputs; choose another name for the output")


def _inherit_metadata(writer: RecordingWriter, capture: Capture) -> None:
    for key in ("core:description", "gnsslab:scenario"):
        if key in capture.fields:
            writer.global_fields[key] = capture.fields[key]
    if capture.samp_rate:
        writer.global_fields["core:sample_rate"] = capture.samp_rate
    if capture.center_freq is not None:
        writer.capture_fields["core:frequency"] = capture.center_freq


def _copy_truth(samples: Path, target: Path) -> None:
    """A simulated recording's truth holds for its predistorted copy too."""
    truth = samples.with_suffix(".truth.csv")
    if samples.suffix == ".sigmf-data" and truth.is_file():
        with writing_to(target):
            shutil.copyfile(truth, target)
