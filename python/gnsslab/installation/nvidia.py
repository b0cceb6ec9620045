"""Which CuPy suits this machine. As a script it prints that extra's name, for `./run`.

It imports nothing of the package, so that it runs before anything is installed.
"""

import re
import subprocess
import sys
from importlib import metadata
from typing import NamedTuple

OLDEST_CARD = 6.0  # by compute capability: Pascal
_OLDEST_CARD_OF_CUDA_13 = 7.5


class Driver(NamedTuple):
    version: str
    cuda: str  # the newest that it runs
    capability: float | None  # of the oldest card

    @property
    def obstacle(self) -> str | None:
        if int(self.cuda.partition(".")[0]) < 12:
            return f"this NVIDIA driver stops at CUDA {self.cuda}, and the GPU back end needs 12"
        if self.capability and self.capability < OLDEST_CARD:
            return f"this card has compute capability {self.capability}, and the kernels need 6.0"
        return None

    def extra(self, numpy: str) -> str:
        """Pascal and Volta need CUDA 12, though their last driver offers 13."""
        if numpy.startswith("1."):
            return "cuda12-numpy1"
        is_recent = (self.capability or 0) >= _OLDEST_CARD_OF_CUDA_13
        return "cuda13" if is_recent and float(self.cuda) >= 13 else "cuda12"


def _ask(*arguments: str) -> str:
    try:
        command = ["nvidia-smi", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def find_driver() -> Driver | None:
    # From version 610 on, the header has "CUDA UMD Version".
    found = re.search(r"NVIDIA-SMI (\S+).*CUDA (?:UMD )?Version: (\d+\.\d+)", _ask())
    if not found:
        return None
    cards = re.findall(r"(?m)^\d+\.\d+$", _ask("--query-gpu=compute_cap", "--format=csv,noheader"))
    return Driver(found[1], found[2], min(map(float, cards), default=None))


def numpy_requirement(numpy: str) -> str:
    """Return what keeps pip from installing a NumPy under which GNU Radio does not import."""
    # Ubuntu 22.04's is too old for CuPy, and its SciPy takes none from 1.25 on.
    return "numpy>=1.21,<1.25" if numpy.startswith("1.21.") else f"numpy=={numpy}"


if __name__ == "__main__":
    installed = metadata.version("numpy")
    if sys.argv[1:] == ["numpy"]:
        print(numpy_requirement(installed))
    elif (driver := find_driver()) and driver.obstacle:
        print(f"{driver.obstacle}, so the CPU will be used", file=sys.stderr)
    elif driver:
        print(driver.extra(installed))
