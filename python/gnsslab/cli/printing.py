"""What several commands print."""

import click

from ..core.files import STANDARD_STREAM
from ..io.recorder import RecordingSummary


def print_recording(made: RecordingSummary) -> None:
    click.echo(
        f"{made['path']}: {made['samples'] / made['samp_rate']:g} s at "
        f"{made['samp_rate'] / 1e6:.10g} MS/s, centred on {made['center_freq'] / 1e6:.10g} MHz.\n"
        f"{made['description']}\n"
        f"Made on {made['backend']} at {made['real_time_factor']:.3g} times real time.",
        err=str(made["path"]) == STANDARD_STREAM,
    )
