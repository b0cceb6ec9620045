"""gnsslab demo."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..compute.settings import BackendSettings
from . import options

if TYPE_CHECKING:
    from ..bench.demo import Comparison


@click.command()
@click.option(
    "-o",
    "--output",
    default="demo-output",
    show_default=True,
    metavar="FOLDER",
    help="Where the plots go.",
)
@click.option("--duration", default="3", show_default=True, metavar="S", help="Seconds of signal.")
@options.of(BackendSettings)
def demo(output: str, duration: str, backend: str | None) -> None:
    """Run the GNSS source in a flowgraph on the built-in sky, plot it, and acquire it."""
    from ..bench.demo import DWELL_S, Demo

    run = Demo(Path(output), duration, backend)
    click.echo(f"Built-in sky at {run.settings['start']}, from {run.place}\n")
    _print_satellites(run.rows)
    speed, rate = run.samples_per_s, run.settings["samp_rate"]
    click.echo(
        "\nB1A is a stand-in: its real codes are not public.\n"
        f"Back end: {run.backend_description}\n"
        f"Speed:    {speed / 1e6:.0f} MS/s, {speed / rate:.2f} times real time "
        f"at {rate / 1e6:g} MS/s\n"
        f"\nAcquiring {DWELL_S * 1e3:g} ms of the same signal..."
    )
    _print_comparisons(run.plot_and_acquire())
    click.echo(f"\nPlots:    {', '.join(map(str, run.plots))}")


def _print_satellites(rows: list[dict[str, Any]]) -> None:
    first = rows[0]["signal"]
    click.echo(f"satellite  azimuth  elevation  {first} Doppler  signals")
    for row in rows:
        if row["signal"] == first:
            signals = " ".join(r["signal"] for r in rows if r["satellite"] == row["satellite"])
            click.echo(
                f"{row['satellite']:9}  {row['azimuth_deg']:7.1f}  {row['elevation_deg']:9.1f}  "
                f"{row['doppler_hz']:8.0f} Hz  {signals}"
            )


def _print_comparisons(comparisons: list["Comparison"]) -> None:
    click.echo("                      code offset (ms)     Doppler (Hz)   C/N0 (dB-Hz)")
    click.echo("signal  satellite      found      true    found    true    found  true")
    for found, true in comparisons:
        name = f"{found['signal']:6}  {found['satellite']:9}  "
        if found["detected"] and true:
            click.echo(
                f"{name}{found['code_offset_s'] * 1e3:9.6f}{true['code_offset_s'] * 1e3:10.6f}"
                f"{found['doppler_hz']:9.0f}{true['doppler_hz']:8.0f}"
                f"{found['cn0_dbhz']:9.1f}{true['cn0_dbhz']:6.1f}"
            )
        elif found["detected"] or true:
            click.echo(name + ("missed" if true else "a false alarm"))
