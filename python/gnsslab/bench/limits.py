"""How fast this machine moves samples, which no engine can beat."""

import numpy as np

from .figures import Figure, Figures, Options
from .reference import random_samples
from .timing import device_seconds, median_seconds


def _bandwidth(name: str, size: int, seconds: float, passes: int = 1) -> Figure:
    note = f"{size / 8 / seconds / 1e9:.3g} GS/s of complex64"
    return Figure(name, passes * size / seconds / 1e9, "GB/s", note)


def _host_memory(options: Options) -> Figures:
    source = np.tile(random_samples(1 << 16), options.size(256, 256, 4))
    target = np.empty_like(source)
    seconds = median_seconds(lambda: np.copyto(target, source), 5)
    yield _bandwidth("host copy on one thread, read and write", source.nbytes, seconds, 2)


def bus_bytes_per_s(options: Options) -> float:
    """Time a copy from the GPU into page-locked memory."""
    import cupy
    import cupyx

    source = cupy.asarray(np.tile(random_samples(1 << 16), options.size(512, 0, 2)))
    received = cupyx.empty_pinned(len(source), np.complex64)
    return int(source.nbytes) / median_seconds(lambda: source.get(out=received), 5)


def _device_and_bus(options: Options) -> Figures:
    if not options.on_gpu:
        return
    import cupy
    import cupyx

    samples = np.tile(random_samples(1 << 16), options.size(512, 0, 2))
    source, size = cupy.asarray(samples), samples.nbytes
    target = cupy.empty_like(source)
    seconds = device_seconds(lambda: target.data.copy_from_device_async(source.data, size), 9)
    yield _bandwidth("device copy, read and write", size, seconds, 2)

    sent, received = (cupyx.empty_pinned(len(samples), np.complex64) for _ in range(2))
    sent[:] = samples
    up, down = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))

    def both_ways() -> None:
        target.set(sent, stream=up)
        source.get(stream=down, out=received)
        up.synchronize()

    yield _bandwidth("device to host, page-locked", size, size / bus_bytes_per_s(options))
    for name, copy in (
        ("device to host, not page-locked", lambda: source.get(out=samples)),
        ("both ways at once, each", both_ways),
    ):
        yield _bandwidth(name, size, median_seconds(copy, 5))


STEPS = (_host_memory, _device_and_bus)
