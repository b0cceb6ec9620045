"""gnsslab rdss."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..core import errors, values
from ..rdss.settings import (
    RandomScheduleSettings,
    ReceiverSettings,
    RecordingSettings,
    ScoreSettings,
)
from . import options

if TYPE_CHECKING:
    from ..rdss.scoring import Score


@click.group()
def rdss() -> None:
    """RDSS-style bursts. The air interface is a stand-in: the real one is not public."""


@rdss.command()
@click.option("-o", "--output", required=True, metavar="SCHEDULE", help="The CSV file to write.")
@options.of(RandomScheduleSettings, "schedule", "schedule_columns")
def traffic(output: str, **given: Any) -> None:
    """Write a schedule of random bursts from many terminals, for `rdss simulate`."""
    from ..rdss.traffic import write_random_schedule

    count = write_random_schedule(values.path("output", output), RandomScheduleSettings(**given))
    click.echo(f"{output}: {count} bursts.")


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
@click.option("-o", "--output", metavar="LOG", help="Also write the bursts to a CSV file.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def decode(file: str, output: str | None, as_json: bool, **given: Any) -> None:
    """Find and decode the bursts in FILE: a recording, raw samples, or - for standard input."""
    from ..core.files import check_output
    from ..io.playback import PlaybackSettings, open_recording
    from ..rdss.metadata import recorded_format
    from ..rdss.receiver_log import write_log
    from ..rdss.runner import decode_recording

    raw = {name: given.pop(name) for name in PlaybackSettings.described()}
    recording = open_recording(file, **raw)
    if raw["center_freq"]:
        errors.log.warning("--center has no effect: subcarrier 0 is taken to lie at 0 Hz")
    given["burst_format"] = given["burst_format"] or recorded_format(recording.fields)
    settings = ReceiverSettings(samp_rate=recording.known_rate(), **given)
    options.refuse_empty(output)
    if log := output and values.path("output", output):
        check_output(log, [recording.path, settings.burst_format])
    bursts = decode_recording(recording, settings)
    if log:
        write_log(log, bursts)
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


@rdss.command()
@click.argument("name")
@click.argument("log")
@options.of(ScoreSettings)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def score(name: str, log: str, as_json: bool, **given: Any) -> None:
    """Compare LOG, a receiver's table or JSON, with the bursts of the recording NAME.

    Exits with 1 if a limit is exceeded, and with 3 if the log has too little to judge one.
    """
    from ..rdss.runner import score_log

    result = score_log(name, values.path("log", log), ScoreSettings(**given))
    has_limits = any(value is not None for key, value in given.items() if key.startswith("max_"))
    lines = _score_lines(result, has_limits)
    click.echo(json.dumps(result, indent=1) if as_json else "\n".join(lines))
    sys.stdout.flush()
    sys.exit({True: 0, False: 1, None: 3}[result["passed"]])


def _score_lines(result: "Score", has_limits: bool) -> Iterator[str]:
    yield (
        f"Sent {result['sent']}, received {result['received']}, "
        f"lost {result['lost']} ({result['loss']:.2%}).\n"
        f"False {result['false']}, duplicates {result['duplicates']}, under another code or "
        f"subcarrier {result['mislabelled']}, with a bad CRC {result['crc_failures']}."
    )
    if result["timing_error_p95_s"] is not None:
        yield (
            f"Timing error: {result['timing_error_p95_s']:.3g} s at the 95th percentile, "
            f"{result['timing_error_max_s']:.3g} s at most. The median offset is "
            f"{result['time_offset_s']:.3g} s."
        )
    for title, bins in (("On the air", result["loss_by_load"]), ("dB-Hz", result["loss_by_cn0"])):
        yield f"\n{title:>12}     sent     lost"
        for one in bins:
            span = f"{one['low']} to {one['high']}"
            yield f"{span:>12} {one['sent']:8} {one['lost']:8}"
    if result["failed"]:
        yield f"\nFAIL: beyond {', '.join(result['failed'])}."
    elif result["passed"] is None:
        yield "\nUNDECIDED: the log has no times of bursts that were sent."
    elif has_limits:
        yield "\nPASS: every limit is met."
