"""Chooses the back end."""

from functools import cache
from typing import Any

from ..errors import InputError, describe, log
from ..values import choice, is_blank, whole_number
from .cpu import CpuBackend
from .plan import Backend

BACKENDS = ("auto", "cuda", "cpu")


def select_backend(name: Any, threads: Any = None) -> Backend:
    """Return the back end of that name. Only `auto` falls back to the CPU."""
    name = choice("backend", name, BACKENDS)
    threads = 0 if is_blank(threads) else whole_number("threads", threads, 0, 1024)
    if name != "cpu":
        problem = cuda_problem()
        if problem is None:
            from .cuda import CudaBackend

            return CudaBackend()
        if name == "cuda":
            raise InputError(f"the cuda back end cannot run: {problem}; mend that, or choose cpu")
        _say_once(problem)
    return CpuBackend(threads)


@cache
def cuda_problem() -> str | None:
    """Return why the GPU cannot be used, or None if a trial kernel runs on it."""
    try:
        from .cuda import run_trial_kernel

        run_trial_kernel()
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return "CuPy is not installed"
        return describe(error)[:300]
    return None


@cache
def _say_once(problem: str) -> None:
    log.warning("using the CPU, not a GPU: %s", problem)
