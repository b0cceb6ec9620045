import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from gnuradio.gnsslab.compute.backends import cuda_problem

from support import radio as virtual_radio

# Only these are on the tests' PATH, so a test that runs another without the `program` fixture fails
# everywhere, and not only on a machine that lacks it.
BASIC_PROGRAMS = "bash cat cp env fc-list ls mkdir mv nvidia-smi rm sh sleep uname"


def pytest_addoption(parser):
    parser.addoption(
        "--require-programs", action="store_true", help="fail if an outside program is missing"
    )


def pytest_configure(config):
    sys.modules.update({"gnuradio.uhd": None, "gnuradio.soapy": None})  # see the `radio` fixture
    whole_path = os.environ["PATH"]
    os.environ.setdefault("GNSSLAB_PROGRAM_PATH", whole_path)
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    for name in BASIC_PROGRAMS.split():
        if found := shutil.which(name, path=whole_path):
            Path(folder.name, name).symlink_to(found)
    environment = [f"{sys.prefix}/bin"] * (sys.prefix != sys.base_prefix)
    os.environ["PATH"] = os.pathsep.join([*environment, folder.name])


def give_up(config, reason):
    (pytest.fail if config.getoption("require_programs") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def program(pytestconfig):
    """Find an outside program on GNSSLAB_PROGRAM_PATH, by default the user's PATH, or skip."""

    def find(name, is_suitable=lambda path: True, version=""):
        path = shutil.which(name, path=os.environ["GNSSLAB_PROGRAM_PATH"])
        if not path or not is_suitable(path):
            give_up(pytestconfig, f"needs the program {name} {version}".strip())
        return path

    return find


@pytest.fixture
def radio(pytestconfig, program, tmp_path):
    """Make a virtual radio for `uhd` or `soapy`, or skip. support/radio.py gives the options."""

    def make(driver, **options):
        if lack := virtual_radio.missing_driver(driver) or virtual_radio.problem(program("g++")):
            give_up(pytestconfig, f"the virtual radio needs {lack}")
        return virtual_radio.Radio(tmp_path, driver, **options)

    return make


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda" and cuda_problem():
        pytest.skip(f"no GPU: {cuda_problem()}")
    return request.param


@pytest.fixture(scope="session")
def outside():
    """Find a file of outside data, or skip."""

    def find(name):
        folder = os.environ.get("GNSSLAB_REFERENCE_DIR")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"needs {name} under GNSSLAB_REFERENCE_DIR")
        return Path(folder).resolve() / name

    return find


@pytest.fixture
def merged_nav(outside):
    return outside("data/nav/BRD400DLR_S_20230710000_01D_MN.rnx.gz")
