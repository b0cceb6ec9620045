"""gnsslab rdss."""

import json
import math
from collections import deque
from pathlib import Path
from typing import Any

import click

from ..core.errors import InputError
from . import options

_burst_format = click.option("--burst-format", metavar="F.toml", help="[default: the built-in one]")


@click.group()
def rdss() -> None:
    """RDSS-style bursts. The air interface is a stand-in: the real one is not public."""


@rdss.command()
@click.argument("schedule")
@click.option("-o", "--output", required=True, metavar="NAME", help="The recording's name.")
@_burst_format
@click.option(
    "--duration", "duration_s", metavar="S", help="[default: to the end of the last burst]"
)
@click.option("--rate", "samp_rate", metavar="HZ", help="Sample rate.  [default: 25M]")
@click.option(
    "--center",
    "center_freq",
    metavar="HZ",
    help="Subcarrier 0, for the metadata.  [default: 1615.68M]",
)
@click.option("--cn0", "cn0_dbhz", metavar="DBHZ", help="For rows without one.  [default: 55]")
@options.noise_and_format
@options.backend
@options.threads
@options.devices
def simulate(
    schedule: str, output: str, format_name: str | None, no_noise: bool, **settings: Any
) -> None:
    """Write the bursts of SCHEDULE, a CSV file, to a SigMF recording that annotates each."""
    from ..core.values import choice
    from ..io.formats import FORMATS
    from ..io.recorder import record
    from ..io.recording import RecordingWriter
    from ..rdss.bursts import read_schedule
    from ..rdss.engine import Engine
    from ..rdss.on_air import RINGING_SAMPLES
    from .printing import print_recording

    options.refuse_empty(format_name, *settings.values())
    writer = RecordingWriter(output, FORMATS[choice("format", format_name or "cf32", FORMATS)])
    engine = Engine(noise=not no_noise, **settings)
    rows = deque(read_schedule(Path(schedule), engine.settings))
    last = max(rows, key=lambda row: engine.on_air.end_sample(row.burst))
    needed = engine.on_air.end_sample(last.burst)
    total = engine.sample_count or needed
    if total < needed - RINGING_SAMPLES:
        raise InputError(
            f"line {last.line_number} of schedule '{schedule}': the burst ends at "
            f"{needed / engine.settings.samp_rate:.6f} s; lengthen the duration, or leave it out"
        )
    writer.annotations = [_annotation(engine, row) for row in rows]

    def fill(first: int, chunk: Any) -> None:
        while rows and rows[0].burst.sample - RINGING_SAMPLES < first + len(chunk):
            engine.add(rows.popleft().burst, None)
        engine.render_into(chunk)

    print_recording(record(writer, engine, total, fill))


def _annotation(engine: Any, row: Any) -> dict[str, Any]:
    burst, settings = row.burst, engine.settings
    carrier_hz = settings.center_freq + burst.subcarrier * settings.format.subcarrier_spacing_hz
    truth = {name: getattr(burst, name) for name in burst._fields[2:-2]}
    truth |= {
        "time_s": (burst.sample + burst.fraction) / settings.samp_rate,
        "payload": burst.payload.hex(),
    }
    return {
        "core:sample_start": burst.sample,
        "core:sample_count": math.ceil(burst.fraction + engine.on_air.length(burst)),
        "core:freq_lower_edge": carrier_hz - settings.format.chip_rate_hz,
        "core:freq_upper_edge": carrier_hz + settings.format.chip_rate_hz,
        "core:label": row.keys.get("id", "burst"),
        **{f"gnsslab:{name}": value for name, value in truth.items()},
    }


@rdss.command()
@click.argument("file")
@options.raw_recording
@_burst_format
@click.option("--codes", metavar="0,1,2", help="Fewer are faster.  [default: all]")
@click.option("--subcarriers", metavar="-1,0,1", help="[default: those that fit]")
@click.option(
    "--frequency-max", "frequency_max_hz", metavar="HZ", help="The largest offset.  [default: 2000]"
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.backend
@options.threads
def decode(
    file: str,
    format: str | None,
    samp_rate: str | None,
    center_freq: str | None,
    conjugate: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Find and decode the bursts in FILE: a SigMF recording, or raw samples."""
    from ..core.progress import progress_bar
    from ..core.values import from_keywords
    from ..io.playback import open_recording
    from ..io.recorder import CHUNK_SAMPLES
    from ..rdss.receiver import Receiver

    options.refuse_empty(*settings.values())
    recording = open_recording(
        file, format=format, samp_rate=samp_rate, center_freq=center_freq, conjugate=conjugate
    )
    if recording.is_real:
        raise InputError(f"'{recording.path}' holds real samples; mix them down to complex first")
    receiver = from_keywords(Receiver, settings | {"samp_rate": recording.known_rate()})
    bursts = []
    with progress_bar(recording.sample_count) as progress:
        for first in range(0, recording.sample_count, CHUNK_SAMPLES):
            samples = recording.read(first, CHUNK_SAMPLES)
            bursts += receiver.feed(samples)
            progress.update(len(samples))
    bursts = [burst | {"payload": burst["payload"].hex()} for burst in bursts + receiver.finish()]

    if as_json:
        click.echo(json.dumps(bursts, indent=1))
        return
    if bursts:
        click.echo("    time (s)  subcarrier  code  offset (Hz)  C/N0 (dB-Hz)  CRC  payload")
    for burst in bursts:
        click.echo(
            f"{burst['time_s']:12.9f}  {burst['subcarrier']:10}  {burst['code']:4}  "
            f"{burst['frequency_offset_hz']:11.1f}  {burst['cn0_dbhz']:12.1f}  "
            f"{'ok ' if burst['crc_ok'] else 'bad'}  {burst['payload']}"
        )
    click.echo(f"Bursts: {len(bursts)}, with a good CRC: {sum(b['crc_ok'] for b in bursts)}.")
