"""What several commands print."""

import click

from ..core.files import STANDARD_STREAM
from ..io.recorder import RecordingSummary


def print_recording(*made: RecordingSummary) -> None:
    """Take the recordings of one run."""
    lines = [
        f"{one['path']}: {one['samples'] / one['samp_rate']:g} s at "
        f"{one['samp_rate'] / 1e6:.10g} MS/s, centred on {one['center_freq'] / 1e6:.10g} MHz.\n"
        f"{one['description']}"
        for one in made
    ]
    speed = f"Made on {made[0]['backend']} at {made[0]['real_time_factor']:.3g} times real time."
    click.echo("\n".join([*lines, speed]), err=str(made[0]["path"]) == STANDARD_STREAM)
