"""Acquisition's speed, from samples in host memory to refined results."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..acquisition.engine import Engine
from ..acquisition.settings import Settings
from ..simulator.simulation import B1Simulator
from ..systems.gps.codes import gps_ca
from .figures import REAL_TIME, Figure, Figures, Options, WrongResultError, checked_db
from .papers.acquisition import direct_sum
from .reference import random_samples
from .timing import flowgraph, median_seconds, run_timed, stored_messages

_FINE_GRID: dict[str, Any] = {
    "samp_rate": 6.6e6,
    "search_rate": 6.6e6,
    "doppler_step_hz": 100,
    "dwell_s": 1e-3,
}
_GPS: dict[str, Any] = {"signals": "L1CA", "doppler_max_hz": 5000, "dwell_s": 0.01}


def _engine(options: Options, **settings: Any) -> Engine:
    return Engine(Settings(**settings, **options.compute))


def _search_figure(
    options: Options, name: str, engine: Engine, samples: NDArray[Any], present: set[str]
) -> Figure:
    rows = engine.search(samples)
    if (found := {row["satellite"] for row in rows if row["detected"]}) != present:
        raise WrongResultError(f"it found {sorted(found)}, and not {sorted(present)}")
    clock, unit = (time.perf_counter, "ms")
    if not options.on_gpu:
        clock, unit = (time.process_time, "ms of CPU time")
    seconds = median_seconds(lambda: engine.search(samples), options.size(30, 3, 1), clock)
    return Figure(name, seconds * 1e3, unit, f"it found the {len(found)} sent, and no other")


def _peaks(options: Options, engine: Engine, samples: NDArray[Any]) -> Figures:
    """Time the GPU's part, through cuFFT and with our own transforms."""
    (search,) = engine.searches.values()
    correlator: Any = search.correlator
    everyone, peaks = np.arange(len(search.prns), dtype=np.int32), []
    for name, split in (
        ("from samples to peaks, through cuFFT", None),
        ("from samples to peaks, as shipped", correlator.split),
    ):
        correlator.use(split)
        peaks.append(correlator.search(samples, everyone)()["peak"])
        seconds = median_seconds(
            lambda: correlator.search(samples, everyone)(), options.size(30, 0, 1)
        )
        yield Figure(
            name, seconds * 1e3, "ms", "", checked_db(peaks[-1], peaks[0]) if split else None
        )


def _gps(count: int) -> set[str]:
    return {f"G{prn:02d}" for prn in range(1, count + 1)}


def _fine_grid(options: Options) -> Figures:
    samples, count = _gps_sky(6.6e6, 1e-3, satellites=1, cn0_dbhz=50), options.size(32, 32, 1)
    engine = _engine(options, signals="L1CA", satellites=range(1, count + 1), **_FINE_GRID)
    name = f"{count} GPS, 1 ms, 6600 x 121 cells"
    yield _search_figure(options, name, engine, samples, _gps(1))
    if options.on_gpu:
        yield from _peaks(options, engine, samples)

    ours, rows = engine.surface(samples, "L1CA", "G01"), slice(options.size(None, None, 2))
    code, cycles = _sampled_code(1, ours.code_offset_s), ours.doppler_hz[rows] / 6.6e6
    error_db = checked_db(ours.power[rows], direct_sum(engine.backend, samples, code, cycles))
    seconds = median_seconds(lambda: direct_sum(engine.backend, samples, code, cycles), 1)
    seconds *= len(ours.doppler_hz) / len(cycles)
    yield Figure("one PRN of that by the published direct sum", seconds * 1e3, "ms", "", error_db)


