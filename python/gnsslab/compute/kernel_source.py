"""The text of the CUDA kernels. It needs no GPU, so they can be compiled anywhere."""

import re
from pathlib import Path

FOLDER = Path(__file__).parent / "kernels"
OPTIONS = ("--std=c++17",)


def kernel_source(name: str) -> str:
    """Return a .cu file with its headers pasted in, since CuPy's cache does not watch headers."""

    def expand(file: str) -> str:
        text = (FOLDER / file).read_text()
        return re.sub(r"#include <gnuradio/gnsslab/(\S+)>", lambda found: expand(found[1]), text)

    return expand(name)
