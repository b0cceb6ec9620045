"""gnsslab demo."""

import time
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from . import options

_SPECTRUM_SAMPLES = 1 << 23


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
@options.backend
def demo(output: str, duration: str, backend: str) -> None:
    """Run the B1 source in a flowgraph on the built-in sky, and plot the sky and the spectrum."""
    import pmt
    from gnuradio import blocks, gr

    from ..blocks.b1_source import b1_source
    from ..blocks.lifecycle import run_flowgraph
    from ..simulator.engine import B1Simulator
    from . import plots

    source = b1_source(duration_s=duration, backend=backend)
    folder = Path(output)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"the folder '{folder}' cannot be made: {error.strerror}") from None

    graph, truth, status = gr.top_block(), blocks.message_debug(), blocks.message_debug()
    graph.connect(source, blocks.null_sink(gr.sizeof_gr_complex))
    graph.msg_connect(source, "truth", truth, "store")
    graph.msg_connect(source, "status", status, "store")
    began = time.perf_counter()
    run_flowgraph(graph)
    elapsed_s = time.perf_counter() - began

    # Noise would hide the signals, so the spectrum is taken from the same scenario without it.
    clean = B1Simulator(noise=False, backend=backend)
    settings = clean.settings
    rows = pmt.to_python(truth.get_message(0))["signals"]
    end = pmt.to_python(status.get_message(status.num_messages() - 1))
    click.echo(f"Built-in sky at {settings['start']}, from {plots.place_text(settings)}\n")
    _print_satellites(rows)
    rate = end["sample"] / elapsed_s
    click.echo(
        f"\nB1A is a stand-in: its real codes are not public.\nBack end: {end['backend']}\n"
        f"Speed:    {rate / 1e6:.0f} MS/s, {rate / settings['samp_rate']:.2f} times real time "
        f"at {settings['samp_rate'] / 1e6:g} MS/s"
    )
    plots.sky_plot(rows, settings, folder / "sky.png")
    plots.spectrum_plot(clean.render(0, _SPECTRUM_SAMPLES), rows, settings, folder / "spectrum.png")
    click.echo(f"Plots:    {folder / 'sky.png'}, {folder / 'spectrum.png'}")


def _print_satellites(rows: list[dict[str, Any]]) -> None:
    click.echo("satellite  azimuth  elevation  B1I Doppler  signals")
    for row in rows:
        if row["signal"] == "B1I":
            signals = " ".join(r["signal"] for r in rows if r["satellite"] == row["satellite"])
            click.echo(
                f"{row['satellite']:9}  {row['azimuth_deg']:7.1f}  {row['elevation_deg']:9.1f}  "
                f"{row['doppler_hz']:8.0f} Hz  {signals}"
            )
