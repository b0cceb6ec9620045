"""Acquisition's speed, from samples in host memory to refined results."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..acquisition.engine import Engine
from ..signals.codes import gps_ca
from ..simulator.engine import B1Simulator
from .baselines import direct_sum
from .timing import median_seconds

_FINE_GRID: dict[str, Any] = {
    "samp_rate": 6.6e6,
    "search_rate": 6.6e6,
    "doppler_step_hz": 100,
    "dwell_s": 1e-3,
}
_GPS: dict[str, Any] = {"signals": "L1CA", "doppler_max_hz": 5000, "dwell_s": 0.01}


def measure(backend: str) -> Iterator[tuple[str, str]]:
    """Yield a name and a figure for each measurement."""

    def timed(samples: NDArray[Any], **settings: Any) -> str:
        engine = Engine(backend=backend, **settings)
        repeats = 50 if engine.backend.name == "cuda" else 3
        seconds = median_seconds(lambda: engine.search(samples), repeats)
        return f"{seconds * 1e3:.4g} ms, {sum(r['detected'] for r in engine.search(samples))} found"

    samples = _gps_sky(6.6e6, 1e-3, satellites=1, cn0_dbhz=50)
    yield "32 GPS, 1 ms, 6600 x 121 cells", timed(samples, signals="L1CA", **_FINE_GRID)
    yield "  only from the samples to each peak", _peaks_figure(backend, samples)
    yield "  one of them by direct sum", _direct_sum_figure(backend, samples)

    samples = _gps_sky(4e6, 0.01, satellites=10, cn0_dbhz=45)
    yield (
        "32 GPS, 10 ms, 4096 x 21 cells, 1 thread",
        timed(samples, **_GPS, search_rate=4.096e6, threads=1),
    )
    yield "32 GPS, 10 ms, 2048 x 21 cells", timed(samples, **_GPS)
    samples = B1Simulator(samp_rate=4e6, backend=backend).render(0, 40_000)
    yield (
        "63 B1C, 10 ms, 32768 x 201 cells",
        timed(samples, signals="B1C", doppler_max_hz=5000, dwell_s=0.01),
    )
    yield "32 GPS in every 10 ms of a flowgraph", f"{_stream_speed(backend):.2f} times real time"


def _sampled_code(prn: int, times_s: NDArray[Any]) -> NDArray[Any]:
    return 1.0 - 2.0 * gps_ca(prn)[np.floor(times_s * 1.023e6 + 1e-9).astype(int) % 1023]


def _gps_sky(rate: float, seconds: float, satellites: int, cn0_dbhz: float) -> NDArray[Any]:
    generator = np.random.default_rng(1)
    t = np.arange(round(rate * seconds)) / rate
    samples = generator.normal(scale=0.5**0.5, size=2 * len(t)).view(complex)
    for prn in range(1, satellites + 1):
        carrier = np.exp(2j * np.pi * 100 * generator.integers(-40, 40) * t)
        code = _sampled_code(prn, t - generator.uniform(0, 1e-3))
        samples += np.sqrt(10 ** (cn0_dbhz / 10) / rate) * code * carrier
    return (samples - samples.mean()).astype(np.complex64)


def _peaks_figure(backend: str, samples: NDArray[Any]) -> str:
    """Time what the direct sum does: no threshold, refinement or C/N0."""
    engine = Engine(backend=backend, signals="L1CA", **_FINE_GRID)
    correlator, everyone = engine.searches["L1CA"].correlator, np.arange(32, dtype=np.int32)
    repeats = 50 if engine.backend.name == "cuda" else 1
    seconds = median_seconds(
        lambda: correlator.search(samples, everyone)()["peak"].argmax(axis=1), repeats
    )
    return f"{seconds * 1e3:.4g} ms"


def _direct_sum_figure(backend: str, samples: NDArray[Any]) -> str:
    engine = Engine(backend=backend, signals="L1CA", satellites="G01", **_FINE_GRID)
    ours = engine.surface(samples, "L1CA", "G01")
    problem = (
        engine.backend,
        samples,
        _sampled_code(1, ours.code_offset_s),
        ours.doppler_hz / 6.6e6,
    )
    error = np.abs(direct_sum(*problem) - ours.power).max() / ours.power.max()
    seconds = median_seconds(lambda: direct_sum(*problem), 1)
    return f"{seconds * 1e3:.4g} ms; the surfaces differ by {error:.1e} of the peak"


def _stream_speed(backend: str) -> float:
    import pmt
    from gnuradio import blocks, gr

    from ..blocks.acquisition_sink import acquisition_sink
    from ..blocks.lifecycle import run_flowgraph

    windows = 300
    graph, results = gr.top_block(), blocks.message_debug()
    source = blocks.vector_source_c(_gps_sky(4e6, 0.01, satellites=10, cn0_dbhz=45), repeat=True)
    sink = acquisition_sink(signals="L1CA", dwell_s=0.01, interval_s=0, live=False, backend=backend)
    graph.connect(source, blocks.head(gr.sizeof_gr_complex, windows * 40_000), sink)
    graph.msg_connect(sink, "results", results, "store")
    began = time.perf_counter()
    run_flowgraph(graph)
    seconds = time.perf_counter() - began
    last = pmt.to_python(results.get_message(results.num_messages() - 1))
    return float((last["sample"] / 4e6 + 0.01) / seconds)
