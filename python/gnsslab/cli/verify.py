"""gnsslab verify."""

import json
import sys
from functools import partial
from typing import Any

import click

from ..analysis.verification.settings import Settings
from . import options


@click.command()
@click.argument("name")
@options.of(Settings)
@click.option("--json", "wants_json", is_flag=True, help="Print the results as JSON.")
def verify(name: str, wants_json: bool, **given: Any) -> None:
    """Measure a recording against its truth file, and write REPORT.md and REPORT.png.

    Exits with 0 if the recording passes, 1 if it fails, and 3 if the result is inconclusive.
    """
    from tqdm import tqdm

    from ..analysis.verification.checks import FAIL, PASS
    from ..analysis.verification.report import as_json, summary, write_report
    from ..analysis.verification.runner import recording_stem, verify_recording

    settings, progress = Settings(**given), partial(tqdm, unit="signal", leave=False, disable=None)
    findings = verify_recording(name, settings, progress)
    click.echo(json.dumps(as_json(findings), indent=2) if wants_json else summary(findings))
    stem = settings.output or f"{recording_stem(findings.recorded)}.verify"
    write_report(findings, stem)
    click.echo(f"Wrote {stem}.md and {stem}.png", err=True)
    if findings.verdict != PASS:
        sys.stdout.flush()
        sys.exit(1 if findings.verdict == FAIL else 3)
