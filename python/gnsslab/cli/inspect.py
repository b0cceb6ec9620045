"""gnsslab inspect."""

import json
import textwrap
from collections.abc import Mapping
from itertools import groupby
from typing import Any

import click

from ..analysis.inspection.settings import Settings
from . import options

_ROWS = {
    "Length": "{duration_s:.6g} s",
    "Level": "{level_dbfs:.1f} dBFS, with peaks at {peak_dbfs:.1f}",
    "Bits in use": "{bits_in_use:.1f}",
    "Clipped": "{clipped_share:.2%}",
    "DC": "{dc_db:+.0f} dB from the noise",
    "Q against I": "{iq_gain_db:+.2f} dB, {iq_phase_deg:+.1f} degrees",
    "Clock": "{clock_ppm:+.1f} +/- {clock_sigma_ppm:.1f} ppm",
}


@click.command()
@click.argument("file")
@options.of(Settings)
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
def inspect(file: str, as_json: bool, **given: Any) -> None:
    """Say why a receiver may see nothing in FILE: spurs, gaps, clipping, the format, the clock."""
    from ..analysis.inspection.runner import inspect_recording
    from ..core.progress import progress_bar

    result = inspect_recording(file, Settings(**given), progress_bar)
    click.echo(json.dumps(result, indent=1) if as_json else _report(result))


def _report(result: Mapping[str, Any]) -> str:
    measured = result["measurements"]
    unknown = [key for key, value in measured.items() if value is None]
    lines = [
        f"{name:13}{text.format(**measured)}"
        for name, text in _ROWS.items()
        if not any(key in text for key in unknown)
    ]
    if rows := result["satellites"]:
        names = ", ".join(row["satellite"] for row in rows)
        levels = " to ".join(dict.fromkeys(f"{rows[n]['cn0_dbhz']:.0f}" for n in (0, -1)))
        lines.append(_wrapped("Satellites", f"{rows[0]['signal']} of {names}, at {levels} dB-Hz"))
    lines += [_wrapped("Note", note) for note in result["notes"]]
    for (kind, remedy), group in groupby(result["findings"], lambda f: (f["kind"], f["remedy"])):
        lines += ["", *(_wrapped(kind, one["detail"]) for one in group), _wrapped("", remedy)]
    return "\n".join(lines if result["findings"] else [*lines, "", "No findings."])


def _wrapped(label: str, text: str) -> str:
    return textwrap.fill(text, 100, initial_indent=f"{label:13}", subsequent_indent=" " * 13)
