"""gnsslab verify."""

import json
import os
import sys
from functools import partial
from pathlib import Path

import click

from ..core.errors import InputError
from ..core.values import optional_number, whole_number


@click.command()
@click.argument("name")
@click.option("-o", "--output", metavar="REPORT", help="The report's name.  [default: NAME.verify]")
@click.option("--windows", default="3", metavar="N", help="Epochs to measure at.  [default: 3]")
@click.option("--dwell", metavar="S", help="Seconds measured at each.  [default: 0.25 to 1]")
@click.option("--json", "wants_json", is_flag=True, help="Print the results as JSON.")
def verify(
    name: str, output: str | None, windows: str, dwell: str | None, wants_json: bool
) -> None:
    """Measure a recording against its truth file, and write REPORT.md and REPORT.png.

    Exits with 1 if the recording fails, and with 0 if it passes or the result is inconclusive.
    """
    from tqdm import tqdm

    from ..analysis.verification.checks import FAIL, recording_stem, verify_recording
    from ..analysis.verification.report import as_json, summary, write_report

    stem = os.path.expanduser(output or "").removesuffix(".md").removesuffix(".png")  # noqa: PTH111
    if output is not None and (not stem or stem.endswith("/") or not Path(stem).parent.is_dir()):
        raise InputError(f"the report '{output}' needs a name in a folder that exists")
    findings = verify_recording(
        name.removesuffix(".truth.csv"),
        whole_number("windows", windows, 1, 10_000),
        optional_number("dwell", dwell, 0.03, 10),
        partial(tqdm, unit="signal", leave=False, disable=None),
    )
    click.echo(json.dumps(as_json(findings), indent=2) if wants_json else summary(findings))
    stem = stem or f"{recording_stem(findings.run)}.verify"
    write_report(findings, Path(f"{stem}.md"), Path(f"{stem}.png"))
    click.echo(f"Wrote {stem}.md and {stem}.png", err=True)
    if findings.verdict == FAIL:
        sys.stdout.flush()
        sys.exit(1)
