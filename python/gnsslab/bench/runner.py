"""Runs the steps in a process of their own, so that a crash or a hang loses only one of them."""

import multiprocessing
import os
import signal
from collections.abc import Iterable, Iterator
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from ..core.errors import describe, log
from .figures import Figure, Options

# How long a step may go without a figure, unless its case has a PATIENCE_S of its own.
PATIENCE_S = 120
# These report the memory in use, which earlier cases would swell.
_IN_NEW_PROCESS = ("scaling", "memory")


class Step(NamedTuple):
    case: str
    function: Any
    patience_s: float = PATIENCE_S
    in_new_process: bool = False


class Failure(NamedTuple):
    name: str
    reason: str


def steps_of(cases: Iterable[str]) -> Iterator[Step]:
    for case in cases:
        module = import_module(f".{case}", __package__)
        patience_s = getattr(module, "PATIENCE_S", PATIENCE_S)
        for number, function in enumerate(module.STEPS):
            yield Step(case, function, patience_s, number == 0 and case in _IN_NEW_PROCESS)


def run_steps(steps: Iterable[Step], options: Options) -> Iterator[tuple[str, Figure | Failure]]:
    """Yield each result with its case, as it comes."""
    worker: _Worker | None = None
    try:
        for step in steps:
            if worker and step.in_new_process:
                worker.close()
            worker = worker if worker and worker.is_open else _Worker(options)
            for result in worker.results(step):
                yield step.case, result
                if isinstance(result, Failure):
                    worker.close()  # a fault on a GPU outlasts the call that met it
    finally:
        if worker:
            worker.close()


class _Worker:
    def __init__(self, options: Options) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, options))
        self._process.start()
        far_end.close()

    @property
    def is_open(self) -> bool:
        return not self._pipe.closed

    def results(self, step: Step) -> Iterator[Figure | Failure]:
        try:
            self._pipe.send(step.function)
            while True:
                if not self._pipe.poll(step.patience_s):
                    reason = f"it gave no figure in {step.patience_s:g} s"
                elif isinstance(reason := self._pipe.recv(), Figure):
                    yield reason
                    continue
                break
        except (EOFError, OSError):
            self._process.join()
            reason = f"its process ended with status {self._process.exitcode}"
        if reason:
            yield Failure(step.function.__name__.strip("_").replace("_", " "), reason)

    def close(self) -> None:
        self._pipe.close()
        self._process.join(1)
        self._process.kill()
        self._process.join()


def _serve(pipe: Connection, options: Options) -> None:
    """Send each step's figures, and then why it failed, or None."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    log.setLevel("ERROR")  # that a block is slower than real time is a result here
    os.dup2(2, 1)  # GNU Radio logs to standard output, which is for the figures
    try:
        while function := pipe.recv():
            try:
                for figure in function(options):
                    pipe.send(figure)
                pipe.send(None)
            except (Exception, SystemExit) as error:
                pipe.send(describe(error))
    except (EOFError, OSError):
        return  # the parent has finished
