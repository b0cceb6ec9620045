"""gnsslab simulate."""

from typing import Any

import click

from ..values import choice
from . import options


@click.command()
@click.option("-o", "--output", required=True, metavar="NAME", help="The recording's name.")
@click.option("--duration", "duration_s", required=True, metavar="S", help="Seconds to render.")
@click.option(
    "--nav",
    multiple=True,
    metavar="FILE ...",
    help="RINEX 3 or 4 navigation files, plain or gzipped.  [default: a built-in sky]",
)
@click.option(
    "--start",
    metavar="TIME",
    help="ISO 8601; UTC unless ' BDT' or ' GPST' follows.  [default: early in the files]",
)
@click.option("--offset", "offset_s", metavar="S", help="Begin this long after the start.")
@click.option(
    "--position",
    metavar="LAT,LON,H",
    help="Degrees, and metres above the ellipsoid.  [default: 30,114,50]",
)
@click.option(
    "--signals", metavar="B1I,B1C,B1A", help="B1A is a stand-in.  [default: those that fit]"
)
@click.option("--satellites", metavar="C19,C20", help="[default: the healthy ones in view]")
@click.option(
    "--b1c-satellites",
    metavar="C19,C20",
    help="Those that send B1C and B1A.  [default: BDS-3 MEO and IGSO]",
)
@click.option("--mask", "mask_deg", metavar="DEG", help="Lowest elevation.  [default: 5]")
@click.option("--rate", "samp_rate", metavar="HZ", help="Sample rate.  [default: 75M]")
@click.option(
    "--center",
    "center_freq",
    metavar="HZ",
    help="The frequency at 0 Hz.  [default: 1575.42M; 1561.098M for B1I alone]",
)
@click.option("--bandwidth", metavar="HZ", help="The signals' band.  [default: the sample rate]")
@click.option("--cn0", "cn0_dbhz", metavar="DBHZ", help="C/N0 of each signal.  [default: 45]")
@click.option("--b1a-cn0", "b1a_cn0_dbhz", metavar="DBHZ", help="C/N0 of B1A, if it differs.")
@options.noise_and_format
@click.option("--ionosphere", metavar="off|broadcast", help="[default: broadcast]")
@click.option("--troposphere", metavar="off|saastamoinen", help="[default: saastamoinen]")
@click.option(
    "--truth-rate", "truth_rate_hz", metavar="HZ", help="Truth epochs a second.  [default: 1]"
)
@options.backend
@options.threads
@click.argument("more_nav", nargs=-1, metavar="")
def simulate(
    output: str,
    format_name: str,
    no_noise: bool,
    nav: tuple[str, ...],
    more_nav: tuple[str, ...],
    **settings: Any,
) -> None:
    """Write BeiDou B1 samples to NAME.sigmf-data, with NAME.sigmf-meta and NAME.truth.csv."""
    # Imported here so that --help is quick.
    from ..files.formats import FORMATS
    from ..files.recording import RecordingWriter
    from ..simulator.engine import Engine
    from .recorder import record

    if more_nav and not nav:
        raise click.UsageError(
            f"'{more_nav[0]}' follows no option; lists take commas, as in C19,C20"
        )
    options.refuse_empty(*nav, *settings.values())
    writer = RecordingWriter(output, FORMATS[choice("format", format_name, FORMATS)])
    engine = Engine(nav=nav + more_nav, noise=not no_noise, **settings)

    def fill(first: int, chunk: Any) -> None:
        engine.render_into(first, chunk)
        for _, rows in engine.epochs(first, len(chunk)):
            writer.add_truth(rows)

    record(writer, engine, engine.scenario.sample_count or 0, fill)