def _usual_grids(options: Options) -> Figures:
    samples = _gps_sky(4e6, 0.01, satellites=10, cn0_dbhz=45)
    for lags in options.size((4096, 2048), (4096, 2048), (2048,)):
        engine = _engine(options, **_GPS, search_rate=lags * 1e3)
        yield _search_figure(
            options, f"32 GPS, 10 ms, {lags} x 21 cells", engine, samples, _gps(10)
        )
        if options.on_gpu:
            yield from _peaks(options, engine, random_samples(10 * lags))

    sent, count = {"C19", "C20", "C21", "C22"}, options.size(63, 63, 4)
    sky = B1Simulator(samp_rate=4e6, satellites=sent, mask_deg=-90, **options.compute)
    wanted: dict[str, Any] = {"satellites": sent} if options.quick else {}
    engine = _engine(options, signals="B1C", doppler_max_hz=5000, dwell_s=0.01, **wanted)
    name = f"{count} B1C, 10 ms, 32768 x 201 cells"
    yield _search_figure(options, name, engine, sky.render(0, 40_000), sent)
    if options.on_gpu:
        yield from _peaks(options, engine, random_samples(32768))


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


def _every_window(chain: list[Any], sink: Any) -> tuple[float, list[dict[str, Any]]]:
    """Return the seconds that a flowgraph takes, and its sink's results."""
    from gnuradio import blocks

    graph, store = flowgraph(*chain, sink), blocks.message_debug()
    graph.msg_connect(sink, "results", store, "store")
    seconds = run_timed(graph).wall_s
    return seconds, stored_messages(store)


def _stream(options: Options) -> Figures:
    from gnuradio import blocks, gr

    from ..blocks.acquisition_sink import acquisition_sink

    windows = options.size(200, 100, 2)
    source = blocks.vector_source_c(_gps_sky(4e6, 0.01, satellites=10, cn0_dbhz=45), repeat=True)
    sink = acquisition_sink(**_GPS, samp_rate=4e6, interval_s=0, live=False, **options.compute)
    head = blocks.head(gr.sizeof_gr_complex, windows * 40_000)
    seconds, rows = _every_window([source, head], sink)
    if sum(row["detected"] and row["satellite"] in _gps(10) for row in rows) != 10 * windows:
        raise WrongResultError("the sink did not find the satellites in every window")
    yield Figure("32 GPS in every 10 ms of a flowgraph", windows * 0.01 / seconds, REAL_TIME)


def _b1_stream(options: Options) -> Figures:
    """The default source into a sink that searches all of it. On a CPU that takes minutes."""
    if not (options.on_gpu or options.quick):
        return
    from ..blocks.acquisition_sink import acquisition_sink
    from ..blocks.b1_source import b1_source

    windows, dwell_s = (1, 0.01) if options.quick else (30, 0.1)
    sky: dict[str, Any] = {"satellites": "C23"} if options.quick else {}
    search: dict[str, Any] = {**sky, "signals": "B1I,B1C" if options.quick else "L1CA,B1I,B1C"}
    simulator = B1Simulator(duration_s=windows * dwell_s, **sky, **options.compute)
    sent = {(row["signal"], row["satellite"]) for row in simulator.truth(0)}
    sent = {link for link in sent if link[0] in search["signals"]}
    source = b1_source(duration_s=windows * dwell_s, **sky, **options.compute)
    search |= {"samp_rate": 75e6, "dwell_s": dwell_s, "interval_s": 0, "live": False}
    sink = acquisition_sink(**search, **options.compute)
    seconds, rows = _every_window([source], sink)
    found = [(row["signal"], row["satellite"]) for row in rows if row["detected"]]
    false = sum(link not in sent for link in found)
    # The default pfa allows one false alarm in 10,000 results.
    if len(found) - false != windows * len(sent) or false > len(rows) / 1000:
        raise WrongResultError(f"{len(found)} detections in {windows} windows of {len(sent)} each")
    name = f"B1 at 75 MS/s into a sink that searches all of it for {search['signals']}"
    note = f"it found the {len(sent)} sent in each window, with {false} false alarms"
    yield Figure(name, windows * dwell_s / seconds, REAL_TIME, note)


STEPS = (_fine_grid, _usual_grids, _stream, _b1_stream)
