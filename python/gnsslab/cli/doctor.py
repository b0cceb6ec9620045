"""gnsslab doctor."""

import sys

import click

from ..installation.checks import findings


@click.command()
def doctor() -> None:
    """Check the installation, and say how to mend what is wrong. Exits with 1 if anything is."""
    status = 0
    for subject, text, remedy in findings():
        click.echo(f"{'WRONG' if remedy else 'ok':6}{subject:11}{text}")
        if remedy:
            status = 1
            click.echo(f"{'':6}{'mend with':11}{remedy}")
    sys.exit(status)
