"""gnsslab demo."""

import time
from pathlib import Path
from typing import Any

import click

from ..compute.settings import BackendSettings
from ..core.errors import writing_to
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
@options.of(BackendSettings)
def demo(output: str, duration: str, backend: str | None) -> None:
    """Run the GNSS source in a flowgraph on the built-in sky, plot it, and acquire it."""
    import pmt
    from gnuradio import blocks, gr

    from ..blocks.acquisition_sink import acquisition_sink
    from ..blocks.b1_source import b1_source
    from ..blocks.runtime.lifecycle import run_flowgraph
    from ..simulator import plots
    from ..simulator.simulation import B1Simulator

    source = b1_source(duration_s=duration, backend=backend)
    folder = Path(output)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)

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

    click.echo("\nAcquiring 20 ms of the same signal...")
    graph, results = gr.top_block(), blocks.message_debug()
    sink = acquisition_sink(
        samp_rate=settings["samp_rate"], signals="B1I,B1C", dwell_s=0.02, backend=backend
    )
    graph.connect(b1_source(duration_s=0.02, backend=backend), sink)
    graph.msg_connect(sink, "results", results, "store")
    run_flowgraph(graph)
    _print_comparison(
        [pmt.to_python(results.get_message(n)) for n in range(results.num_messages())], rows
    )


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


def _print_comparison(results: list[dict[str, Any]], truth: list[dict[str, Any]]) -> None:
    from ..core.constants import LIGHT_M_S
    from ..systems import SIGNALS

    sent = {(row["signal"], row["satellite"]): row for row in truth}
    click.echo("                      code offset (ms)     Doppler (Hz)   C/N0 (dB-Hz)")
    click.echo("signal  satellite      found      true    found    true    found  true")
    for found in results:
        true = sent.get((found["signal"], found["satellite"]))
        name = f"{found['signal']:6}  {found['satellite']:9}  "
        if found["detected"] and true:
            # The run starts on a whole second, and so with a code period.
            offset_s = true["pseudorange_m"] / LIGHT_M_S % SIGNALS[found["signal"]].period_s
            click.echo(
                f"{name}{found['code_offset_s'] * 1e3:9.6f}{offset_s * 1e3:10.6f}"
                f"{found['doppler_hz']:9.0f}{true['doppler_hz']:8.0f}"
                f"{found['cn0_dbhz']:9.1f}{true['cn0_dbhz']:6.1f}"
            )
        elif found["detected"] or true:
            click.echo(name + ("missed" if true else "a false alarm"))
