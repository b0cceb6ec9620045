"""Benchmark steps that end in each way. A worker process imports them from here."""

import os
import signal
import time

from gnuradio.gnsslab.bench.figures import Figure


def works(options):
    yield Figure("fine", 2, "")


def raises(options):
    yield Figure("before", 1, "")
    raise ZeroDivisionError("no")


def crashes(options):
    os.kill(os.getpid(), signal.SIGKILL)


def hangs(options):
    time.sleep(100)
