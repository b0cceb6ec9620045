"""The doctor's checks. They must run where little else does, so they import late."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError, describe
from ..version import VERSION
from . import locations
from .locations import SITE_FOLDER, ask_python
from .nvidia import OLDEST_CARD, Driver, find_driver, numpy_requirement

# By module: its names at PyPI and conda-forge, and in Debian.
_LIBRARIES = {
    "charset_normalizer": ("charset-normalizer", "python3-charset-normalizer"),
    "dateutil": ("python-dateutil", "python3-dateutil"),
    "matplotlib": ("matplotlib", "python3-matplotlib"),
    "pymap3d": ("pymap3d", "python3-pymap3d"),
    "pynmea2": ("pynmea2", "python3-nmea2"),
    "scipy": ("scipy", "python3-scipy"),
    "soundfile": ("soundfile", "python3-soundfile"),
    "tqdm": ("tqdm", "python3-tqdm"),
} | ({"tomli": ("tomli", "python3-tomli")} if sys.version_info < (3, 11) else {})
# pyproject.toml's extras, spelled out: this package may not have come from pip.
_CUPY = {
    "cuda12-numpy1": [
        "cuda-pathfinder>=1.1",
        "cupy-cuda12x>=13.6,<14",
        "nvidia-cuda-nvrtc-cu12",
        "nvidia-cuda-runtime-cu12",
        "nvidia-cufft-cu12",
    ],
    "cuda12": ["cupy-cuda12x[ctk]>=14"],
    "cuda13": ["cupy-cuda13x[ctk]>=14"],
}
_PYTHON = shlex.quote(sys.executable)
_IN_CONDA = Path(sys.base_prefix, "conda-meta").is_dir()
_IN_VENV = sys.prefix != sys.base_prefix
_IN_SYSTEM = not _IN_VENV and sys.prefix == "/usr"
_TRY_QT = """
from PyQt5 import Qt
from gnuradio import qtgui
application = Qt.QApplication(["", "-platform", "offscreen"])
qtgui.freq_sink_c(1024, 0, 0, 1, "", 1)
"""


class Finding(NamedTuple):
    subject: str
    text: str
    remedy: str = ""  # a command, if something is wrong


def findings() -> Iterator[Finding]:
    for check in (_package, _libraries, _gnuradio, _processor, _gpu):
        yield from check()


def _version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _pip_install(*requirements: str) -> str:
    """The pin keeps pip from replacing the NumPy that GNU Radio was compiled against."""
    pin = [numpy_requirement(numpy)] if (numpy := _version("numpy")) else []
    where = "--user --break-system-packages " if _is_managed() else ""
    return f"{_PYTHON} -m pip install {where}{shlex.join([*requirements, *pin])}"


def _is_managed() -> bool:
    return not _IN_VENV and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()


def _system_install(conda: str, debian: str) -> str:
    return f"conda install -c conda-forge {conda}" if _IN_CONDA else f"sudo apt install {debian}"


def _package() -> Iterator[Finding]:
    yield Finding("gnsslab", f"{VERSION} in {locations.PACKAGE}")
    yield Finding("Examples", str(locations.EXAMPLES))
    python = f"{sys.version.split()[0]} at {sys.executable}"
    if locations.python_finds_this_copy():
        yield Finding("Python", python)
    else:
        remedy = f"export PYTHONPATH={shlex.quote(str(SITE_FOLDER))}${{PYTHONPATH:+:$PYTHONPATH}}"
        yield Finding("Python", f"{python}; its scripts do not find this copy", remedy)


def _libraries() -> Iterator[Finding]:
    if numpy := _version("numpy"):
        yield Finding("NumPy", numpy)
    else:
        yield Finding("NumPy", "not installed", _system_install("numpy", "python3-numpy"))
    missing = [names for module, names in _LIBRARIES.items() if not find_spec(module)]
    debian = {name: package for name, package in missing if _IN_SYSTEM}
    if debian:
        remedy = f"sudo apt install {' '.join(debian.values())}"
        yield Finding("Libraries", f"missing: {', '.join(debian)}", remedy)
    if others := [name for name, _ in missing if name not in debian]:
        yield Finding("Libraries", f"missing: {', '.join(others)}", _pip_install(*others))


def _gnuradio() -> Iterator[Finding]:
    try:
        version = ask_python("from gnuradio import gr, blocks; print(gr.version())")
    except InputError as error:
        yield Finding("GNU Radio", f"does not import: {error}", _gnuradio_remedy())
        return
    remedy = (
        "" if version.lstrip("v").startswith("3.10") else _system_install("gnuradio", "gnuradio")
    )
    yield Finding("GNU Radio", version + ("; this module needs 3.10" if remedy else ""), remedy)
    yield from _companion()
    yield from _windows()


def _windows() -> Iterator[Finding]:
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    for subject, code, conda, debian in (
        # conda-forge's later builds of Qwt are for Qt 6, and crash GNU Radio's plots.
        ("Qt", _TRY_QT, "gnuradio-qtgui 'qwt=6.3.0=*_0'", "gnuradio python3-pyqt5"),
        ("GTK", "import gi; gi.require_version('Gtk', '3.0')", "gnuradio-grc", "gir1.2-gtk-3.0"),
    ):
        try:
            ask_python(code)
        except InputError as error:
            remedy = _system_install(conda, debian)
            if has_display:
                yield Finding(subject, f"windows fail: {error}", remedy)
            else:
                yield Finding(subject, f"no screen; for one you would need `{remedy}`")


def _gnuradio_remedy() -> str:
    if find_spec("gnuradio.gr"):  # then pip has most likely put another NumPy over its own
        if _IN_CONDA and not _IN_VENV:
            return "conda install -c conda-forge --force-reinstall numpy"
        return f"{_PYTHON} -m pip uninstall {'--break-system-packages ' * _is_managed()}numpy"
    if Path(sys.base_prefix, "bin", "gnuradio-config-info").exists() and _IN_VENV:
        base = shlex.quote(str(Path(sys.base_prefix, "bin", "python3")))
        return f"{base} -m venv --system-site-packages {shlex.quote(sys.prefix)}"
    if not _IN_CONDA and sys.base_prefix != "/usr":
        return (
            "sudo apt install gnuradio python3-venv && /usr/bin/python3 -m venv "
            "--system-site-packages ~/gnsslab-env  # and install this module there"
        )
    return _system_install("gnuradio", "gnuradio")


def _companion() -> Iterator[Finding]:
    try:
        _, folders = locations.block_folders()
    except InputError as error:
        yield Finding("Companion", str(error), _system_install("gnuradio-grc", "gnuradio"))
        return
    yield Finding("Companion", f"looks in {', '.join(map(str, folders))}")
    unlike = locations.unlike_blocks(folders)
    stale = {path.parent for path in unlike.values() if path}
    remedy = "".join(f"rm {shlex.quote(str(f))}/{locations.BLOCK_FILES}; " for f in stale)
    if unlike:
        text = "some are of another version" if stale else "not registered"
        yield Finding("Blocks", text, f"{remedy}{_command()} companion --register")
    else:
        yield Finding("Blocks", f"registered; `{_command()} companion` opens Companion")


def _command() -> str:
    """Return how to call this copy, which may not be on PATH."""
    if Path(sys.argv[0]).name != "gnsslab":
        return f"{_PYTHON} -m gnuradio.gnsslab"
    on_path = shutil.which("gnsslab")
    return (
        "gnsslab" if on_path and Path(on_path).samefile(sys.argv[0]) else shlex.quote(sys.argv[0])
    )


def _processor() -> Iterator[Finding]:
    try:
        from ..compute.backends import CpuBackend, available_simd

        yield Finding("SIMD", f"{', '.join(available_simd())}; using {CpuBackend().description}")
    except InputError as error:
        yield Finding("SIMD", str(error), "unset GNSSLAB_SIMD")
    except ImportError as error:
        remedy = f"{_PYTHON} -m pip install --force-reinstall --no-deps .  # in the source folder"
        yield Finding("Kernels", describe(error), remedy)


def _gpu() -> Iterator[Finding]:
    driver = find_driver()
    names = {str(found.metadata["Name"]): found.version for found in metadata.distributions()}
    cupys = sorted(name for name in names if re.fullmatch(r"cupy(-cuda\w+)?", name))
    answer = driver and f"{driver.version}, for CUDA up to {driver.cuda}"
    yield Finding("Driver", answer or "no NVIDIA driver answers")
    yield Finding("CuPy", ", ".join(f"{name} {names[name]}" for name in cupys) or "not installed")
    try:
        from ..compute.backends import CudaBackend, cuda_problem
    except ImportError:
        return  # said above
    if driver and (driver.capability or OLDEST_CARD) < OLDEST_CARD:
        yield Finding("GPU", f"{driver.obstacle}, so the CPU is used")
    elif problem := cuda_problem():
        yield Finding("NVRTC", "not usable" if driver else "not needed")
        remedy = _gpu_remedy(driver, cupys) if driver else ""
        yield Finding("GPU", problem if driver else "none, so the CPU is used", remedy)
    else:
        from ..compute.gpu import compiler_version

        yield Finding("NVRTC", compiler_version())
        yield Finding("GPU", f"{CudaBackend().description} ran a trial kernel")


def _gpu_remedy(driver: Driver, cupys: list[str]) -> str:
    if driver.obstacle:
        return "sudo apt install nvidia-driver  # 525 or later, for CUDA 12"
    extra = driver.extra(_version("numpy") or "")
    removal = f"{_PYTHON} -m pip uninstall {' '.join(cupys)}; " if cupys else ""
    return removal + _pip_install(*_CUPY[extra])
