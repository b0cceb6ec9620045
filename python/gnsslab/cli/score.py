"""gnsslab score."""

import json
import sys
from typing import Any

import click

from ..analysis.scoring.settings import ScoreSettings
from ..core import values
from . import options


@click.command()
@click.argument("name")
@click.argument("log")
@options.of(ScoreSettings)
@click.option("--json", "wants_json", is_flag=True, help="Print the results as JSON.")
def score(name: str, log: str, wants_json: bool, **given: Any) -> None:
    """Compare a receiver's log with a run's truth, and write REPORT.md and REPORT.png.

    LOG is NMEA, RTKLIB's .pos, GPX, a table, or RINEX observations. Exits with 1 if it has no fix
    or misses a limit.
    """
    from ..analysis.scoring.report import summary
    from ..analysis.scoring.runner import score_run
    from ..simulator.past_run import PastRun

    settings, run = ScoreSettings(**given), PastRun(name)
    stem = settings.output or f"{run.name.stem}.score"
    result = score_run(run, values.path("log", log), settings, stem)
    click.echo(json.dumps(result, indent=2) if wants_json else summary(result))
    click.echo(f"Wrote {stem}.md and {stem}.png", err=True)
    sys.stdout.flush()
    sys.exit(int(not result["passed"]))
