"""The predistorter's speed, for the paper's model: orders 5 and 3 with 5 taps."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ..compute.backends import select_backend
from ..compute.predistort import make_evaluator
from ..compute.predistort.plan import Plan
from ..dpd.amplifiers import amplifier_stages
from ..dpd.fitting import with_values
from ..dpd.settings import AmplifierSettings
from ..dpd.shape import coefficient_count, model_shape
from .b1 import CASE
from .figures import REAL_TIME, Figure, Figures, Options, checked_db
from .reference import predistorted, random_samples
from .timing import Elapsed, device_seconds, flowgraph, median_seconds, null_sink, run_timed

_CHECKED_SAMPLES = 10_000
_VALUES = random_samples(coefficient_count(model_shape()), 1).astype(complex)
MODEL = with_values(model_shape(), _VALUES)
PLAN = Plan(MODEL.branches, MODEL.constant, None, None)


def output_error_db(samples: Any, out: Any) -> float:
    """Check the last of the outputs. Either array may be on a GPU."""
    x, z = (a[-_CHECKED_SAMPLES:] for a in (samples, out))
    x, z = (a if isinstance(a, np.ndarray) else a.get() for a in (x, z))
    return checked_db(z[PLAN.past :], predistorted(MODEL, x)[PLAN.past :])


def fused_on_device(evaluator: Any, source: Any) -> tuple[float, float]:
    """Return the time of the product's kernel, and its error in dB."""
    import cupy

    target, valid = cupy.zeros_like(source), range(len(source))
    job = (PLAN, source.data.ptr, valid, target.data.ptr, len(source))
    seconds = device_seconds(lambda: evaluator.launch(*job), 9)
    return seconds, output_error_db(source, target)


def _kernel(options: Options) -> Figures:
    evaluator = make_evaluator(select_backend(options.backend, threads=1))
    samples = np.tile(random_samples(1 << 14), options.size(2048, 128, 2))
    if not options.on_gpu:
        out = np.zeros_like(samples)
        seconds = median_seconds(
            lambda: evaluator.evaluate([PLAN], samples, 0, out), 25, time.process_time
        )
        error_db = output_error_db(samples, out)
        yield Figure("kernel", len(out) / seconds / 1e6, "MS per CPU second", "", error_db)
        return
    import cupy

    from .papers.dpd import ThreeKernels

    source = cupy.asarray(samples)
    seconds, error_db = fused_on_device(evaluator, source)
    note = f"it reads and writes {2 * source.nbytes / seconds / 1e9:.0f} GB/s"
    yield Figure("kernel", len(source) / seconds / 1e9, "GS/s", note, error_db)
    theirs, target = ThreeKernels(MODEL, len(source)), cupy.zeros_like(source)
    their_s = device_seconds(lambda: theirs.launch(source, target), 5)
    note, error_db = f"ours is {their_s / seconds:.1f} times that", output_error_db(source, target)
    yield Figure("the paper's three kernels", len(source) / their_s / 1e9, "GS/s", note, error_db)


def _flowgraphs(options: Options) -> Figures:
    from gnuradio import blocks, gr

    from ..blocks.aph_dpd import aph_dpd

    def ours() -> list[Any]:
        return [aph_dpd(coefficients=MODEL, backend=options.backend, threads=1)]

    count = options.size(1 << 32, 1 << 28, 1 << 18)
    yield _flowgraph_figure(options, "flowgraph", ours, count)
    yield _flowgraph_figure(
        options,
        "flowgraph, behind a stock copy block",
        lambda: [blocks.copy(gr.sizeof_gr_complex), *ours()],
        count // 16,
    )
    if not options.on_gpu:
        name = "the same filter from stock blocks"
        yield _flowgraph_figure(options, name, lambda: [_stock_predistorter()], count // 16)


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


def _steady_time(chain: list[Any], lead_in: int, count: int) -> Elapsed:
    """Time `count` samples from a source that fills its buffer first, and then only counts."""
    from gnuradio import gr

    class Source(gr.sync_block):
        def work(self, input_items: list[Any], output_items: list[Any]) -> int:
            written = self.nitems_written(0)
            out = output_items[0][: (lead_in if written < lead_in else lead_in + count) - written]
            if written < lead_in:
                out[:] = np.resize(noise, len(out))
                began[:] = time.perf_counter(), time.process_time()
            return len(out) or -1

    noise, source = random_samples(1 << 15), Source("free source", None, [np.complex64])
    source.set_min_output_buffer(0, 1 << 20)
    began: list[float] = []
    run_timed(flowgraph(source, *chain, null_sink()))
    return Elapsed(time.perf_counter() - began[0], time.process_time() - began[1])


def _flowgraph_figure(
    options: Options, name: str, make: Callable[[], list[Any]], count: int
) -> Figure:
    from gnuradio import blocks

    samples, kept = random_samples(_CHECKED_SAMPLES), blocks.vector_sink_c()
    run_timed(flowgraph(blocks.vector_source_c(samples), *make(), kept))
    error_db = output_error_db(samples, np.array(kept.data()))
    runs = [
        _steady_time(make(), options.size(1 << 24, 1 << 21, 1000), count)
        for _ in range(options.size(3, 3, 1))
    ]
    wall_s, cpu_s = (statistics.median(times) for times in zip(*runs, strict=True))
    if options.on_gpu:
        return Figure(name, count / wall_s / 1e9, "GS/s", error_db=error_db)
    return Figure(name, count / cpu_s / 1e6, "MS per CPU second", error_db=error_db)


def _whole_job(options: Options) -> Figures:
    """The B1 case, through the predistorter and then the amplifier model."""
    from gnuradio import blocks

    from ..blocks.aph_dpd import aph_dpd
    from ..blocks.b1_source import b1_source
    from ..blocks.pa_model import pa_model

    def chain(duration_s: float) -> list[Any]:
        return [
            b1_source(**CASE, **options.compute, duration_s=duration_s),
            aph_dpd(coefficients=MODEL, **options.compute),
            pa_model(**options.compute),
        ]

    # On a GPU the checked samples span two pieces.
    (source, *rest), kept = chain(options.size(0.0071, 1e-3, 1e-3)), blocks.vector_sink_c()
    graph = flowgraph(source, *rest, kept)
    graph.connect(source, rendered := blocks.vector_sink_c())
    run_timed(graph)
    x, out = (np.array(sink.data()[-_CHECKED_SAMPLES:]) for sink in (rendered, kept))
    for stage in (MODEL, *amplifier_stages(AmplifierSettings())):
        x = predistorted(stage, x)
    error_db = checked_db(out[PLAN.past :], x[PLAN.past :])

    duration_s = options.size(30, 1, 0.002)
    runs = [
        run_timed(flowgraph(*chain(duration_s), null_sink())) for _ in range(options.size(3, 1, 1))
    ]
    speed = duration_s / statistics.median(run.wall_s for run in runs)
    yield Figure("B1, predistorter and amplifier model", speed, REAL_TIME, error_db=error_db)


STEPS = (_kernel, _flowgraphs, _whole_job)
