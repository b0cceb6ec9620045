"""gnsslab doctor."""

import json
import sys

import click

from ..installation.checks import findings


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def doctor(as_json: bool) -> None:
    """Check the installation, and say how to mend what is wrong. Exits with 1 if anything is."""
    if as_json:
        found = list(findings())
        click.echo(json.dumps([one._asdict() for one in found], indent=1))
        sys.exit(int(any(one.remedy for one in found)))
    status = 0
    for subject, text, remedy in findings():
        click.echo(f"{'WRONG' if remedy else 'ok':6}{subject:11}{text}")
        if remedy:
            status = 1
            click.echo(f"{'':6}{'mend with':11}{remedy}")
    sys.exit(status)
