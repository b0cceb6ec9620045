"""The B1 source and the predistorter into a paced sink, with the acquisition sink watching."""

import threading
import time
from typing import Any

import numpy as np

from ..core.timescales import format_bdt, parse_time
from ..dpd.fitting import with_values
from ..dpd.shape import coefficient_count, model_shape
from .b1 import CASE, SATELLITES
from .figures import REAL_TIME, Figure, Figures, Options, WrongResultError
from .timing import flowgraph, run_timed

PATIENCE_S = 600
FIFO_S, LATENCY_S = 0.05, 0.02
_COMMAND_EVERY_S = 0.31
_NEW_EPHEMERIS = "2025-01-01T01:00:00 BDT"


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
    has_ended = threading.Event()

    def send_commands() -> None:
        while not has_ended.wait(_COMMAND_EVERY_S):
            if radio.fifo.has_begun:
                command = {"cn0_dbhz": 47.0 + len(sent_at) % 2, "id": len(sent_at)}
                sent_at.append(time.perf_counter())
                source.to_basic_block()._post(pmt.intern("control"), pmt.to_pmt(command))

    threading.Thread(target=send_commands, daemon=True).start()
    try:
        run_timed(graph)
    finally:
        has_ended.set()

    def heard(port: str) -> list[Any]:
        store = stores[port]
        return [pmt.to_python(store.get_message(n)) for n in range(store.num_messages())]

    results = heard("results")
    found = sum(result["detected"] for result in results)
    if found < 0.9 * len(results) or not results:
        raise WrongResultError(f"only {found} of {len(results)} searches found their satellite")
    fifo, status = radio.fifo, heard("status")
    name = f"{duration_s:g} s at {samp_rate / 1e6:g} MS/s into a {FIFO_S * 1e3:g} ms FIFO"
    note = f"{len(results) // SATELLITES} windows searched, {found} of {len(results)} found"
    yield Figure(name, fifo.underruns, "underruns", note)
    yield Figure("the FIFO at its lowest", fifo.lowest_s * 1e3, "ms")
    if factors := [one["real_time_factor"] for one in status if one["event"] == "margin"]:
        yield Figure("the source's lowest margin", min(factors), REAL_TIME)
    applied = [one for one in status if one["event"] == "applied"]
    if applied and not fifo.underruns:  # each of those shifts the radio's time
        delay_s = max(fifo.plays_at(one["sample"]) - sent_at[one["id"]] for one in applied)
        note = f"the worst of {len(applied)}, with latency_s {LATENCY_S:g}"
        yield Figure("from a command to the radio's output", delay_s * 1e3, "ms", note)


def _chain(options: Options) -> Figures:
    samp_rate = options.samp_rate or options.size(75e6, 10e6, 4e6)
    yield from run_chain(options, samp_rate, options.size(180, 180, 1.5))


STEPS = (_chain,)
