"""The two back ends, and the choice between them."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any

from ..core.errors import InputError, describe, log
from ..core.values import choice, is_blank, whole_number
from . import _render
from .settings import BACKENDS, parse_devices

SIMD_LANES = {"avx512": 16, "avx2": 8, "portable": 4}
_FORKED = (
    "CUDA does not survive a fork, and the parent of this process had used it (multiprocessing's "
    "spawn method starts workers afresh)"
)


def available_simd() -> list[str]:
    """Return the instruction sets that run here, fastest first."""
    return [name for name, lanes in SIMD_LANES.items() if _render.supports(lanes)]


def chosen_simd() -> str:
    available = available_simd()
    if not (asked := os.environ.get("GNSSLAB_SIMD")):
        return available[0]
    if (simd := choice("GNSSLAB_SIMD", asked, SIMD_LANES)) not in available:
        raise InputError(f"GNSSLAB_SIMD is {simd}, which this processor lacks; unset it")
    return simd


class CpuBackend:
    name = "cpu"
    helpers: Sequence["Backend"] = ()  # share the rendering from the start
    spares: Sequence["Backend"] = ()  # join in when real time needs them

    def __init__(self, threads: int = 0) -> None:
        """Use that many threads or, for 0, one for each core that this process may use."""
        simd = chosen_simd()
        self.lanes = SIMD_LANES[simd]
        self.threads = threads or len(os.sched_getaffinity(0))
        self.description = f"cpu ({simd}, {self.threads} thread{'s' * (self.threads > 1)})"


class CudaBackend:
    name = "cuda"
    helpers: Sequence["Backend"] = ()
    spares: Sequence["Backend"] = ()

    def __init__(self, device: int | None = None) -> None:
        from . import gpu

        # The current device is a property of the thread, and blocks run on threads of their own.
        self.device = gpu.current_device() if device is None else device
        self.description = f"cuda ({gpu.card_name(self.device)})"

    def page_lock(self, address: int, size: int) -> bool:
        """Make copies to and from this memory faster, and tell whether that was done."""
        from . import gpu

        return gpu.page_lock(self.device, address, size)

    def page_unlock(self, address: int) -> None:
        from . import gpu

        gpu.page_unlock(self.device, address)


Backend = CpuBackend | CudaBackend


def select_backend(name: Any, threads: Any = None, devices: Any = None) -> Backend:
    """Return the back end of that name. Only `auto` falls back to the CPU."""
    name = choice("backend", name, BACKENDS)
    threads = 0 if is_blank(threads) else whole_number("threads", threads, 0, 1024)
    numbers = parse_devices("devices", devices)
    if name == "cuda":
        require_cuda()
    if name != "cpu":
        if (problem := cuda_problem()) is None:
            return _cards(numbers)
        _say_once(problem)
    if len(numbers) > 1:
        share = max(CpuBackend(threads).threads // len(numbers), 1)
        return _led([CpuBackend(share) for _ in numbers])
    return CpuBackend(threads)


def _cards(numbers: Sequence[int]) -> Backend:
    from . import gpu

    present = range(gpu.device_count())
    if missing := [number for number in numbers if number not in present]:
        raise InputError(f"there is no GPU {missing[0]}; the devices are 0 to {present[-1]}")
    if numbers:
        return _led([CudaBackend(number) for number in numbers])
    backend = CudaBackend()
    backend.spares = [CudaBackend(number) for number in present if number != backend.device]
    return backend


def _led(workers: Sequence[Backend]) -> Backend:
    leader = workers[0]
    leader.helpers = workers[1:]
    leader.description = " + ".join(worker.description for worker in workers)
    return leader


def cuda_problem() -> str | None:
    """Return why the GPU cannot be used, or None if a trial kernel runs on it."""
    problem, process = _trial()
    return problem or (None if process == os.getpid() else _FORKED)


def require_cuda() -> None:
    if problem := cuda_problem():
        raise InputError(f"the cuda back end cannot run: {problem}; mend that, or choose cpu")


@cache
def _trial() -> tuple[str | None, int]:
    """Return what went wrong, and the process that tried."""
    try:
        from . import gpu

        gpu.run_trial()
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return "CuPy is not installed", os.getpid()
        return describe(error)[:300], os.getpid()
    return None, os.getpid()


@cache
def _say_once(problem: str) -> None:
    log.warning("using the CPU, not a GPU: %s", problem)
