"""gnsslab dpd."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from ..core.errors import log
from ..dpd.settings import FilePredistorterSettings, FileTrainingSettings
from . import options

if TYPE_CHECKING:
    from ..dpd.training import Training

_ROWS = {
    "aclr_db": "ACLR",
    "nmse_db": "NMSE",
    "image_db": "image",
    "lo_db": "LO leakage",
    "power_db": "output power",
}


@click.group(invoke_without_command=True)
@click.pass_context
def dpd(context: click.Context) -> None:
    """Train and apply digital predistortion."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@dpd.command()
@click.option("-o", "--output", required=True, metavar="COEFFS.json", help="The result.")
@options.of(FileTrainingSettings)
def train(output: str, **given: Any) -> None:
    """Fit a predistorter to captures, print its effect, and plot it beside COEFFS.json.

    For a further iteration, transmit the predistorted signal, and repeat the command on the new
    captures with --original and --previous.
    """
    # Imported here so that --help is quick.
    from ..dpd.plots import save_plots
    from ..dpd.runner import train_on_files

    options.refuse_empty(output)
    if given["previous"] and not given["original"]:
        raise click.UsageError("--previous needs --original, the signal before the predistorter")
    result = train_on_files(output, FileTrainingSettings(**given))
    click.echo(_summary(result))
    if not result.accepted:
        log.warning("no update is accepted, because %s", result.reason)
    kept = "the new coefficients" if result.accepted else "the last good coefficients"
    plots = save_plots(result, Path(output).expanduser())
    click.echo(f"\n{output} holds {kept}. Plots: {', '.join(map(str, plots))}")


def _summary(result: "Training") -> str:
    model, gain = result.coefficients, result.gain
    offset = f"{_rounded(result.drift_deg, 2):+.2f} deg over the capture"
    if result.frequency_offset_hz is not None:
        offset = f"{_rounded(result.frequency_offset_hz, 1):+.1f} Hz"
    lines = [
        f"Feedback: delay {_rounded(result.delay_samples, 4):.4f} samples, gain "
        f"{20 * np.log10(abs(gain)):+.2f} dB, phase {np.angle(gain, deg=True):+.1f} deg, "
        f"frequency offset {offset}.",
        f"{len(result.signals.original):,} samples used. Both columns include feedback noise.",
        "",
        f"{'dB':14}{'before':>12}{'after':>13}",
        f"{'':14}{'(measured)':>12}{'(predicted)':>13}",
    ]
    for key, name in _ROWS.items():
        before, after = (getattr(score, key, None) for score in (result.before, result.after))
        lines.append(f"{name:14}{_cell(before):>12}{_cell(after):>13}")
    lines.append("")
    if model.latency_samples:
        lines.append(f"Lead taps add {model.latency_samples} samples of latency, and no shift.")
    if model.limit:
        lines.append(f"The output is limited to {model.limit:.4g}.")
    peak = np.abs(result.signals.original).max()
    if model.envelope_limit and peak > model.envelope_limit:
        excess_db = 20 * np.log10(peak / model.envelope_limit)
        lines.append(
            f"The signal's peaks ask for {excess_db:.1f} dB more than the amplifier was seen to "
            "give; lower the drive for a better result."
        )
    return "\n".join(lines).rstrip()


def _rounded(value: float, digits: int) -> float:
    return round(value, digits) + 0.0  # never -0


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{_rounded(value, 1):.1f}"


@dpd.command()
@click.argument("coefficients", metavar="COEFFS.json")
@click.argument("file", metavar="FILE")
@click.option("-o", "--output", required=True, metavar="NAME", help="The recording's name.")
@options.of(FilePredistorterSettings)
def apply(coefficients: str, file: str, output: str, **given: Any) -> None:
    """Predistort FILE into the cf32 recording NAME.sigmf-data, sample for sample."""
    from ..dpd.runner import predistort_file

    options.refuse_empty(coefficients, file)
    made = predistort_file(coefficients, file, output, FilePredistorterSettings(**given))
    click.echo(
        f"{made['path']}: {made['samples']:,} samples, {made['limited_samples']:,} of them "
        "limited, with no delay added."
    )
