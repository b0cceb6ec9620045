"""gnsslab acquire."""

import json
from pathlib import Path
from typing import Any

import click

from ..core.errors import InputError, log
from . import options


@click.command()
@click.argument("file")
@options.raw_recording
@click.option("--signals", metavar="L1CA,B1I,B1C", help="[default: those that fit]")
@click.option("--satellites", metavar="G05,C19", help="[default: all]")
@click.option("--doppler-max", "doppler_max_hz", metavar="HZ", help="[default: 6000]")
@click.option(
    "--doppler-step",
    "doppler_step_hz",
    metavar="HZ",
    help="The largest step.  [default: 500; 50 for B1C]",
)
@click.option("--dwell", "dwell_s", metavar="S", help="Signal to use, up to 1 s.  [default: 0.1]")
@click.option("--offset", default="0", metavar="S", help="Skip this much of the file.")
@click.option(
    "--pfa", metavar="P", help="False alarms for each satellite searched.  [default: 1e-4]"
)
@click.option("--b1c-data", is_flag=True, help="Add B1C's data component to its pilot.")
@click.option(
    "--search-rate", metavar="HZ", help="Code offsets tried a second.  [default: 2 or 3 a chip]"
)
@click.option("--json", "as_json", is_flag=True, help="Print every satellite searched, as JSON.")
@click.option(
    "--plot", metavar="PNG", help="Save C/N0 by satellite and the strongest one's surface."
)
@options.backend
@options.threads
def acquire(
    file: str,
    format: str | None,
    samp_rate: str | None,
    center_freq: str | None,
    conjugate: bool,
    offset: str,
    as_json: bool,
    plot: str | None,
    **settings: Any,
) -> None:
    """Find the GPS and BeiDou satellites in FILE: a SigMF recording, or raw samples."""
    from ..acquisition.engine import Engine
    from ..core.values import number
    from ..io.playback import open_recording

    options.refuse_empty(*settings.values())
    recording = open_recording(
        file, format=format, samp_rate=samp_rate, center_freq=center_freq, conjugate=conjugate
    )
    rate = recording.known_rate()
    first = round(number("the offset", offset, 0, recording.sample_count / rate) * rate)
    if plot:
        from ..io.plots import check_plot_path

        check_plot_path(Path(plot))
    engine = Engine(
        samp_rate=rate,
        center_freq=recording.center_freq,
        input_type="float" if recording.is_real else "complex",
        **settings,
    )
    samples = recording.read(first, engine.settings.window_samples)
    if settings["dwell_s"] and len(samples) < engine.settings.window_samples:
        log.warning("the recording holds only %.4g s, less than the dwell", len(samples) / rate)
    try:
        results = engine.search(samples)
    except InputError as error:
        raise InputError(f"'{recording.path}': {error}") from None

    if as_json:
        click.echo(json.dumps(results, indent=1))
    else:
        _print_table(results, len(samples) / rate)
    if plot:
        from ..acquisition.plots import acquisition_plot

        best = max(results, key=lambda row: (row["detected"], row["cn0_dbhz"]))
        surface = engine.surface(samples, best["signal"], best["satellite"])
        acquisition_plot(results, best, surface, Path(plot))


def _print_table(results: list[dict[str, Any]], dwell_s: float) -> None:
    found = [row for row in results if row["detected"]]
    if found:
        click.echo("signal  satellite  code offset (ms)  Doppler (Hz)  C/N0 (dB-Hz)")
    for row in found:
        click.echo(
            f"{row['signal']:6}  {row['satellite']:9}  {row['code_offset_s'] * 1e3:16.6f}  "
            f"{row['doppler_hz']:12.1f}  {row['cn0_dbhz']:12.1f}"
        )
    signals = ", ".join(dict.fromkeys(row["signal"] for row in results))
    click.echo(
        f"Found {len(found)} of {len(results)} searched ({signals}) in {dwell_s * 1e3:.4g} ms."
    )
