"""Clocks: the host's, the GPU's, and a flowgraph's."""

import statistics
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..compute._render import TILE_SAMPLES
from ..compute.backends import Backend, CudaBackend
from ..compute.render.cpu import CpuRenderer
from ..compute.render.plan import RenderPlan, Waveforms
from .figures import Options
from .reference import CHECKED_SAMPLES, rendering_error_db


def median_seconds(
    step: Callable[[], object], repeats: int, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Return the median time of `step`, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        began = clock()
        step()
        times.append(clock() - began)
    return statistics.median(times[1:])


def device_seconds(launch: Callable[[], Any], repeats: int) -> float:
    """Likewise by the GPU's clock. `launch` returns its stream, or None for the current one."""
    import cupy

    events = [cupy.cuda.Event() for _ in range(repeats + 1)]
    cupy.cuda.Device().synchronize()  # what other streams were preparing
    for event in events:
        event.record(launch())
    events[-1].synchronize()
    return float(statistics.median(cupy.cuda.get_elapsed_time(*e) for e in pairwise(events))) / 1e3


def render_kernel(
    options: Options, backend: Backend, waveforms: Waveforms, plan: RenderPlan, count: int
) -> tuple[float, float]:
    """Return the samples a second from the start of a plan, and the error of some, in dB.

    On a GPU they stay in its memory. On the CPU the seconds are CPU seconds.
    """
    first, repeats = plan.first_sample, options.size(9, 9, 1)
    renderer: Any
    if isinstance(backend, CudaBackend):
        import cupy

        from ..compute.render.cuda import CudaRenderer

        renderer = CudaRenderer(backend, waveforms)
        out = cupy.zeros(count, np.complex64)
        seconds = device_seconds(lambda: renderer.launch(plan, first, count, out, 8), repeats)
    else:
        renderer, out = CpuRenderer(backend, waveforms), np.zeros(count, np.complex64)
        seconds = median_seconds(
            lambda: renderer.render(plan, first, out), repeats, time.process_time
        )
    at = (count // TILE_SAMPLES - 1) * TILE_SAMPLES
    samples = out[at : at + CHECKED_SAMPLES]
    samples = samples.get() if options.on_gpu else samples
    return count / seconds, rendering_error_db(samples, renderer, waveforms, plan, first + at)


class Elapsed(NamedTuple):
    wall_s: float
    cpu_s: float


def run_timed(graph: Any) -> Elapsed:
    """Run a flowgraph to its end. Its start and stop count."""
    from ..blocks.runtime.lifecycle import run_flowgraph

    wall, cpu = time.perf_counter(), time.process_time()
    run_flowgraph(graph)
    return Elapsed(time.perf_counter() - wall, time.process_time() - cpu)


def flowgraph(*chain: Any) -> Any:
    from gnuradio import gr

    graph = gr.top_block()
    graph.connect(*chain)
    graph.chain = chain  # it holds no reference of its own to a Python block
    return graph


def null_sink() -> Any:
    from gnuradio import blocks, gr

    return blocks.null_sink(gr.sizeof_gr_complex)


def stored_messages(store: Any) -> list[Any]:
    """Return what a Message Debug block has kept."""
    import pmt

    return [pmt.to_python(store.get_message(n)) for n in range(store.num_messages())]
