"""What a new user waits for: the help and the demo, each from the start of its process."""

import re
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from .figures import Figure, Figures, Options, WrongResultError
from .timing import median_seconds


def _printed_by(*arguments: str) -> str:
    command = [sys.executable, "-m", "gnuradio.gnsslab", *arguments]
    result = subprocess.run(command, capture_output=True, errors="replace", check=False)
    if result.returncode:
        raise WrongResultError(f"gnsslab {arguments[0]} failed: {result.stderr.strip()}")
    return result.stdout


def _help(options: Options) -> Figures:
    seconds = median_seconds(lambda: _printed_by("--help"), options.size(5, 5, 1))
    yield Figure("gnsslab --help", seconds, "s")


def _demo(options: Options) -> Figures:
    shorter = ["--duration", "0.01"] * options.quick
    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        printed = _printed_by("demo", "-o", folder, "--backend", options.backend, *shorter)
        seconds = time.perf_counter() - began
    searches = re.findall(r"^B1[IC] +C\d\d +(\S)", printed, re.MULTILINE)
    found = sum(map(str.isdigit, searches))  # a code offset, and no remark in its place
    if not 0 < found == len(searches):
        raise WrongResultError(f"only {found} of the demo's {len(searches)} results are right")
    yield Figure("gnsslab demo", seconds, "s", f"{found} signals acquired")


STEPS = (_help, _demo)
