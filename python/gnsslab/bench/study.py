"""The papers' optimisation studies, on this card."""

from collections.abc import Callable, Sequence
from functools import partial

import cupy
import cupyx
import numpy as np

from ..compute.backends import select_backend
from ..compute.predistort import make_evaluator
from .b1 import SATELLITES
from .dpd import MODEL, PLAN, fused_on_device, output_error_db
from .figures import Curves, Figure, Figures, Options
from .papers import b1, block_count, dpd, rdss, summing
from .rdss import PAPER_BURSTS
from .reference import random_samples
from .timing import device_seconds, median_seconds

_SEGMENT = 750_000  # the paper's 10 ms at 75 MS/s
_THREADS = range(32, 1025, 32)


def _ways_to_sum(options: Options) -> Figures:
    count, adds = options.size((_SEGMENT, 10_000), (0, 0), (2000, 10))
    results = {place: summing.sum_in(place, count, adds) for place in summing.PLACES}
    for place, (seconds, error_db) in results.items():
        note = f"{seconds / results[summing.PLACES[0]][0]:.3g} times a register's"
        yield Figure(f"table 3: {adds:,} adds in {place}", seconds * 1e3, "ms", note, error_db)


def _reduction(options: Options) -> Figures:
    for channels, count in options.size(
        ((SATELLITES, _SEGMENT), (384, _SEGMENT), (384, 7500)), (), ((SATELLITES, 2000),)
    ):
        problem = b1.Problem(channels, count)
        plain_s, _ = min(problem.in_registers(n, k) for n in (64, 256, 1024) for k in (1, 5, 15))
        seconds, error_db = min(problem.by_reduction(min(channels, 32), k) for k in (1, 5, 15))
        name = f"IV.D: reduction, {channels} channels, {count:,} samples"
        note = f"{seconds / plain_s:.2f} times as long as in registers"
        yield Figure(name, seconds * 1e3, "ms", note, error_db)


def _sweep(
    options: Options,
    title: str,
    time_of: Callable[[int, int], tuple[float, float]],
    count: int,
    each: Sequence[int],
    papers_choice: tuple[int, int],
) -> Figures:
    """Time every N and K. Report the best, the paper's choice and the worst."""
    threads = options.size(_THREADS, _THREADS, range(512, 1025, 512))
    each = sorted({*(each[:1] if options.quick else each), papers_choice[1]})
    results = {(n, k): time_of(n, k) for k in each for n in threads}
    ranked = sorted(results, key=lambda shape: results[shape])
    series = {f"K = {k}": [results[n, k][0] * 1e3 for n in threads] for k in each}
    curves = Curves(
        f"{title.split()[-1]} launch shapes", "threads a block, N", "ms", list(threads), series, "y"
    )
    for name, (n, k) in (
        ("best", ranked[0]),
        ("the paper's", papers_choice),
        ("worst", ranked[-1]),
    ):
        seconds, error_db = results[n, k]
        note = f"N {n}, K {k}, M {block_count(count, n, k)}"
        if name != "best":
            note += f"; {seconds / results[ranked[0]][0]:.2f} times the best"
        plot = curves if name == "best" else None
        yield Figure(f"{title}, {name} shape", seconds * 1e3, "ms", note, error_db, plot)


def _b1_shapes(options: Options) -> Figures:
    problem, each = b1.Problem(SATELLITES, options.size(_SEGMENT, 0, 4000)), (1, *range(5, 71, 5))
    yield from _sweep(options, "figure 6: B1", problem.in_registers, problem.count, each, (512, 15))


def _active_warps(options: Options) -> Figures:
    problem = b1.Problem(SATELLITES, 2000)
    warps = {n: problem.active_warps(n) for n in _THREADS}
    most = max(warps.values())
    series: dict[str, list[float]] = {"B1": list(warps.values())}
    curves = Curves("Active warps", "threads a block, N", "warps", list(warps), series)
    note = "with N " + ", ".join(str(n) for n in warps if warps[n] == most)
    yield Figure(
        "figure 5: most active warps on a multiprocessor", most, "warps", note, None, curves
    )


def _rdss_shapes(options: Options) -> Figures:
    count, whole = options.size((12_500_000, 12_500), (0, 0), (4000, 4))
    problem, each = rdss.Problem(PAPER_BURSTS, count), (1, 5, 25, 100, 500, 2500)
    yield from _sweep(options, "figure 7: RDSS", problem.with_atomics, count, each, (1024, whole))


def _dpd_batches(options: Options) -> Figures:
    sizes = [1 << n for n in range(10, options.size(26, 0, 12))]
    samples = cupy.asarray(np.resize(random_samples(1 << 16), sizes[-1]))
    evaluator, theirs = make_evaluator(select_backend("cuda")), dpd.ThreeKernels(MODEL, sizes[-1])
    results: dict[str, list[tuple[float, float]]] = {"the paper's three kernels": [], "ours": []}
    for size in sizes:
        source, target = samples[:size], cupy.zeros(size, np.complex64)
        seconds = device_seconds(partial(theirs.launch, source, target), 9)
        results["the paper's three kernels"].append((seconds, output_error_db(source, target)))
        results["ours"].append(fused_on_device(evaluator, source))
    series = {
        name: [size / seconds / 1e9 for size, (seconds, _) in zip(sizes, rows, strict=True)]
        for name, rows in results.items()
    }
    curves = Curves("DPD batch size", "samples in a batch", "GS/s", list(sizes), series, "xy")
    for name, rates in series.items():
        enough = next(n for n, rate in zip(sizes, rates, strict=True) if rate > 0.9 * max(rates))
        note, error_db = f"90% of it from {enough:,} samples", max(e for _, e in results[name])
        plot = curves if name == "ours" else None
        yield Figure(f"DPD, best batch: {name}", max(rates), "GS/s", note, error_db, plot)


def _dpd_streams(options: Options) -> Figures:
    """From host memory to host memory, on the paper's batch."""
    count, times = options.size(2_000_000, 0, 4000), []
    samples, out = (cupyx.empty_pinned(count, np.complex64) for _ in range(2))
    samples[:] = random_samples(count)
    runs: dict[str, Callable[[], object]] = {
        f"{n} stream{'s' * (n > 1)}": partial(dpd.Streams(MODEL, count, n).run, samples, out)
        for n in (1, 2, 4, 8)
    }
    runs["ours"] = partial(make_evaluator(select_backend("cuda")).evaluate, [PLAN], samples, 0, out)
    for name, run in runs.items():
        out[:] = 0
        times.append(median_seconds(run, 15))
        # The segments meet in the middle.
        middle = slice(count // 2 + 1000)
        error_db = max(output_error_db(samples, out), output_error_db(samples[middle], out[middle]))
        note = f"{times[-1] / times[0]:.2f} times as long as on one stream" * (len(times) > 1)
        yield Figure(
            f"DPD, {count:,} samples with copies: {name}", times[-1] * 1e3, "ms", note, error_db
        )


STEPS = (
    _ways_to_sum,
    _reduction,
    _active_warps,
    _b1_shapes,
    _rdss_shapes,
    _dpd_batches,
    _dpd_streams,
)
