"""The burst receiver's speed, on 36 bursts a second at 25 MS/s."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute.backends import select_backend
from ..compute.bursts import make_head_search
from ..compute.bursts.head_search import HeadGrid, HeadSearch
from ..rdss.engine import RdssSimulator
from ..rdss.receiver import Receiver
from ..rdss.settings import ReceiverSettings
from .figures import REAL_TIME, Figure, Figures, Options, WrongResultError, checked_db

_SAMP_RATE, _BURSTS_PER_S, _PIECE_SAMPLES = 25e6, 36, 500_000


def _traffic(options: Options, duration_s: float, codes: int) -> tuple[NDArray[Any], list[bytes]]:
    generator, simulator = np.random.default_rng(3), RdssSimulator(**options.compute)
    payloads = []
    for n in range(max(round(_BURSTS_PER_S * duration_s), 1)):
        size = int(generator.integers(20, 90)) if duration_s > 0.1 else 1
        start_s = generator.uniform(0, duration_s - 0.03 - size / 1000)
        payloads.append(generator.bytes(size))
        keys: dict[str, Any] = {"subcarrier": n % 3 - 1, "code": n % codes, "time_s": start_s}
        simulator.add(payloads[-1], frequency_offset_hz=generator.uniform(-2e3, 2e3), **keys)
    return simulator.render(round(duration_s * _SAMP_RATE)), payloads


def _search_error_db(options: Options) -> float:
    """Compare the back end's search with the same in SciPy, on a head under noise."""
    generator, grid = np.random.default_rng(4), HeadGrid(16.32e6, 4.08e6, 16320, (0.0,), 500)
    heads = generator.choice([-1, 1], (1, grid.head_chips))
    samples = generator.standard_normal(2 * grid.block_samples, np.float32).view(np.complex64)
    samples[1000:][: 4 * grid.head_chips] += 0.1 * heads[0].repeat(4)
    ours = make_head_search(select_backend(options.backend, options.threads), grid, heads)
    searches = ours, HeadSearch(grid, heads)
    return checked_db(*(np.sort(search.search(samples).power)[-3:] for search in searches))


def _seconds(options: Options, samples: NDArray[Any], sent: list[bytes], **search: Any) -> float:
    """Return the time to decode: the wall clock's on a GPU, and otherwise the processor's."""
    receiver = Receiver(ReceiverSettings(**options.compute, **search))
    clock = time.perf_counter if options.on_gpu else time.process_time
    began, found = clock(), []
    for first in range(0, len(samples), _PIECE_SAMPLES):
        found += receiver.feed(samples[first : first + _PIECE_SAMPLES])
    found += receiver.finish()
    elapsed_s = clock() - began
    if sorted(burst["payload"] for burst in found) != sorted(sent):
        raise WrongResultError(f"the receiver's {len(found)} bursts are not the {len(sent)} sent")
    return elapsed_s


def receiver_speed(options: Options) -> Figures:
    codes, error_db = options.size(8, 1, 1), _search_error_db(options)
    for most_hz, duration_s in options.size(
        ((2e3, 4.0), (35e3, 1.0)), ((2e3, 1.0), (35e3, 0.25)), ((2e3, 0.04),)
    ):
        job = options, *_traffic(options, duration_s, codes)
        search: dict[str, Any] = {"codes": range(codes), "frequency_max_hz": most_hz}
        if options.on_gpu:
            _seconds(*job, **search)  # CuPy compiles and plans
        cost = _seconds(*job, **search) / duration_s
        name = f"receiver, {codes} code{'s' * (codes > 1)}, 3 subcarriers, ±{most_hz / 1e3:g} kHz"
        value, unit = (1 / cost, REAL_TIME) if options.on_gpu else (cost, "CPU seconds a second")
        yield Figure(name, value, unit, f"all {len(job[2])} bursts decoded", error_db)
