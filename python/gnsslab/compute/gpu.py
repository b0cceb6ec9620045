"""What all CuPy code shares. Import it only once the cuda back end has been chosen."""

from contextlib import suppress
from functools import cache
from typing import Any

import cupy
import numpy as np
from cupy.cuda import runtime
from numpy.typing import NDArray

from .kernel_source import OPTIONS, kernel_source


def run_trial() -> None:
    """Raise if the driver, the compiler, the FFT library or the card is not in working order."""
    runtime.getDeviceCount()
    for library in ("nvrtc", "cufft"):
        with suppress(ImportError, RuntimeError):
            # CuPy 13 does not look for NVIDIA's wheels by itself.
            from cuda.pathfinder import load_nvidia_dynamic_lib

            load_nvidia_dynamic_lib(library)
    impulse = cupy.zeros(4, np.complex64)
    cupy.RawKernel('extern "C" __global__ void k(float* x) { *x = 1; }', "k")(
        (1,), (1,), (impulse,)
    )
    if not np.allclose(cupy.fft.fft(impulse).get(), 1):
        raise RuntimeError("a trial kernel gave the wrong answer")


def compiler_version() -> str:
    from cupy.cuda import nvrtc

    return ".".join(map(str, nvrtc.getVersion()))


def current_device() -> int:
    return int(cupy.cuda.Device().id)


def device_count() -> int:
    return int(runtime.getDeviceCount())


@cache
def card_name(device: int) -> str:
    return str(runtime.getDeviceProperties(device)["name"].decode())


@cache
def _module(file: str, *defines: str) -> Any:
    return cupy.RawModule(code=kernel_source(file), options=(*OPTIONS, *defines))


def kernel(file: str, name: str, **macros: int) -> Any:
    """Compile now, so that errors and delays do not wait for the first launch."""
    return _module(file, *(f"-D{key}={value}" for key, value in macros.items())).get_function(name)


def by_value(record: NDArray[Any]) -> NDArray[Any]:
    """View a struct as plain bytes. Its fields would cost each launch 10 us to list."""
    return record.view((np.void, record.itemsize))


def to_device(array: NDArray[Any]) -> Any:
    """Like cupy.asarray, without its detour through pinned memory, which costs 0.1 ms."""
    copy = cupy.empty(array.shape, array.dtype)
    copy.set(np.ascontiguousarray(array))
    return copy


def upload(array: NDArray[Any]) -> Any:
    """Return an array's bytes on the device, whatever its type."""
    return to_device(np.frombuffer(array.tobytes() or b"\0", np.uint8))


def send(target: Any, address: int, stream: Any) -> None:
    """Start to fill an array from page-locked memory."""
    runtime.memcpyAsync(
        target.data.ptr, address, target.nbytes, runtime.memcpyHostToDevice, stream.ptr
    )


def download(address: int, source: Any, size: int, stream: Any) -> None:
    runtime.memcpyAsync(address, source.data.ptr, size, runtime.memcpyDeviceToHost, stream.ptr)


def page_lock(device: int, address: int, size: int) -> bool:
    try:
        with cupy.cuda.Device(device):
            runtime.hostRegister(address, size, 1)  # cudaHostRegisterPortable
    except runtime.CUDARuntimeError:
        return False  # the driver then stages each copy itself
    return True


def page_unlock(device: int, address: int) -> None:
    with cupy.cuda.Device(device):
        runtime.hostUnregister(address)
