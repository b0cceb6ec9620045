"""The RDSS source's speed, with bursts of 500 ms."""

import time
from contextlib import closing
from typing import Any

import numpy as np

from ..compute._render import TILE_SAMPLES
from ..io.recorder import CHUNK_SAMPLES
from ..rdss.bursts import make_burst
from ..rdss.engine import Engine
from ..rdss.on_air import OnAir
from ..rdss.scheduled_stream import ScheduledStream
from ..rdss.settings import SimulatorSettings, TrafficSettings
from ..rdss.traffic import requested_bursts
from .figures import REAL_TIME, Figure, Figures, Options, WrongResultError
from .rdss_receiver import receiver_speed
from .reference import CHECKED_SAMPLES, rendering_error_db
from .timing import flowgraph, null_sink, render_kernel, run_timed, stored_messages

BURST_S, SAMP_RATE = 0.5, 25e6
PAPER_BURSTS = 13
_PAYLOAD_BYTES = 491


def _traffic(bursts_per_s: float) -> dict[str, Any]:
    keys = {"terminals": 10_000, "payload_bytes": _PAYLOAD_BYTES, "cn0_dbhz": 40}
    return {"bursts_per_s": bursts_per_s, **keys}


def _through_port(traffic: dict[str, Any], source: dict[str, Any], *chain: Any) -> tuple[Any, Any]:
    """Return a flowgraph, and the block that stores its answers."""
    from gnuradio import blocks

    from ..blocks.rdss_source import rdss_source
    from ..blocks.rdss_traffic import rdss_traffic

    block, answers = rdss_source(wait_for_sender=True, **source), blocks.message_debug()
    graph = flowgraph(block, *chain)
    graph.msg_connect(rdss_traffic(**traffic), "bursts", block, "bursts")
    graph.msg_connect(block, "status", answers, "store")
    return graph, answers


def port_speed(
    options: Options, at_once: int, duration_s: float, samp_rate: float = SAMP_RATE
) -> tuple[float, float]:
    """Return the multiple of real time with Poisson traffic, and the bursts really on the air."""
    traffic = {**_traffic(at_once / BURST_S), "duration_s": duration_s, "samp_rate": samp_rate}
    source = {"samp_rate": samp_rate, **options.compute}
    graph, store = _through_port(traffic, source, null_sink())
    # The stream is a burst longer than the traffic, but holds this much of it at full load.
    speed = duration_s / run_timed(graph).wall_s
    answers = stored_messages(store)
    answers = [answer for answer in answers if "id" in answer]
    if unsent := [answer for answer in answers if answer["event"] != "sent"]:
        raise WrongResultError(f"not every burst was sent on time: {unsent[0]}")
    return speed, sum(answer["duration_s"] for answer in answers) / duration_s


def port_error_db(options: Options, samp_rate: float = SAMP_RATE) -> float:
    from gnuradio import blocks, gr

    traffic, source = _traffic(20_000), {"samp_rate": samp_rate, **options.compute}
    first = round(1e-3 * samp_rate / TILE_SAMPLES) * TILE_SAMPLES
    head, kept = blocks.head(gr.sizeof_gr_complex, first + CHECKED_SAMPLES), blocks.vector_sink_c()
    timing: dict[str, Any] = {"duration_s": 1e-3, "samp_rate": samp_rate}
    run_timed(_through_port({**traffic, **timing}, source, head, kept)[0])

    engine = Engine(SimulatorSettings(**source))
    for request in requested_bursts(TrafficSettings(**traffic, **timing)):
        engine.request(request.payload, request.keys)
    engine.begin_bursts(first + CHECKED_SAMPLES)
    job = (engine.on_air.waveforms(), engine.on_air.plan(first, CHECKED_SAMPLES), first)
    return rendering_error_db(np.array(kept.data()[first:]), engine.renderer, *job)


def paper_bursts(backend: str, count: int) -> Engine:
    """Return an engine with the paper's bursts on the air for that many samples."""
    engine = Engine(SimulatorSettings(backend=backend, noise=False, threads=1))
    generator = np.random.default_rng(1)
    for n in range(PAPER_BURSTS):
        keys = {"time_s": generator.uniform(0, 1e-5), "subcarrier": n % 3 - 1, "code": n}
        engine.request(generator.bytes(_PAYLOAD_BYTES), keys)
    engine.begin_bursts(count)
    return engine


def _kernel(options: Options) -> Figures:
    whole = round(BURST_S * SAMP_RATE)
    count = options.size(whole, 1 << 21, 1 << 14)
    engine = paper_bursts(options.backend, count)
    job = (engine.backend, engine.on_air.waveforms(), engine.on_air.plan(0, count))
    rate, error_db = render_kernel(options, *job, count)
    unit = "ms" if options.on_gpu else "ms of CPU time"
    yield Figure("kernel, 13 bursts at 25 MS/s", whole / rate * 1e3, unit, error_db=error_db)
    if options.on_gpu:
        from .papers.rdss import Problem

        problem = Problem(PAPER_BURSTS, count)
        for name, shape in (
            ("the paper's point-sampled kernel, a block a burst", (1024, -(-count // 1024))),
            ("the same on a full grid", (256, 25)),
        ):
            seconds, error_db = problem.with_atomics(*shape)
            yield Figure(name, seconds * whole / count * 1e3, unit, error_db=error_db)


def _message_port(options: Options) -> Figures:
    at_once, duration_s = options.size((2000, 5), (30, 10), (3, 0.3))
    error_db, (speed, on_air) = port_error_db(options), port_speed(options, at_once, duration_s)
    name, note = f"{at_once} at once through the message port", f"{on_air:.0f} on the air"
    yield Figure(name, speed, REAL_TIME, note, error_db)


def _schedule(options: Options) -> Figures:
    """Time what `gnsslab rdss simulate` does between reading its schedule and writing samples."""
    at_once, duration_s = options.size((5000, 4), (30, 10), (3, 0.6))
    engine = Engine(SimulatorSettings(**options.compute))
    traffic = TrafficSettings(**_traffic(at_once / BURST_S), duration_s=duration_s)
    bursts = [make_burst(traffic, one.payload, one.keys, 0) for one in requested_bursts(traffic)]
    chunk = np.zeros(options.size(CHUNK_SAMPLES, CHUNK_SAMPLES, 1 << 18), np.complex64)
    firsts = range(0, round((duration_s + BURST_S) * SAMP_RATE), len(chunk))
    checked = firsts[len(firsts) // 2]
    engine.warm_up()
    began = time.perf_counter()
    with closing(ScheduledStream(engine, bursts)) as stream:
        for first in firsts:
            stream.fill(first, chunk)
            if first == checked:
                samples = chunk[:CHECKED_SAMPLES].copy()
    speed = duration_s / (time.perf_counter() - began)

    on_air = OnAir(engine.settings)
    on_air.add([burst for burst in bursts if burst.sample < checked + 2 * CHECKED_SAMPLES])
    job = on_air.waveforms(), on_air.plan(checked, CHECKED_SAMPLES), checked
    name = f"{at_once} at once from a schedule"
    note = f"{len(bursts) * BURST_S / duration_s:.0f} on the air"
    yield Figure(name, speed, REAL_TIME, note, rendering_error_db(samples, engine.renderer, *job))


STEPS = (_kernel, _message_port, _schedule, receiver_speed)
