import os
from pathlib import Path

import pytest
from gnuradio.gnsslab.compute.backends import cuda_problem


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
