"""The GNSS source's speed: 12 satellites with all five components at 75 MS/s."""

import statistics
from typing import Any

import numpy as np

from ..simulator.channels import waveforms
from ..simulator.engine import Engine
from ..simulator.settings import SimulatorSettings
from .figures import REAL_TIME, Figure, Figures, Options
from .reference import CHECKED_SAMPLES, rendering_error_db
from .timing import Elapsed, flowgraph, null_sink, render_kernel, run_timed

SATELLITES = 12
# Those of the built-in constellation, with the ones that send all five components first.
PRNS = (*range(19, 31), *range(32, 47), 59, 60, 61)


def sky(count: int) -> dict[str, Any]:
    return {"satellites": PRNS[:count], "mask_deg": -90}


CASE = sky(SATELLITES)
_CIRCLE = {"shape": "circle", "radius_m": 100, "speed_m_s": 30}


def block_time(options: Options, duration_s: float, **settings: Any) -> Elapsed:
    from ..blocks.b1_source import b1_source

    source = b1_source(**settings, **options.compute, duration_s=duration_s)
    return run_timed(flowgraph(source, null_sink()))


def block_error_db(options: Options, **settings: Any) -> float:
    from gnuradio import blocks

    from ..blocks.b1_source import b1_source

    settings = {**settings, **options.compute, "duration_s": 1e-3}
    engine, kept = Engine(SimulatorSettings(**settings)), blocks.vector_sink_c()
    run_timed(flowgraph(b1_source(**settings), kept))
    samples, plan = np.array(kept.data()[:CHECKED_SAMPLES]), engine.prepared(0).plan
    return rendering_error_db(samples, engine.renderer, waveforms(engine.scenario), plan, 0)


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
    note = f"{speed * 75:.0f} MS/s; {1 / cpu_speed:.3g} CPU seconds a second of signal"
    return Figure(name, speed, REAL_TIME, note, error_db)


def _block(options: Options) -> Figures:
    size = options.size((60, 3), (3, 3), (0.002, 1))
    still = _block_figure(options, "block into a null sink, noise on", *size, **CASE)
    yield still
    moving = _block_figure(options, "the same on a circle", *size, **CASE, trajectory=_CIRCLE)
    yield moving._replace(note=f"{still.value / moving.value:.2f} times as long; {moving.note}")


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


STEPS = (_kernel, _block, _crowded_sky)
