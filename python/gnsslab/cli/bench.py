"""gnsslab bench."""

from importlib import import_module

import click

from . import options

_ENGINES = ("b1", "acquisition", "rdss", "dpd")


@click.command()
@click.argument("engines", nargs=-1, type=click.Choice(_ENGINES, case_sensitive=False))
@options.backend
def bench(engines: tuple[str, ...], backend: str) -> None:
    """Time the engines named, or all of them, on this machine."""
    from ..compute.backends import select_backend

    click.echo(f"Back end: {select_backend(backend).description}")
    for engine in engines or _ENGINES:
        click.echo(f"\n{engine}")
        for name, value in import_module(f"..bench.{engine}", __package__).measure(backend):
            click.echo(f"  {name:46}{value}")
