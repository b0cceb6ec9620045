"""gnsslab dpd."""

import json
from typing import Any

import click

from ..core import values
from ..core.errors import log
from ..core.files import check_output
from ..dpd.settings import (
    ExportSettings,
    FilePredistorterSettings,
    FileTrainingSettings,
    MeasurementSettings,
)
from ..io.plots import check_plot_path
from . import options


@click.group(invoke_without_command=True)
@click.pass_context
def dpd(context: click.Context) -> None:
    """Train, apply and export digital predistortion, and measure a transmitter."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@dpd.command()
@click.option("-o", "--output", required=True, metavar="COEFFS.json", help="The result.")
@options.of(FileTrainingSettings)
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
def train(output: str, as_json: bool, **given: Any) -> None:
    """Fit a predistorter to captures, print its effect, and plot it beside COEFFS.json.

    For a further iteration, transmit the predistorted signal, and repeat the command on the new
    captures with --original and --previous.
    """
    # Imported here so that --help is quick.
    from ..dpd.plots import save_plots
    from ..dpd.runner import train_on_files
    from .dpd_printing import training_json, training_table

    options.refuse_empty(output)
    if given["previous"] and not given["original"]:
        raise click.UsageError("--previous needs --original, the signal before the predistorter")
    result = train_on_files(output, FileTrainingSettings(**given))
    click.echo(training_json(result) if as_json else training_table(result))
    if not result.accepted:
        log.warning("no update is accepted, because %s", result.reason)
    kept = "the new coefficients" if result.accepted else "the last good coefficients"
    plots = save_plots(result, values.path("the output", output))
    click.echo(f"\n{output} holds {kept}. Plots: {', '.join(map(str, plots))}", err=as_json)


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


@dpd.command()
@click.argument("file", metavar="FILE")
@options.of(MeasurementSettings, "center_freq")
@click.option("--plot", metavar="FILE.png", help="Save the spectrum, the CCDF and the curves.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
def measure(file: str, plot: str | None, as_json: bool, **given: Any) -> None:
    """Print the ACLR, PAPR and CCDF of FILE; with --reference, NMSE, EVM, AM/AM and AM/PM too."""
    from ..dpd.measurement import measure_file
    from .dpd_printing import measurement_table

    options.refuse_empty(file, plot)
    picture = values.path("the plot", plot) if plot else None
    if picture:
        check_plot_path(picture)
        check_output(picture, [file, given["reference"]])
    found, traces = measure_file(file, MeasurementSettings(**given))
    click.echo(json.dumps(found, indent=1) if as_json else measurement_table(found))
    if picture:
        from ..dpd.plots import save_measurement

        save_measurement(found, traces, picture)


@dpd.command()
@click.argument("coefficients", metavar="COEFFS.json")
@click.option("-o", "--output", required=True, metavar="FILE", help="Ends in .csv, .mat or .h.")
@options.of(ExportSettings, "center_freq")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
def export(coefficients: str, output: str, as_json: bool, **given: Any) -> None:
    """Write coefficients as CSV, for MATLAB or as a C header, and print what rounding costs."""
    from ..dpd.export import export_file

    options.refuse_empty(coefficients, output)
    made = export_file(coefficients, output, ExportSettings(**given))
    loss = "floating point, with nothing lost"
    if made["bits"]:
        loss = (
            f"{made['bits']} bits. Rounding adds an error of {made['rounding_error_db']:.1f} dB, "
            "beside the predistorter's output"
        )
    summary = f"{made['path']}: {made['terms']} terms in {loss}."
    click.echo(json.dumps(made, indent=1, default=str) if as_json else summary)
