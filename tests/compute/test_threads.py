"""Engines give the same results beside other threads, and when threads share them."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gnuradio.gnsslab import Acquirer, B1Simulator
from gnuradio.gnsslab.compute.backends import cuda_problem

from support.gps import found, l1ca, noise

RATE, COUNT = 4e6, 20_000
SEARCH = {"samp_rate": RATE, "satellites": "G1,G2,G3,G4", "dwell_s": COUNT / RATE, "pfa": 1e-7}


def windows(count):
    """Return windows that each hold one satellite, and its name."""
    generator, prns = np.random.default_rng(5), np.arange(count) % 4 + 1
    samples = [
        l1ca(generator, RATE, COUNT, prn, 50, 1e-4 * prn, 500 * prn) + noise(generator, COUNT)
        for prn in prns
    ]
    return samples, [[f"G0{prn}"] for prn in prns]


def test_threads_may_share_an_acquirer(backend):
    acquirer, (samples, sent) = Acquirer(**SEARCH, backend=backend), windows(40)
    with ThreadPoolExecutor(4) as pool:
        assert [list(found(rows)) for rows in pool.map(acquirer.search, samples)] == sent


def test_threads_may_share_a_simulator(backend):
    simulator = B1Simulator(samp_rate=RATE, signals="L1CA", backend=backend)
    firsts = range(0, 100_000_000, 9_000_001)
    with ThreadPoolExecutor(4) as pool:
        rendered = list(pool.map(lambda first: simulator.render(first, 100_000), firsts))
    assert np.array_equal(rendered, [simulator.render(first, 100_000) for first in firsts])


def test_an_acquirer_can_be_sent_to_another_process(backend):
    acquirer, ((samples,), _) = Acquirer(**SEARCH, backend=backend), windows(1)
    rows = acquirer.search(samples)
    copied_rows = pickle.loads(pickle.dumps(acquirer)).search(samples)
    assert len(rows) == 4 and copied_rows == [pytest.approx(row) for row in rows]


def test_searches_and_another_thread_s_gpu_work_leave_each_other_alone():
    if cuda_problem():
        pytest.skip(f"no GPU: {cuda_problem()}")
    import cupy
    from cupy.cuda import cufft

    (samples, sent), has_ended = windows(4), threading.Event()

    def plan_and_wait():
        while not has_ended.is_set():
            cufft.Plan1d(1024, cufft.CUFFT_C2C, 1)
            cupy.cuda.Device().synchronize()

    with ThreadPoolExecutor(1) as pool:
        neighbour = pool.submit(plan_and_wait)
        try:
            for _ in range(10):
                acquirer = Acquirer(**SEARCH, backend="cuda")
                assert [list(found(acquirer.search(window))) for window in samples] == sent
        finally:
            has_ended.set()
        neighbour.result()
