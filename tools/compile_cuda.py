"""Compiles every CUDA kernel with NVRTC, which needs no GPU. A warning is a failure.

It compiles for the oldest card and a new one or, with --all, for each from Pascal on.
"""

import ctypes
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import files

from gnuradio.gnsslab.bench import papers
from gnuradio.gnsslab.compute.kernel_source import FOLDER, OPTIONS, kernel_source

USUAL = (60, 90)
ALL = (60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 120)  # 62, 72 and 87 are Jetsons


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
    text = re.sub(r".*Architectures prior to .* are deprecated.*", "", log.value.decode())
    return text.strip() or (f"NVRTC status {status}" if status else "")


def main() -> int:
    nvrtc = load_nvrtc()
    jobs = {
        f"{path.name} for sm_{card}": (str(path), f"sm_{card}")
        for path in sorted([*FOLDER.glob("*.cu"), *papers.FOLDER.glob("*.cu")])
        for card in (ALL if "--all" in sys.argv else USUAL)
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        texts = pool.map(lambda job: complaints(nvrtc, *job), jobs.values())
        results = dict(zip(jobs, texts, strict=True))
    for target, text in results.items():
        print(f"{target}: {text or 'compiled'}")
    return int(not results or any(results.values()))


if __name__ == "__main__":
    sys.exit(main())
