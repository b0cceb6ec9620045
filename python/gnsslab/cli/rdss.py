"""gnsslab rdss."""

import json
from pathlib import Path
from typing import Any

import click

from ..rdss.settings import ReceiverSettings, RecordingSettings
from . import options


@click.group()
def rdss() -> None:
    """RDSS-style bursts. The air interface is a stand-in: the real one is not public."""


@rdss.command()
@click.argument("schedule")
@click.option(
    "-o", "--output", required=True, metavar="NAME", help="The recording's name, or - for a pipe."
)
@options.of(RecordingSettings)
def simulate(schedule: str, output: str, **given: Any) -> None:
    """Write the bursts of SCHEDULE, a CSV file, to a SigMF recording that annotates each."""
    from ..rdss.runner import record_schedule
    from .printing import print_recording

    print_recording(record_schedule(Path(schedule), output, RecordingSettings(**given)))


@rdss.command()
@click.argument("file")
@options.raw_recording
@options.of(ReceiverSettings, "samp_rate")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def decode(file: str, as_json: bool, **given: Any) -> None:
    """Find and decode the bursts in FILE: a recording, raw samples, or - for standard input."""
    from ..io.playback import PlaybackSettings, open_recording
    from ..rdss.runner import decode_recording

    raw = {name: given.pop(name) for name in PlaybackSettings.described()}
    recording = open_recording(file, **raw)
    settings = ReceiverSettings(samp_rate=recording.known_rate(), **given)
    bursts = decode_recording(recording, settings)
    if as_json:
        click.echo(json.dumps(bursts, indent=1, default=bytes.hex))
        return
    if bursts:
        click.echo("    time (s)  subcarrier  code  offset (Hz)  C/N0 (dB-Hz)  CRC  payload")
    for burst in bursts:
        click.echo(
            f"{burst['time_s']:12.9f}  {burst['subcarrier']:10}  {burst['code']:4}  "
            f"{burst['frequency_offset_hz']:11.1f}  {burst['cn0_dbhz']:12.1f}  "
            f"{'ok ' if burst['crc_ok'] else 'bad'}  {burst['payload'].hex()}"
        )
    click.echo(f"Bursts: {len(bursts)}, with a good CRC: {sum(b['crc_ok'] for b in bursts)}.")
