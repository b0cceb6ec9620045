"""gnsslab acquire."""

import json
from typing import TYPE_CHECKING, Any

import click

from ..acquisition.settings import FileSettings
from . import options

if TYPE_CHECKING:
    from ..acquisition.runner import FileSearch


@click.command()
@click.argument("file")
@options.raw_recording
@options.of(FileSettings)
@click.option("--json", "as_json", is_flag=True, help="Print every satellite searched, as JSON.")
def acquire(file: str, as_json: bool, **given: Any) -> None:
    """Find the GPS and BeiDou satellites in FILE: a SigMF recording, or raw samples."""
    from ..acquisition.runner import FileSearch
    from ..io.playback import open_recording

    raw = {name: given.pop(name) for name in ("format", "samp_rate", "center_freq", "conjugate")}
    search = FileSearch(open_recording(file, **raw), given)
    if as_json:
        click.echo(json.dumps(search.results, indent=1))
    else:
        _print_table(search)
    search.save_plot()


def _print_table(search: "FileSearch") -> None:
    results, dwell_s = search.results, search.dwell_s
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
