"""gnsslab bench."""

import click

from . import options


@click.command()
@options.backend
def bench(backend: str) -> None:
    """Time the B1 source on this machine."""
    from ..bench import b1

    for name, value in b1.measure(backend):
        click.echo(f"{name:46}{value}")
