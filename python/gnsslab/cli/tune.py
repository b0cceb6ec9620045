"""gnsslab tune."""

import click

from ..compute.settings import BackendSettings
from . import options


@click.command()
@options.of(BackendSettings)
@click.option("--devices", metavar="0,1", help="The GPUs to tune.  [default: all]")
def tune(backend: str | None, devices: str | None) -> None:
    """Find the fastest launch shapes for the sources on this GPU, and keep them for later runs."""
    from ..compute.backends import CudaBackend, select_backend

    options.refuse_empty(devices)
    chosen = select_backend(backend or "auto", devices=devices)
    if not isinstance(chosen, CudaBackend):
        click.echo(f"{chosen.description} has nothing to tune.")
        return

    from ..bench.tuning import tune_cards
    from ..compute.render.tuning import cache_path

    for name, (workload, shape, kernel_gain, copy_gain) in tune_cards(chosen):
        click.echo(
            f"{name}, {workload}: {shape.thread_samples} samples a thread and "
            f"{shape.staged_chips} staged chips, {kernel_gain:.2f} times the default's speed; "
            f"pieces of {shape.piece_samples} samples, {copy_gain:.2f} times"
        )
    click.echo(f"Saved in {cache_path()}")
