from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
from gnuradio.gnsslab.core.cancellation import Cancelled, cancel_when, check_cancelled


def test_work_ends_at_the_first_check_after_it_is_cancelled():
    steps = []
    with pytest.raises(Cancelled), cancel_when(lambda: len(steps) == 3):
        for step in range(10):
            check_cancelled()
            steps.append(step)
    assert steps == [0, 1, 2]
    check_cancelled()


def test_only_threads_that_were_given_the_context_are_cancelled():
    with ThreadPoolExecutor(1) as pool, cancel_when(lambda: True):
        assert pool.submit(check_cancelled).exception() is None
        assert isinstance(pool.submit(copy_context().run, check_cancelled).exception(), Cancelled)
