"""gnsslab bench."""

import sys
from typing import Any

import click

from ..bench import CASES, USUAL_CASES
from ..bench.figures import Figure, Options
from . import options


@click.command(epilog=f"Cases: {', '.join(CASES)}. By default, those up to {USUAL_CASES[-1]}.")
@click.argument("cases", nargs=-1, metavar="[CASE]...", type=click.Choice(CASES, False))
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@click.option("-o", "--output", metavar="FOLDER", help="Save bench.json and the plots there.")
@options.of(Options)
def bench(cases: tuple[str, ...], as_json: bool, output: str | None, **given: Any) -> None:
    """Time the engines on this machine, and find how many satellites and bursts it holds."""
    from ..bench.report import Report

    options.refuse_empty(output)
    report, heading = Report(cases or USUAL_CASES, Options(**given), output), None
    click.echo(report.machine, err=as_json)
    for case, result in report.run():
        if case != heading:
            click.echo(f"\n{(heading := case)}", err=as_json)
        row = _row(result) if isinstance(result, Figure) else f"FAILED: {result.reason}"
        click.echo(f"  {result.name:54}{row}", err=as_json)
    if as_json:
        click.echo(report.as_json())
    report.save_plots()
    if report.failures:
        sys.exit(1)


def _row(figure: Figure) -> str:
    value = f"{figure.value:.0f}" if abs(figure.value) >= 100 else f"{figure.value:.3g}"
    error = "" if figure.error_db is None else f"error {figure.error_db:.0f} dB"
    notes = "; ".join(filter(None, (figure.note, error)))
    return f"{value:>7} {figure.unit:20} {notes}".rstrip()
