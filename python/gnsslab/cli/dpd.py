"""gnsslab dpd."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from ..core.errors import InputError, log, writing_to
from . import options

_CHUNK_SAMPLES = 1 << 21

raw_format = click.option(
    "--format",
    "format_name",
    metavar="cf32|ci16|ci8|cu8",
    help="Of raw input. SigMF, .npy and I,Q text need none.",
)
rate = click.option(
    "--rate", "samp_rate", metavar="HZ", help="Sample rate, where no file states it."
)


@click.group(invoke_without_command=True)
@click.pass_context
def dpd(context: click.Context) -> None:
    """Train and apply digital predistortion."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@dpd.command()
@click.option("--sent", required=True, metavar="FILE", help="What went into the amplifier.")
@click.option("--received", required=True, metavar="FILE", help="The feedback from its output.")
@click.option("-o", "--output", required=True, metavar="COEFFS.json", help="The result.")
@click.option(
    "--original", metavar="FILE", help="The signal before predistortion.  [default: sent]"
)
@click.option("--previous", metavar="COEFFS.json", help="What turned the original into the sent.")
@click.option(
    "--method", metavar="indirect|direct", help="direct suits noisy feedback.  [default: indirect]"
)
@click.option("--orders", metavar="P,Q", help="Odd main and conjugate orders.  [default: 5,3]")
@click.option("--taps", metavar="N", help="Taps a branch, or a count for each.  [default: 5]")
@click.option("--lead", metavar="N", help="How many of them act on later samples.  [default: 0]")
@click.option("--gmp", metavar="POWERS,LAGS,TAPS,LEAD", help="Add even orders and cross terms.")
@click.option(
    "--limit", metavar="AMPLITUDE", help="Largest output.  [default: where the amplifier saturates]"
)
@click.option(
    "--delay",
    "delay_samples",
    metavar="SAMPLES",
    help="The feedback's delay; 0 for aligned captures.  [default: found]",
)
@rate
@raw_format
@options.backend
def train(
    sent: str,
    received: str,
    output: str,
    original: str | None,
    previous: str | None,
    samp_rate: str | None,
    format_name: str | None,
    **settings: Any,
) -> None:
    """Fit a predistorter to captures, print its effect, and plot it beside COEFFS.json.

    For a further iteration, transmit the predistorted signal, and repeat the command on the new
    captures with --original and --previous.
    """
    # Imported here so that --help is quick.
    from ..dpd.captures import common_rate, open_capture, training_samples
    from ..dpd.coefficients import writable_path
    from ..dpd.report import save_plots, summary
    from ..dpd.training import train_dpd

    if "" in (sent, received, output, original, previous, samp_rate, *settings.values()):
        raise click.UsageError("an option was given an empty value")
    if previous and not original:
        raise click.UsageError("--previous needs --original, the signal before the predistorter")
    path = writable_path(output)
    names = {"sent": sent, "received": received} | ({"original": original} if original else {})
    captures = {
        role: open_capture(name, format=format_name, samp_rate=samp_rate)
        for role, name in names.items()
    }
    _refuse_overwrite([path], [capture.path for capture in captures.values()])
    rate_hz = common_rate(captures.values())
    samples: dict[str, Any] = {role: training_samples(c) for role, c in captures.items()}
    result = train_dpd(**samples, previous=previous, samp_rate=rate_hz, **settings)

    result.coefficients.save(path)
    click.echo(summary(result))
    if not result.accepted:
        log.warning("no update is accepted, because %s", result.reason)
    kept = "the new coefficients" if result.accepted else "the last good coefficients"
    plots = save_plots(result, Path(output).expanduser())
    click.echo(f"\n{output} holds {kept}. Plots: {', '.join(map(str, plots))}")


@dpd.command()
@click.argument("coefficients", metavar="COEFFS.json")
@click.argument("file", metavar="FILE")
@click.option("-o", "--output", required=True, metavar="NAME", help="The recording's name.")
@rate
@raw_format
@options.backend
@options.threads
def apply(
    coefficients: str,
    file: str,
    output: str,
    samp_rate: str | None,
    format_name: str | None,
    backend: str,
    threads: str | None,
) -> None:
    """Predistort FILE into the cf32 recording NAME.sigmf-data, sample for sample."""
    import numpy as np
    from tqdm import tqdm

    from ..dpd.captures import open_capture
    from ..dpd.coefficients import load_coefficients
    from ..dpd.predistorter import Predistorter
    from ..dpd.refusals import check_finite
    from ..io.formats import FORMATS, count_clipped
    from ..io.recording import RecordingWriter

    if "" in (coefficients, file, samp_rate):
        raise click.UsageError("an argument or option was given an empty value")
    model = load_coefficients(coefficients)
    capture = open_capture(file, format=format_name, samp_rate=samp_rate)
    predistorter = Predistorter(model, backend=backend, threads=threads)
    writer = RecordingWriter(output, FORMATS["cf32"])
    _refuse_overwrite([writer.data_path, writer.meta_path], [capture.path, Path(coefficients)])
    total = capture.sample_count
    writer.check_space(total)
    starts = range(0, total, _CHUNK_SAMPLES)
    for first in starts:
        check_finite(f"'{file}'", capture.read(first, _CHUNK_SAMPLES), first)
    if (
        model.samp_rate
        and capture.samp_rate
        and abs(model.samp_rate / capture.samp_rate - 1) > 1e-6
    ):
        rates = (model.samp_rate / 1e6, file, capture.samp_rate / 1e6)
        log.warning("the taps were trained at %.10g MS/s, and '%s' is at %.10g", *rates)

    _inherit_metadata(writer, capture)
    clipped = 0
    writer.open()
    try:
        for first in tqdm(starts, unit="chunk", delay=0.5, leave=False, disable=None):
            chunk = capture.read(first, _CHUNK_SAMPLES)
            out = predistorter.process(chunk, more=first != starts[-1])
            if not np.isfinite(out).all():
                raise InputError(f"'{file}' overflows the model; scale it as the captures were")
            clipped += count_clipped(out)
            writer.write(out)
    finally:
        writer.global_fields["gnsslab:clipped_samples"] = clipped
        writer.close()
    _copy_truth(capture.path, writer.truth_path)

    if clipped:
        log.warning("%s samples lie beyond full scale; train with --limit 1", f"{clipped:,}")
    click.echo(
        f"{writer.data_path}: {total:,} samples, {predistorter.limited_samples:,} of them limited, "
        "with no delay added."
    )


def _refuse_overwrite(outputs: Iterable[Path], inputs: list[Path]) -> None:
    for path in outputs:
        if path.exists() and any(path.samefile(other.expanduser()) for other in inputs):
            raise InputError(f"'{path}' is one of the inputs; choose another name for the output")


def _inherit_metadata(writer: Any, capture: Any) -> None:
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
