"""Memory should stay flat over a long run, and over many starts and stops."""

import mmap
import statistics
import threading
from pathlib import Path
from typing import Any

from . import b1
from .dpd import MODEL
from .figures import Curves, Figure, Figures, Options
from .timing import flowgraph, null_sink, run_timed

_SAMP_RATE = 8e6


class Watch:
    """Notes the memory in use when told to or, inside a `with`, every 50 ms."""

    def __init__(self, options: Options) -> None:
        self.host_mib: list[float] = []
        self.gpu_mib: list[float] = []
        self._on_gpu, self._done = options.on_gpu, threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)

    def note(self) -> None:
        resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
        self.host_mib.append(resident_pages * mmap.PAGESIZE / 2**20)
        if self._on_gpu:
            import cupy

            free, total = cupy.cuda.runtime.memGetInfo()
            self.gpu_mib.append((total - free) / 2**20)

    def _poll(self) -> None:
        self.note()
        while not self._done.wait(0.05):
            self.note()

    def __enter__(self) -> "Watch":
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._thread.join()

    def growth(self, name: str, title: str) -> Figures:
        """Compare the last quarter with the second: in the first, buffers and caches fill."""
        for place, used in (("host", self.host_mib), ("GPU", self.gpu_mib)):
            if used:
                quarter = max(len(used) // 4, 1)
                early = statistics.median(used[: 2 * quarter][-quarter:])
                late = statistics.median(used[-quarter:])
                share = [100 * (n + 1) / len(used) for n in range(len(used))]
                curves = Curves(f"{title}, {place} memory", "% done", "MiB", share, {place: used})
                note = f"from {early:.0f} MiB"
                yield Figure(f"{name}, {place}", late - early, "MiB more", note, curves=curves)


def _every_engine(options: Options, count: int, with_traffic: bool) -> tuple[Any, list[Any]]:
    """Return a flowgraph that runs for that many samples, and the blocks that count them."""
    from gnuradio import blocks, gr

    from ..blocks.acquisition_sink import acquisition_sink
    from ..blocks.aph_dpd import aph_dpd
    from ..blocks.b1_source import b1_source
    from ..blocks.rdss_source import rdss_source
    from ..blocks.rdss_traffic import rdss_traffic

    common = {"samp_rate": _SAMP_RATE, **options.compute}
    heads = [blocks.head(gr.sizeof_gr_complex, count) for _ in range(2)]
    for head in heads:
        head.set_min_output_buffer(0, 1 << 18)
    graph = flowgraph(
        b1_source(**b1.sky(2), signals="B1I", **common),
        aph_dpd(coefficients=MODEL, latency_s=0.3, **common),
        heads[0],
        acquisition_sink(signals="B1I", satellites="C19", dwell_s=0.002, live=False, **common),
    )
    bursts = rdss_source(wait_for_sender=with_traffic, **common)
    graph.connect(bursts, heads[1], null_sink())
    if with_traffic:
        graph.msg_connect(rdss_traffic(samp_rate=_SAMP_RATE), "bursts", bursts, "bursts")
    return graph, heads


def _long_run(options: Options) -> Figures:
    duration_s = options.size(200, 100, 0.02)
    graph, _ = _every_engine(options, round(duration_s * _SAMP_RATE), with_traffic=True)
    with Watch(options) as watch:
        run_timed(graph)
    yield from watch.growth(f"{duration_s:g} s of signal through every engine", "Long run")


def _restarts(options: Options) -> Figures:
    (graph, heads), watch = _every_engine(options, 20_000, with_traffic=False), Watch(options)
    count = options.size(100, 100, 2)
    for _ in range(count):
        run_timed(graph)
        watch.note()
        for head in heads:
            head.reset()
            head.set_max_output_buffer(0, -1)  # or GNU Radio 3.10.5 shrinks it
    yield from watch.growth(f"{count} starts and stops", "Restarts")


STEPS = (_long_run, _restarts)
