"""The GNSS source into a paced sink: through the predistorter, and then driven by live states."""

import json
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.timescales import format_bdt, parse_time
from ..dpd.fitting import with_values
from ..dpd.shape import coefficient_count, model_shape
from ..geometry.motion import Circle, Place, velocity_m_s
from .b1 import CASE, SATELLITES
from .figures import REAL_TIME, Figure, Figures, Options, WrongResultError
from .timing import flowgraph, run_timed, stored_messages

PATIENCE_S = 600
FIFO_S, LATENCY_S = 0.05, 0.02
LIVE_LATENCY_S = 0.021
_COMMAND_EVERY_S, _STATE_EVERY_S = 0.31, 0.02
_NEW_EPHEMERIS = "2025-01-01T01:00:00 BDT"


def _run_sending(graph: Any, fifo: Any, send: Callable[[], None], interval_s: float) -> None:
    has_ended = threading.Event()

    def keep_sending() -> None:
        while not has_ended.wait(interval_s - time.perf_counter() % interval_s):
            if fifo.has_begun:
                send()

    threading.Thread(target=keep_sending, daemon=True).start()
    try:
        run_timed(graph)
    finally:
        has_ended.set()


def run_chain(options: Options, samp_rate: float, duration_s: float) -> Figures:
    import pmt
    from gnuradio import blocks

    from ..blocks.acquisition_sink import acquisition_sink
    from ..blocks.aph_dpd import aph_dpd
    from ..blocks.b1_source import b1_source
    from .paced_sink import PacedSink

    shared = {"samp_rate": samp_rate, **options.compute}
    start = format_bdt(parse_time("start", _NEW_EPHEMERIS) - int(duration_s / 2))
    source = b1_source(**CASE, **shared, latency_s=LATENCY_S, start=start, duration_s=duration_s)
    # Every coefficient is in use, but too small to spoil what the acquisition sink sees.
    values = np.full(coefficient_count(model_shape()), 1e-3 + 0j)
    values[0] = 1
    model = with_values(model_shape(), values)
    predistorter = aph_dpd(coefficients=model, latency_s=LATENCY_S, **shared)
    radio = PacedSink(samp_rate, FIFO_S)
    watcher = acquisition_sink(
        **shared,
        signals="B1C",
        satellites=CASE["satellites"],
        dwell_s=0.02,
        interval_s=1,
        live=True,
    )
    graph = flowgraph(source, predistorter, radio)
    graph.connect(predistorter, watcher)
    stores = {port: blocks.message_debug() for port in ("status", "truth", "results")}
    for block, port in ((source, "status"), (source, "truth"), (watcher, "results")):
        graph.msg_connect(block, port, stores[port], "store")

    sent_at: list[float] = []

    def send_command() -> None:
        command = {"cn0_dbhz": 47.0 + len(sent_at) % 2, "id": len(sent_at)}
        sent_at.append(time.perf_counter())
        source.to_basic_block()._post(pmt.intern("control"), pmt.to_pmt(command))

    _run_sending(graph, radio.fifo, send_command, _COMMAND_EVERY_S)
    results = stored_messages(stores["results"])
    found = sum(result["detected"] for result in results)
    if found < 0.9 * len(results) or not results:
        raise WrongResultError(f"only {found} of {len(results)} searches found their satellite")
    fifo, status = radio.fifo, stored_messages(stores["status"])
    name = f"{duration_s:g} s at {samp_rate / 1e6:g} MS/s into a {FIFO_S * 1e3:g} ms FIFO"
    note = f"{len(results) // SATELLITES} windows searched, {found} of {len(results)} found"
    yield Figure(name, fifo.underruns, "underruns", note)
    yield Figure("the FIFO at its lowest", fifo.lowest_s * 1e3, "ms")
    if factors := [one["real_time_factor"] for one in status if one["event"] == "margin"]:
        yield Figure("the source's lowest margin", min(factors), REAL_TIME)
    applied = [one for one in status if one["event"] == "applied"]
    if applied:
        delay_s = max(fifo.played_at(one["sample"]) - sent_at[one["id"]] for one in applied)
        note = f"the worst of {len(applied)}, with latency_s {LATENCY_S:g}"
        yield Figure("from a command to the radio's output", delay_s * 1e3, "ms", note)


def run_live(options: Options, samp_rate: float, duration_s: float, fifo_s: float) -> Figures:
    """Each state is for the moment that the radio is sending, so all come late and are blended."""
    import pmt
    from gnuradio import blocks

    from ..blocks.b1_source import b1_source
    from ..blocks.runtime.messages import to_pdu
    from .paced_sink import PacedSink

    run: dict[str, Any] = {"samp_rate": samp_rate, "duration_s": duration_s}
    source = b1_source(
        **CASE, **run, **options.compute, trajectory="live", latency_s=LIVE_LATENCY_S
    )
    radio, status = PacedSink(samp_rate, fifo_s), blocks.message_debug()
    graph, fifo = flowgraph(source, radio), radio.fifo
    graph.msg_connect(source, "status", status, "store")
    circle = Circle(Place(*source._simulation.settings.position), speed_m_s=30, radius_m=500)
    sent_at: list[float] = []

    def send_state() -> None:
        time_s = np.array([time.perf_counter() - fifo.plays_at(0)])
        state = {
            "time_s": time_s[0],
            "ecef_m": circle.ecef(time_s)[:, 0].tolist(),
            "velocity_m_s": velocity_m_s(circle, time_s)[:, 0].tolist(),
            "id": len(sent_at),
        }
        message = to_pdu({}, json.dumps(state).encode())
        sent_at.append(time.perf_counter())
        source.to_basic_block()._post(pmt.intern("motion"), message)

    _run_sending(graph, fifo, send_state, _STATE_EVERY_S)
    taken = [one for one in stored_messages(status) if one["event"] in ("applied", "late")]
    if not taken:
        raise WrongResultError("the source took no state")
    name = f"live, {duration_s:g} s at {samp_rate / 1e6:g} MS/s into a {fifo_s * 1e3:g} ms FIFO"
    yield Figure(name, fifo.underruns, "underruns")
    yield Figure("that FIFO at its lowest", fifo.lowest_s * 1e3, "ms")
    delays_ms = [(fifo.played_at(one["sample"]) - sent_at[one["id"]]) * 1e3 for one in taken]
    note = f"99th percentile of {len(taken)}; the worst is {max(delays_ms):.1f} ms"
    yield Figure(
        "from a state to the radio's output", float(np.percentile(delays_ms, 99)), "ms", note
    )


def _live(options: Options) -> Figures:
    samp_rate = options.samp_rate or options.size(25e6, 4e6, 4e6)
    yield from run_live(
        options, samp_rate, options.size(180, 180, 0.5), options.size(0.01, 0.02, 0.02)
    )


def _chain(options: Options) -> Figures:
    samp_rate = options.samp_rate or options.size(75e6, 10e6, 4e6)
    yield from run_chain(options, samp_rate, options.size(180, 180, 1.5))


STEPS = (_chain, _live)
