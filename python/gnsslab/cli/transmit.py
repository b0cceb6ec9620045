"""gnsslab transmit."""

import os
import sys
from typing import Any

import click

# The drivers' banners and their own reports of a fault would bury ours. They read these once.
os.environ.setdefault("GR_CONF_LOG_LOG_FILE", "")
os.environ.setdefault("SOAPY_SDR_LOG_LEVEL", "WARNING")
os.environ.setdefault("UHD_LOG_CONSOLE_LEVEL", "warning")
os.environ.setdefault("UHD_LOG_FASTPATH_DISABLE", "1")

from ..blocks.transmission import Progress, Transmission, TransmitSettings
from ..io.playback import PlaybackSettings
from ..simulator.settings import RecordingSettings
from . import options
from .simulate import scenario_options

_LOGGED_EVERY_S = 10


@click.command()
@options.of(TransmitSettings)
@click.option("-o", "--output", metavar="NAME", help="Keep the truth, without the samples.")
@scenario_options(RecordingSettings, "output", "format")
@options.of(PlaybackSettings, "samp_rate", "center_freq")
def transmit(**given: Any) -> None:
    """Send a scenario or a recording to a radio, by cable or in a shielded box.

    Exits with 1 if the radio ran out of samples.
    """
    options.refuse_empty(given["output"])
    own = {name: given.pop(name) for name in TransmitSettings.described()}
    transmission = Transmission(TransmitSettings.from_keywords(own), given)
    click.echo("For cables and shielded boxes only: never connect an antenna.", err=True)
    if transmission.listener:
        click.echo("Listening on {}:{}.".format(*transmission.listener.server_address), err=True)
    tuned = transmission.progress
    megahertz = " and ".join(f"{one / 1e6:.10g}" for one in tuned.center_freqs)
    click.echo(
        f"Sending at {tuned.samp_rate / 1e6:.10g} MS/s on {megahertz} MHz, "
        f"with a gain of {tuned.gain_db:g} dB.",
        err=True,
    )
    display = _Display()
    try:
        transmission.run(display.show)
    finally:
        display.clear()
        if transmission.progress.sent_samples:
            click.echo(f"Sent {_counts(transmission.progress)}.")
    sys.exit(int(transmission.progress.underruns > 0))


def _counts(progress: Progress) -> str:
    return (
        f"{progress.sent_samples / progress.samp_rate:.1f} s, with {progress.clipped_samples:,} "
        f"samples clipped and {progress.underruns:,} underrun{'s' * (progress.underruns != 1)}"
    )


class _Display:
    """One line that is rewritten on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._is_terminal, self._reports = sys.stderr.isatty(), 0

    def show(self, event: str, progress: Progress) -> None:
        if event == "progress":
            self._reports += 1
            factor = progress.real_time_factor
            speed = f"{factor:.1f} x real time, " if factor else ""
            line = f"{_counts(progress)}; {speed}{progress.ready_s * 1e3:.0f} ms ready"
            if self._is_terminal:
                click.echo(f"\x1b[K{line}\r", err=True, nl=False)
            elif self._reports % _LOGGED_EVERY_S == 0:
                click.echo(line, err=True)

    def clear(self) -> None:
        if self._is_terminal:
            click.echo("\x1b[K", err=True, nl=False)
