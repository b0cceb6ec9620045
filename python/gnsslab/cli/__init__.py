"""The gnsslab command."""

import logging
import os
import signal
import sys
from types import FrameType

import click

from ..errors import InputError, log
from ..version import VERSION
from .acquire import acquire
from .bench import bench
from .demo import demo
from .dpd import dpd
from .rdss import rdss
from .simulate import simulate


@click.group(
    commands=[simulate, acquire, rdss, dpd, demo, bench],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION, prog_name="gnsslab")
def gnsslab() -> None:
    """A GNSS signal test bench, for files and cabled or shielded set-ups."""


def _interrupt(number: int, frame: FrameType | None) -> None:
    print(f"\ngnsslab: stopped by {signal.Signals(number).name}", file=sys.stderr)
    sys.exit(128 + number)


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("gnsslab: warning: %(message)s"))
    log.addHandler(handler)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        gnsslab(sys.argv[1:] or ["--help"], prog_name="gnsslab", standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except (InputError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else error
        print(f"gnsslab: error: {message}", file=sys.stderr)
        sys.exit(2)
