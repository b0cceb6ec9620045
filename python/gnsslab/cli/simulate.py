"""gnsslab simulate."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ..simulator.settings import RecordingSettings, SimulatorSettings
from . import options


def scenario_options(
    settings: type[SimulatorSettings], *left_out: str
) -> Callable[[options.Command], options.Command]:
    """Like `options.of`, with a --nav that takes all the files that a shell pattern gives."""
    nav = settings.described()["nav"]

    def decorate(command: options.Command) -> options.Command:
        @options.of(settings, "nav", *left_out)
        @click.option(
            "--nav", multiple=True, metavar="FILE ...", help=f"{nav.help}  [default: {nav.unset}]"
        )
        @click.argument("more_nav", nargs=-1, metavar="")
        @wraps(command)
        def with_nav(nav: tuple[str, ...], more_nav: tuple[str, ...], **given: Any) -> None:
            if more_nav and not nav:
                raise click.UsageError(
                    f"'{more_nav[0]}' follows no option; lists take commas, as in C19,C20"
                )
            options.refuse_empty(*nav)
            command(nav=nav + more_nav or None, **given)

        return with_nav

    return decorate


@click.command()
@scenario_options(RecordingSettings)
def simulate(**given: Any) -> None:
    """Write GNSS samples to NAME.sigmf-data, with NAME.sigmf-meta and NAME.truth.csv."""
    from ..simulator import runner
    from .printing import print_recording

    made = runner.simulate(**given)
    print_recording(*made["outputs"].values() or [made])
