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
    cards = [
        one for one in (chosen, *chosen.helpers, *chosen.spares) if isinstance(one, CudaBackend)
    ]
    if not cards:
        click.echo(f"{chosen.description} has nothing to tune.")
        return

    from ..bench import tuning
    from ..compute.gpu import card_name
    from ..compute.render.tuning import cache_path, remember

    for name, card in {card_name(one.device): one for one in cards}.items():
        for workload, shape, kernel_gain, copy_gain in tuning.tune(card):
            remember(name, workload, shape)
            click.echo(
                f"{name}, {workload}: {shape.thread_samples} samples a thread and "
                f"{shape.staged_chips} staged chips, {kernel_gain:.2f} times the default's speed; "
                f"pieces of {shape.piece_samples} samples, {copy_gain:.2f} times"
            )
    click.echo(f"Saved in {cache_path()}")
