"""The RDSS source's speed, with bursts of 500 ms at 25 MS/s."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..rdss.engine import Engine
from .timing import cpu_kernel_rate, gpu_kernel_rate, peak_memory

_BURST_S, _PAYLOAD_BYTES = 0.5, 491


def measure(backend: str) -> Iterator[tuple[str, str]]:
    """Yield a name and a figure for each measurement."""
    engine = _engine_with_bursts(13, 0, backend=backend, noise=False, threads=1)
    count = round(_BURST_S * engine.settings.samp_rate)
    engine.begin_bursts(count)
    stretch = engine.on_air.stretch(0, count)
    on_gpu = engine.backend.name == "cuda"
    rate = (gpu_kernel_rate if on_gpu else cpu_kernel_rate)(engine.renderer, stretch, count)
    yield (
        "kernel, 13 bursts, noise off",
        f"{count / rate * 1e3:.3g} ms{'' if on_gpu else ' of CPU time'}",
    )

    for at_once in (1000, 2000) if on_gpu else (20, 30):
        yield f"{at_once} at once through the message port", _flowgraph_figure(backend, at_once)
    engine = _engine_with_bursts(100_000, 0.01, backend=backend)
    yield f"peak host memory with {engine.queued:,} queued", peak_memory()


def _engine_with_bursts(count: int, spacing_s: float, **settings: Any) -> Engine:
    engine, generator = Engine(**settings), np.random.default_rng(1)
    for n in range(count):
        keys = {
            "time_s": n * spacing_s + generator.uniform(0, 1e-5),
            "subcarrier": n % 3 - 1,
            "code": n % 32,
        }
        engine.request(generator.bytes(_PAYLOAD_BYTES), keys)
    return engine


def _flowgraph_figure(backend: str, at_once: int) -> str:
    import pmt
    from gnuradio import blocks, gr

    from ..blocks.lifecycle import run_flowgraph
    from ..blocks.rdss_source import rdss_source
    from ..blocks.rdss_traffic import rdss_traffic

    seconds = 5
    traffic = rdss_traffic(
        bursts_per_s=at_once / _BURST_S,
        terminals=10_000,
        payload_bytes=_PAYLOAD_BYTES,
        cn0_dbhz=40,
        duration_s=seconds,
    )
    source = rdss_source(wait_for_sender=True, backend=backend)
    graph, status = gr.top_block(), blocks.message_debug()
    graph.connect(source, blocks.null_sink(gr.sizeof_gr_complex))
    graph.msg_connect(traffic, "bursts", source, "bursts")
    graph.msg_connect(source, "status", status, "store")
    began = time.perf_counter()
    run_flowgraph(graph)
    # The stream is half a second longer than the traffic, but holds this much of it at full load.
    speed = seconds / (time.perf_counter() - began)
    answers = [pmt.to_python(status.get_message(n)) for n in range(status.num_messages())]
    sent_s = sum(answer["duration_s"] for answer in answers if answer["event"] == "sent")
    return f"{speed:.2f} times real time, with {sent_s / seconds:.0f} on the air"
