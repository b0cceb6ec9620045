"""Compiles every CUDA kernel with NVRTC, which needs no GPU. A warning is a failure."""

import ctypes
import sys
from importlib.metadata import files

from gnuradio.gnsslab.bench import papers
from gnuradio.gnsslab.compute.kernel_source import FOLDER, OPTIONS, kernel_source

ARCHITECTURES = ("sm_75", "sm_90")  # an old card and a new one


def load_nvrtc() -> ctypes.CDLL:
    paths = [str(file.locate()) for file in files("nvidia-cuda-nvrtc-cu12") or []]
    ctypes.CDLL(next(path for path in paths if "libnvrtc-builtins.so" in path))
    return ctypes.CDLL(next(path for path in paths if "libnvrtc.so" in path))


def complaints(nvrtc: ctypes.CDLL, name: str, architecture: str) -> str:
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    source = kernel_source(name).encode()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, name.encode(), 0, None, None)
    options = [*OPTIONS, f"--gpu-architecture={architecture}"]
    array = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    status = nvrtc.nvrtcCompileProgram(program, len(options), array)
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return log.value.decode().strip() or (f"NVRTC status {status}" if status else "")


def main() -> int:
    nvrtc = load_nvrtc()
    results = {
        f"{path.name} for {architecture}": complaints(nvrtc, str(path), architecture)
        for path in sorted([*FOLDER.glob("*.cu"), *papers.FOLDER.glob("*.cu")])
        for architecture in ARCHITECTURES
    }
    for target, text in results.items():
        print(f"{target}: {text or 'compiled'}")
    return int(not results or any(results.values()))


if __name__ == "__main__":
    sys.exit(main())
