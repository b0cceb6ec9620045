"""gnsslab acquire."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import click

from ..acquisition.settings import FileSettings
from . import options


@click.command()
@click.argument("file")
@options.raw_recording
@options.of(FileSettings)
@click.option("--json", "as_json", is_flag=True, help="Print every satellite searched, as JSON.")
def acquire(file: str, as_json: bool, **given: Any) -> None:
    """Find the satellites in FILE: a recording, raw samples, or - for standard input."""
    from ..acquisition.runner import FileSearch, span_s
    from ..io.playback import PlaybackSettings, open_start

    raw = {name: given.pop(name) for name in PlaybackSettings.described()}
    search = FileSearch(open_start(file, span_s(given), **raw), given)
    results = search.results
    click.echo(json.dumps(results, indent=1) if as_json else _table(results, search.dwell_s))
    search.save_plot()


def _table(results: Sequence[Mapping[str, Any]], dwell_s: float) -> str:
    found = [
        f"{row['signal']:6}  {row['satellite']:9}  {row['code_offset_s'] * 1e3:16.6f}  "
        f"{row['doppler_hz']:12.1f}  {row['cn0_dbhz']:12.1f}"
        for row in results
        if row["detected"]
    ]
    heading = "signal  satellite  code offset (ms)  Doppler (Hz)  C/N0 (dB-Hz)"
    signals = ", ".join(dict.fromkeys(row["signal"] for row in results))
    total = f"Found {len(found)} of {len(results)} searched ({signals}) in {dwell_s * 1e3:.4g} ms."
    return "\n".join([heading, *found, total] if found else [total])
