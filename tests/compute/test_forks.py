"""An engine that was made before a fork works after it, or says why it cannot."""

import multiprocessing
import os
import time

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.compute import backends
from gnuradio.gnsslab.core.workers import Workers

from support.flowgraphs import CPU, ONE_SATELLITE, PATIENCE_S, script
from support.predistortion import noise, random_model


def in_a_fork(job):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def answer():
        try:
            sender.send(job())
        except Exception as error:
            sender.send(error)

    child = context.Process(target=answer)
    child.start()
    try:
        assert receiver.poll(PATIENCE_S), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


def simulating(**settings):
    simulator = gnsslab.B1Simulator(**ONE_SATELLITE | settings)
    return lambda second: simulator.render(second * 4_000_000, 8000)


def bursting():
    simulator = gnsslab.RdssSimulator(samp_rate=8e6, devices=[0, 0], **CPU)
    return lambda _: simulator.render(8000)


def acquiring():
    acquirer = gnsslab.Acquirer(**ONE_SATELLITE, dwell_s=0.002, threads=2)
    samples = simulating()(0)
    return lambda _: [result["doppler_hz"] for result in acquirer.search(samples)]


def predistorting():
    predistorter = gnsslab.Predistorter(random_model(), threads=2, **CPU)
    return lambda _: predistorter.process(noise(100_000))


@pytest.mark.parametrize(
    "make", [simulating, lambda: simulating(devices=[0, 0]), bursting, acquiring, predistorting]
)
def test_the_child_computes_what_the_parent_does(make):
    compute = make()
    compute(0)
    in_the_child = in_a_fork(lambda: compute(30))
    assert np.array_equal(in_the_child, compute(30))
    assert len(in_the_child)


def test_a_task_that_is_under_way_at_the_fork_has_its_result_in_the_child():
    workers = Workers(1, "slow")
    future = workers.submit(lambda: time.sleep(0.1) or "planned")
    assert in_a_fork(future.result) == "planned"


def test_a_thread_that_outlives_the_main_one_can_still_render():
    result = script(
        "simulator = gnsslab.B1Simulator(**ONE_SATELLITE)\n"
        "def late():\n"
        "    threading.main_thread().join()\n"
        "    print(len(simulator.render(120_000_000, 1000)))\n"
        "threading.Thread(target=late).start()"
    )
    assert (result.returncode, result.stdout) == (0, "1000\n"), result.stderr


def test_a_gpu_engine_says_why_it_cannot_work_in_the_child():
    if backends.cuda_problem():
        pytest.skip(f"no GPU: {backends.cuda_problem()}")
    render = simulating(backend="cuda")
    error = in_a_fork(lambda: render(0))
    assert isinstance(error, gnsslab.InputError) and "does not survive a fork" in str(error)


def test_the_child_of_a_gpu_user_chooses_the_cpu_or_is_refused(monkeypatch):
    parent = os.getpid()
    monkeypatch.setattr(backends, "_trial", lambda: (None, parent))
    assert in_a_fork(lambda: backends.select_backend("auto").name) == "cpu"
    assert "does not survive a fork" in str(in_a_fork(lambda: backends.select_backend("cuda")))
