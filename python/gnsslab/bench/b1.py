"""The B1 source's speed: 12 satellites with all five components at 75 MS/s."""

import statistics
import time
from collections.abc import Iterator
from typing import Any

from ..simulator.engine import Engine
from .timing import cpu_kernel_rate, gpu_kernel_rate, peak_memory

SATELLITES = 12
CASE: dict[str, Any] = {"satellites": range(19, 19 + SATELLITES), "mask_deg": -90}


def measure(backend: str) -> Iterator[tuple[str, str]]:
    """Yield a name and a figure for each measurement."""
    for noise in (False, True):
        engine = Engine(**CASE, noise=noise, backend=backend, threads=1, duration_s=1)
        name = f"kernel, noise {'on' if noise else 'off'}"
        job = (engine.renderer, engine.prepared(0).stretch, 1 << 26)
        if engine.backend.name == "cuda":
            yield name, f"{gpu_kernel_rate(*job) * SATELLITES / 1e9:.0f} G satellite-samples/s"
        else:
            rate = cpu_kernel_rate(*job) * SATELLITES
            yield name, f"{rate / 1e6:.0f} M satellite-samples per CPU second"

    engine = Engine(**CASE, backend=backend)
    duration_s = 60 if engine.backend.name == "cuda" else 2
    rate = statistics.median(_flowgraph_rate(backend, duration_s) for _ in range(3))
    real_time = rate / engine.settings.samp_rate
    yield (
        "block into a null sink, noise on",
        f"{rate / 1e6:.0f} MS/s, {real_time:.2f} times real time",
    )
    yield "peak host memory", peak_memory()


def _flowgraph_rate(backend: str, duration_s: float) -> float:
    from gnuradio import blocks, gr

    from ..blocks.b1_source import b1_source
    from ..blocks.lifecycle import run_flowgraph

    graph, sink = gr.top_block(), blocks.null_sink(gr.sizeof_gr_complex)
    graph.connect(b1_source(**CASE, backend=backend, duration_s=duration_s), sink)
    began = time.perf_counter()
    run_flowgraph(graph)
    return float(sink.nitems_read(0) / (time.perf_counter() - began))
