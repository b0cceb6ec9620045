"""gnsslab dpd."""

from pathlib import Path
from typing import Any

import click

from ..core.errors import log
from ..dpd.settings import FilePredistorterSettings, FileTrainerSettings
from . import options


@click.group(invoke_without_command=True)
@click.pass_context
def dpd(context: click.Context) -> None:
    """Train and apply digital predistortion."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@dpd.command()
@click.option("-o", "--output", required=True, metavar="COEFFS.json", help="The result.")
@options.of(FileTrainerSettings)
def train(output: str, **given: Any) -> None:
    """Fit a predistorter to captures, print its effect, and plot it beside COEFFS.json.

    For a further iteration, transmit the predistorted signal, and repeat the command on the new
    captures with --original and --previous.
    """
    # Imported here so that --help is quick.
    from ..dpd.plots import save_plots
    from ..dpd.report import summary
    from ..dpd.runner import train_on_files

    options.refuse_empty(output)
    if given["previous"] and not given["original"]:
        raise click.UsageError("--previous needs --original, the signal before the predistorter")
    result = train_on_files(output, FileTrainerSettings(**given))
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
