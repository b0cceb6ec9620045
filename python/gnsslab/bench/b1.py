"""The GNSS source's speed. The B1 case is 12 satellites with all five components at 75 MS/s."""

import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..simulator.channels import waveforms
from ..simulator.engine import Engine
from ..simulator.settings import SimulatorSettings
from ..simulator.simulation import Simulation
from .figures import REAL_TIME, Figure, Figures, Options, WrongResultError
from .limits import bus_bytes_per_s
from .reference import CHECKED_SAMPLES, rendering_error_db
from .timing import Elapsed, render_kernel, run_timed

SATELLITES = 12
# Those of the built-in constellation, with the ones that send all five components first.
PRNS = (*range(19, 31), *range(32, 47), 59, 60, 61)


def sky(count: int) -> dict[str, Any]:
    return {"satellites": PRNS[:count], "mask_deg": -90}


CASE = sky(SATELLITES)
_CIRCLE = {"shape": "circle", "radius_m": 100, "speed_m_s": 30}


def _flowgraph(chain: Callable[[int], list[Any]], **settings: Any) -> tuple[Any, list[Any]]:
    """Put a chain, made for an item's size, on each output of a source. Return their ends too."""
    from gnuradio import gr

    from ..blocks.b1_source import b1_source

    graph, source = gr.top_block(), b1_source(**settings)
    ports = source.output_signature()
    chains = [chain(ports.sizeof_stream_item(port)) for port in range(ports.max_streams())]
    for port, blocks in enumerate(chains):
        graph.connect((source, port), *blocks)
    return graph, [blocks[-1] for blocks in chains]


def block_time(options: Options, duration_s: float, **settings: Any) -> Elapsed:
    from gnuradio.blocks import null_sink

    settings |= {**options.compute, "duration_s": duration_s}
    return run_timed(_flowgraph(lambda size: [null_sink(size)], **settings)[0])


def _block_samples(first: int, kind: type, **settings: Any) -> NDArray[Any]:
    from gnuradio.blocks import head, skiphead, vector_sink_b

    graph, sinks = _flowgraph(
        lambda size: [skiphead(size, first), head(size, CHECKED_SAMPLES), vector_sink_b(size)],
        **settings,
    )
    run_timed(graph)
    return np.array([sink.data() for sink in sinks], np.uint8).view(kind)


def block_error_db(options: Options, output_type: str = "complex", **settings: Any) -> float:
    # From its second call on, a GPU may have begun the samples early.
    first, settings = options.size(3 << 21, 0, 0), settings | options.compute
    settings["duration_s"] = 2 * (first + 10_000) / SimulatorSettings(**settings).samp_rate
    outputs = _block_samples(first, np.complex64, **settings)
    if output_type == "sc16":
        parts = _block_samples(first, np.int16, **settings, output_type="sc16")
        if np.abs(parts - 32767 * outputs.view(np.float32).astype(float)).max() > 0.51:
            raise WrongResultError("the integers are not the rounded samples")
    engines = Simulation(SimulatorSettings(**settings)).engines
    return max(
        rendering_error_db(
            samples, engine.renderer, waveforms(engine.scenario), engine.prepared(first).plan, first
        )
        for samples, engine in zip(outputs, engines, strict=True)
    )


def _kernel(options: Options) -> Figures:
    unit, scale = ("G/s", 1e9) if options.on_gpu else ("M per CPU second", 1e6)
    count, rates = options.size(1 << 26, 1 << 21, 1 << 14), []
    for noise in (False, True):
        engine = Engine(
            SimulatorSettings(**CASE, noise=noise, backend=options.backend, threads=1, duration_s=1)
        )
        job = (engine.backend, waveforms(engine.scenario), engine.prepared(0).plan)
        rate, error_db = render_kernel(options, *job, count)
        rates.append(rate)
        name = f"kernel, satellite-samples, noise {'on' if noise else 'off'}"
        yield Figure(name, rate * SATELLITES / scale, unit, error_db=error_db)
    if options.on_gpu:
        from .papers.b1 import Problem

        problem = Problem(SATELLITES, options.size(7_500_000, 0, 20_000))
        seconds, error_db = min(problem.in_registers(n, 15) for n in (256, 512, 1024))
        rate = problem.count / seconds
        note = f"ours is {rates[0] / rate:.2f} times that"
        name = "the paper's point-sampled kernel, noise off"
        yield Figure(name, rate * SATELLITES / scale, unit, note, error_db)


def _block_figure(
    options: Options, name: str, duration_s: float, repeats: int, **settings: Any
) -> Figure:
    error_db = block_error_db(options, **settings)
    runs = [block_time(options, duration_s, **settings) for _ in range(repeats)]
    speed, cpu_speed = (duration_s / statistics.median(times) for times in zip(*runs, strict=True))
    rate = speed * settings.get("samp_rate", 75e6)
    note = f"{rate / 1e6:.4g} MS/s; {1 / cpu_speed:.3g} CPU seconds a second of signal"
    return Figure(name, speed, REAL_TIME, note, error_db)


def _block(options: Options) -> Figures:
    size = options.size((240, 3), (3, 3), (0.002, 1))
    still = _block_figure(options, "block into a null sink, noise on", *size, **CASE)
    if options.on_gpu:
        share = 8 * 75e6 * still.value / bus_bytes_per_s(options)
        yield still._replace(note=f"{share:.0%} of the bus's rate; {still.note}")
    else:
        yield still
    moving = _block_figure(options, "the same on a circle", *size, **CASE, trajectory=_CIRCLE)
    yield moving._replace(note=f"{still.value / moving.value:.2f} times as long; {moving.note}")
    yield _block_figure(options, "the same, standing, as sc16", *size, **CASE, output_type="sc16")
    yield _block_figure(options, "the block with its defaults", *size)


def _low_rates(options: Options) -> Figures:
    size = options.size((1800, 3), (20, 3), (0.01, 1))
    for signals, rate in (("L1CA", 2.6e6), ("B1I", 5e6), ("L1CA,E1", 4e6)):
        name = f"{signals.replace(',', ' and ')} at {rate / 1e6:g} MS/s"
        yield _block_figure(options, name, *size, signals=signals, samp_rate=rate)


def _two_bands(options: Options) -> Figures:
    bands = {"high": "B1I,B1C,L1CA,E1", "low": "L5,E5a,B2a"}
    outputs = [{"name": name, "signals": signals} for name, signals in bands.items()]
    name, size = "three systems on two bands at 25 MS/s", options.size((60, 3), (1, 3), (0.002, 1))
    yield _block_figure(options, name, *size, outputs=outputs, samp_rate=25e6)


def _crowded_sky(options: Options) -> Figures:
    """Each of 100 signals comes directly and by four echoes."""
    settings: dict[str, Any] = {
        "signals": "B1I,B1C,B1A,L1CA",
        "satellites": [*(f"C{prn}" for prn in PRNS[:26]), *(f"G{prn}" for prn in range(1, 23))],
        "echoes": [{"delay_m": 40 * n, "doppler_hz": n} for n in range(1, 5)],
        "mask_deg": -90,
    }
    engine = Engine(SimulatorSettings(**settings, **options.compute, duration_s=1e-3))
    channels = np.count_nonzero(engine.prepared(0).plan.channels[0]["amplitude"])
    name = f"{channels} channels of B1 and GPS with echoes"
    yield _block_figure(options, name, options.size(12, 0.3, 0.0002), 1, **settings)


STEPS = (_kernel, _block, _low_rates, _two_bands, _crowded_sky)
