"""gnsslab simulate."""

from contextlib import closing
from typing import Any

import click
from click.core import ParameterSource

from ..core.values import choice
from . import options


@click.command()
@click.option("-o", "--output", metavar="NAME", help="The recording's name.")
@click.option(
    "--duration", "duration_s", metavar="S", help="Seconds to render.  [default: the trajectory's]"
)
@click.option(
    "--scenario",
    metavar="FILE",
    help="TOML, or a recording's .sigmf-meta. The other options override it.",
)
@click.option(
    "--nav",
    multiple=True,
    metavar="FILE ...",
    help="RINEX 2 to 4 navigation files, plain or gzipped.  [default: a built-in sky]",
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
    "--trajectory",
    metavar="FILE|SHAPE",
    help="NMEA, GPX or CSV; or, from the position, a shape like circle,speed_m_s=30,radius_m=500.",
)
@click.option(
    "--signals",
    metavar="B1I,B1C,B1A,L1CA",
    help="B1A is a stand-in.  [default: the BeiDou ones that fit]",
)
@click.option("--satellites", metavar="C19,G05", help="[default: the healthy ones in view]")
@click.option(
    "--b1c-satellites",
    metavar="C19,C20",
    help="Those that send B1C and B1A.  [default: BDS-3 MEO and IGSO]",
)
@click.option(
    "--mask", "mask_deg", metavar="DEG", help="Lowest elevation.  [default: 5; none in orbit]"
)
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
    "--clock-offset", "clock_offset_s", metavar="S", help="The receiver's clock is ahead."
)
@click.option(
    "--clock-drift", "clock_drift_ppm", metavar="PPM", help="And runs this much too fast."
)
@click.option(
    "--truth-rate", "truth_rate_hz", metavar="HZ", help="Truth epochs a second.  [default: 1]"
)
@click.option("--export", metavar="rinex,track,nmea", help="Write the truth in these formats too.")
@options.backend
@options.threads
@options.devices
@click.argument("more_nav", nargs=-1, metavar="")
def simulate(
    format_name: str | None,
    no_noise: bool,
    nav: tuple[str, ...],
    more_nav: tuple[str, ...],
    **settings: Any,
) -> None:
    """Write BeiDou and GPS samples to NAME.sigmf-data, with NAME.sigmf-meta and NAME.truth.csv."""
    # Imported here so that --help is quick.
    from ..io.formats import FORMATS
    from ..io.recorder import record
    from ..io.recording import RecordingWriter
    from ..simulator.engine import Engine
    from ..simulator.exports import Exports
    from ..simulator.scenario_file import COMMAND_KEYS, with_scenario
    from .printing import print_recording

    if more_nav and not nav:
        raise click.UsageError(
            f"'{more_nav[0]}' follows no option; lists take commas, as in C19,C20"
        )
    options.refuse_empty(*nav, format_name, *settings.values())
    given = {
        "nav": nav + more_nav or None,
        "format": format_name,
        "noise": False if no_noise else None,
    }
    if click.get_current_context().get_parameter_source("backend") is ParameterSource.DEFAULT:
        given["backend"] = None
    settings = with_scenario(settings | given, COMMAND_KEYS)
    if "output" not in settings:
        raise click.UsageError("the recording needs a name; give -o/--output")
    sample_format = FORMATS[choice("format", settings.pop("format", "cf32"), FORMATS)]
    writer = RecordingWriter(settings.pop("output"), sample_format)
    export = settings.pop("export", None)
    engine = Engine(**settings)
    if engine.scenario.sample_count is None:
        raise click.UsageError("the run has no end; give --duration")
    exports = Exports(export, engine.scenario, writer)

    def fill(first: int, chunk: Any) -> None:
        engine.render_into(first, chunk)
        for sample, rows in engine.epochs(first, len(chunk)):
            writer.add_truth(rows)
            exports.add(sample, rows)

    with closing(exports):
        print_recording(record(writer, engine, engine.scenario.sample_count, fill))
