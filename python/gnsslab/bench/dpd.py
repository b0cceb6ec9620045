"""The predistorter's speed, for the paper's model: orders 5 and 3 with 5 taps."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute.backends import select_backend
from ..compute.predistort import make_evaluator
from ..compute.predistort.plan import Plan
from ..dpd.fitting import with_values
from ..dpd.shape import coefficient_count, model_shape
from .timing import median_seconds

_CHECKED_SAMPLES = 10_000


def _noise(count: int, seed: int = 0) -> NDArray[np.complex64]:
    parts = np.random.default_rng(seed).standard_normal(2 * count, np.float32)
    return (np.float32(0.15) * parts).view(np.complex64)


MODEL = with_values(model_shape(), _noise(coefficient_count(model_shape()), 1).astype(complex))
_PLAN = Plan(MODEL.branches, MODEL.constant, None, None)


def measure(backend: str) -> Iterator[tuple[str, str]]:
    """Yield a name and a figure for each measurement."""
    chosen = select_backend(backend, threads=1)
    if chosen.name == "cuda":
        yield from _measure_gpu(make_evaluator(chosen))
    else:
        yield from _measure_cpu(make_evaluator(chosen))


def _measure_cpu(evaluator: Any) -> Iterator[tuple[str, str]]:
    samples = _noise(1 << 21)
    out = np.empty_like(samples)
    seconds = median_seconds(
        lambda: evaluator.evaluate(_PLAN, samples, 0, out), 25, time.process_time
    )
    _check(samples, out)
    yield "kernel", f"{len(out) / seconds / 1e6:.0f} MS per CPU second"

    clock, ours = time.process_time, partial(_block, "cpu")
    rate = _flowgraph_rate(ours, 1 << 28, clock)
    yield "flowgraph", f"{rate / 1e6:.0f} MS per CPU second"
    behind = _flowgraph_rate(ours, 1 << 27, clock, behind_stock_block=True)
    yield "flowgraph, with a stock block ahead", f"{behind / 1e6:.0f} MS per CPU second"
    stock = _flowgraph_rate(_stock_predistorter, 1 << 23, clock)
    yield (
        "the same filter from stock blocks",
        f"{stock / 1e6:.1f} MS per CPU second; ours is {rate / stock:.0f} times that",
    )


def _measure_gpu(evaluator: Any) -> Iterator[tuple[str, str]]:
    import cupy

    samples = _noise(1 << 22)
    source = cupy.tile(cupy.asarray(samples), 64)
    target, device = cupy.empty_like(source), cupy.cuda.Device()

    def copy() -> None:
        target.data.copy_from_device(source.data, source.nbytes)
        device.synchronize()

    copy_s = median_seconds(copy, 25)
    valid = range(len(source))
    kernel_s = median_seconds(
        lambda: evaluator.launch(_PLAN, source, valid, target).synchronize(), 25
    )
    _check(samples, target[:_CHECKED_SAMPLES].get())
    yield "device copy, read and write", f"{2 * source.nbytes / copy_s / 1e9:.0f} GB/s"
    yield (
        "kernel",
        f"{len(source) / kernel_s / 1e9:.0f} GS/s, {copy_s / kernel_s:.0%} of the copy bandwidth",
    )

    clock, ours = time.perf_counter, partial(_block, "cuda")
    yield "flowgraph", f"{_flowgraph_rate(ours, 1 << 32, clock) / 1e6:.0f} MS/s"
    behind = _flowgraph_rate(ours, 1 << 30, clock, behind_stock_block=True)
    yield "flowgraph, with a stock block ahead", f"{behind / 1e6:.0f} MS/s"


def _check(samples: NDArray[Any], out: NDArray[Any]) -> None:
    """A fast result counts only if it is right."""
    x = samples[:_CHECKED_SAMPLES].astype(complex)
    expected = np.full(len(x), MODEL.constant)
    for branch in MODEL.branches:
        term = (x.conj() if branch.conjugate else x) * np.abs(x) ** (branch.order - 1)
        expected += np.convolve(term, branch.taps)[: len(x)]
    if not np.linalg.norm(out[: len(x)] - expected) < 1e-5 * np.linalg.norm(expected):
        raise RuntimeError("a predistorter under test does not match the float64 reference")


def _block(backend: str) -> Any:
    from ..blocks.aph_dpd import aph_dpd

    return aph_dpd(coefficients=MODEL, backend=backend, threads=1)


def _stock_predistorter() -> Any:
    from gnuradio import blocks, filter, gr

    ports = gr.io_signature(1, 1, gr.sizeof_gr_complex)
    graph = gr.hier_block2("stock predistorter", ports, ports)
    conjugate, power, total = blocks.conjugate_cc(), blocks.multiply_conjugate_cc(), blocks.add_cc()
    graph.connect(graph, conjugate)
    for port in (0, 1):
        graph.connect(graph, (power, port))
    last = {False: graph, True: conjugate}
    for port, branch in enumerate(MODEL.branches):
        if branch.order > 1:
            product = blocks.multiply_cc()
            graph.connect(last[branch.conjugate], (product, 0))
            graph.connect(power, (product, 1))
            last[branch.conjugate] = product
        graph.connect(last[branch.conjugate], filter.fir_filter_ccc(1, branch.taps), (total, port))
    graph.connect(total, blocks.add_const_cc(MODEL.constant), graph)
    return graph


def _free_source(count: int) -> Any:
    """Return a source that fills its buffer with noise once, and then only counts."""
    from gnuradio import gr

    class Source(gr.sync_block):
        def work(self, input_items: list[Any], output_items: list[Any]) -> int:
            written = self.nitems_written(0)
            out = output_items[0][: count - written]
            if written < 1 << 23:
                out[:] = np.resize(noise, len(out))
            return len(out) or -1

    noise, source = _noise(1 << 15), Source("free source", None, [np.complex64])
    source.set_min_output_buffer(0, 1 << 20)
    return source


def _flowgraph_rate(
    make: Callable[[], Any],
    count: int,
    clock: Callable[[], float],
    behind_stock_block: bool = False,
) -> float:
    from gnuradio import blocks, gr

    from ..blocks.lifecycle import run_flowgraph

    def seconds(*chain: Any) -> float:
        graph = gr.top_block()
        graph.connect(*chain)
        began = clock()
        run_flowgraph(graph)
        return clock() - began

    def rate() -> float:
        ahead = [blocks.copy(gr.sizeof_gr_complex)] if behind_stock_block else []
        sink = blocks.null_sink(gr.sizeof_gr_complex)
        elapsed = seconds(_free_source(count), *ahead, make(), sink)
        return float(sink.nitems_read(0) / elapsed)

    samples, kept = _noise(_CHECKED_SAMPLES), blocks.vector_sink_c()
    seconds(blocks.vector_source_c(samples), make(), kept)
    _check(samples, np.array(kept.data()))
    return statistics.median(rate() for _ in range(3))
