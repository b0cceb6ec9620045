"""The demo: the GNSS source on the built-in sky, timed, plotted and acquired."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from gnuradio import blocks

from ..blocks.acquisition_sink import acquisition_sink
from ..blocks.b1_source import b1_source
from ..blocks.runtime.lifecycle import run_flowgraph
from ..core.constants import LIGHT_M_S
from ..core.errors import writing_to
from ..simulator.simulation import B1Simulator
from ..systems import SIGNALS
from .timing import flowgraph, null_sink, run_timed, stored_messages

DWELL_S = 0.02
_SPECTRUM_SAMPLES = 1 << 22

Row = dict[str, Any]


class Comparison(NamedTuple):
    found: Row
    true: Row | None  # with `code_offset_s`; None for a satellite that was not sent


class Demo:
    """Making it runs the source. `rows` are then the truth at the start."""

    def __init__(self, folder: Path, duration_s: Any, backend: str | None) -> None:
        source = b1_source(duration_s=duration_s, backend=backend)
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
        graph = flowgraph(source, null_sink())
        truth, status = blocks.message_debug(), blocks.message_debug()
        graph.msg_connect(source, "truth", truth, "store")
        graph.msg_connect(source, "status", status, "store")
        elapsed, end = run_timed(graph), stored_messages(status)[-1]

        # Noise would hide the signals, so the spectrum is taken from the same scenario without it.
        self._clean, self._backend = B1Simulator(noise=False, backend=backend), backend
        self.settings, self.rows = self._clean.settings, stored_messages(truth)[0]["signals"]
        self.backend_description, self.samples_per_s = (
            end["backend"],
            end["sample"] / elapsed.wall_s,
        )
        self.plots = folder / "sky.png", folder / "spectrum.png"
        latitude, longitude, _ = self.settings["position"]
        self.place = (
            f"{abs(latitude):g}°{'NS'[latitude < 0]} {abs(longitude):g}°{'EW'[longitude < 0]}"
        )

    def plot_and_acquire(self) -> list[Comparison]:
        """Plotting keeps only one core busy, so the search runs beside it."""
        with ThreadPoolExecutor(1, "gnsslab-plots") as plotter:
            plotted, results = plotter.submit(self._plot), self._acquire()
            plotted.result()
        sent = {(row["signal"], row["satellite"]): _with_code_offset(row) for row in self.rows}
        return [Comparison(one, sent.get((one["signal"], one["satellite"]))) for one in results]

    def _plot(self) -> None:
        from ..simulator import plots  # Matplotlib is slow to import

        sky, spectrum = self.plots
        plots.sky_plot(self.rows, f"{self.place}, {self.settings['start']}", sky)
        samples = self._clean.render(0, _SPECTRUM_SAMPLES)
        plots.spectrum_plot(samples, self.rows, self.settings, spectrum)

    def _acquire(self) -> list[Row]:
        rate, backend, results = self.settings["samp_rate"], self._backend, blocks.message_debug()
        sink = acquisition_sink(samp_rate=rate, signals="B1I,B1C", dwell_s=DWELL_S, backend=backend)
        graph = flowgraph(b1_source(duration_s=DWELL_S, backend=backend), sink)
        graph.msg_connect(sink, "results", results, "store")
        run_flowgraph(graph)
        return stored_messages(results)


def _with_code_offset(row: Row) -> Row:
    """The run starts on a whole second, and so with a code period."""
    return row | {
        "code_offset_s": row["pseudorange_m"] / LIGHT_M_S % SIGNALS[row["signal"]].period_s
    }
