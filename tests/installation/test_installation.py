"""gnsslab doctor and companion, for a user with a new home. tools/check_install.sh installs."""

import json
import os
import re
import sys
from importlib import metadata
from unittest import mock

import pytest
import yaml
from gnuradio import gnsslab as package
from gnuradio.gnsslab.installation import checks, nvidia

from support.commands import gnsslab, python, run
from support.companion import BLOCKS, ROOT, offscreen


@pytest.fixture
def user(tmp_path):
    pytest.importorskip("gnuradio.grc")
    return {"cwd": tmp_path, "env": offscreen(tmp_path, GRC_BLOCKS_PATH="")}


def remedies(result):
    return re.findall(r"WRONG (\S+).*\n +mend with +(.*)", result.stdout)


def test_the_doctors_command_registers_the_blocks(tmp_path, user):
    before = gnsslab("doctor", **user)
    if "Blocks" not in dict(remedies(before)):
        pytest.skip("this copy is installed where Companion looks anyway")
    assert before.returncode == 1
    run(["sh", "-c", dict(remedies(before))["Blocks"]], **user)
    copies = sorted(tmp_path.rglob("*.block.yml"))
    assert [path.name for path in copies] == sorted(path.name for path in BLOCKS.iterdir())
    after = gnsslab("doctor", **user)
    assert "Blocks" not in dict(remedies(after))
    for subject in ("GNU Radio", "NumPy", "CuPy", "Driver", "NVRTC", "SIMD", "Companion"):
        assert re.search(rf"^ok +{subject} +\S", after.stdout, re.MULTILINE)

    copies[0].write_text("from an older version")
    with mock.patch.dict(os.environ, user["env"], clear=True):
        assert "another version" in list(checks._companion())[-1].text
    users_own = copies[0].with_name("mine.block.yml")
    users_own.touch()
    assert gnsslab("companion", "--unregister", **user).returncode == 0
    assert list(tmp_path.rglob("*.block.yml")) == [users_own]


def test_the_doctor_runs_without_a_working_numpy(tmp_path, user):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "numpy.py").write_text("raise ImportError('_ARRAY_API not found')")
    user["env"]["PYTHONPATH"] = f"{tmp_path / 'broken'}:{user['env'].get('PYTHONPATH', '')}"
    result = gnsslab("doctor", **user)
    assert (result.returncode, result.stderr) == (1, "")
    assert "numpy" in dict(remedies(result))["GNU"]
    as_json = gnsslab("doctor", "--json", **user)
    wrong = {one["subject"]: one["remedy"] for one in json.loads(as_json.stdout)}
    assert as_json.returncode == 1 and "numpy" in wrong["GNU Radio"] and not wrong["gnsslab"]
    (line,) = gnsslab("simulate", "-o", "sky", "--duration", 1, **user).stderr.splitlines()
    assert "gnsslab doctor" in line
    listed = re.findall(r"(?m)^  (\w+) +[A-Z]", gnsslab("--help", **user).stdout)
    assert {"acquire", "doctor", "dpd", "rdss", "simulate"} <= set(listed)


def test_the_doctor_reports_a_working_gpu_or_what_it_lacks(tmp_path, user, backend):
    if backend == "cpu":
        program = tmp_path / "nvidia-smi"
        program.write_text(
            "#!/bin/sh\necho '| NVIDIA-SMI 550.54 Driver Version: 550.54 CUDA Version: 12.4 |'"
        )
        program.chmod(0o755)
        user["env"] |= {"PATH": f"{tmp_path}:{user['env']['PATH']}", "CUDA_VISIBLE_DEVICES": ""}
    result = gnsslab("doctor", **user)
    assert re.search(r"Driver +\d+\.\d+.*CUDA up to \d", result.stdout)
    if backend == "cpu":
        assert "cupy-cuda12x" in dict(remedies(result))["GPU"]
    else:
        assert re.search(r"ok +NVRTC +\d+\.\d+\nok +GPU +cuda", result.stdout)


def test_an_unknown_example_is_answered_with_the_known_ones(user):
    result = gnsslab("companion", "b1_alive", **user)
    assert result.returncode == 2 and "b1_live" in result.stderr


OLD_HEADER = "| NVIDIA-SMI 580.95.05   Driver Version: 580.95.05   CUDA Version: {} |"
NEW_HEADER = "| NVIDIA-SMI 610.43.02   KMD Version: 610.43.02   CUDA UMD Version: {} |"


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    def install(header, cards):
        script = f"#!/bin/sh\nif [ $# = 0 ]; then echo '{header}'; else printf '%s\\n' {cards}; fi"
        (tmp_path / "nvidia-smi").write_text(script)
        (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    return install


@pytest.mark.parametrize(
    ("numpy", "header", "cards", "wanted"),
    [
        ("1.24.2", OLD_HEADER.format("13.0"), "8.6", "'cupy-cuda12x>=13.6,<14' .* numpy==1.24.2"),
        ("1.21.5", OLD_HEADER.format("12.4"), "8.6", "<14' .* 'numpy>=1.21,<1.25'"),
        ("2.2.6", OLD_HEADER.format("12.4"), "8.6", "cuda12x.ctk.>=14' numpy==2.2.6"),
        ("2.2.6", OLD_HEADER.format("13.0"), "7.5", "cuda13x.ctk.>=14'"),
        ("2.2.6", NEW_HEADER.format("13.3"), "12.0", "cuda13x.ctk.>=14'"),
        ("2.2.6", OLD_HEADER.format("13.0"), "6.1", "cuda12x.ctk.>=14'"),
        ("2.2.6", OLD_HEADER.format("13.0"), "12.0 7.0", "cuda12x.ctk.>=14'"),
        ("2.2.6", OLD_HEADER.format("13.0"), "N/A", "cuda12x.ctk.>=14'"),
        ("2.2.6", OLD_HEADER.format("11.4"), "7.5", "install nvidia-driver"),
    ],
)
def test_the_cupy_advised_suits_numpy_the_driver_and_the_oldest_card(
    monkeypatch, nvidia_smi, numpy, header, cards, wanted
):
    nvidia_smi(header, cards)
    monkeypatch.setattr(metadata, "version", lambda _: numpy)
    assert re.search(wanted, checks._gpu_remedy(nvidia.find_driver(), []))


def test_the_run_script_is_told_the_extra_or_why_there_is_none(nvidia_smi):
    nvidia_smi(NEW_HEADER.format("13.3"), "7.0")
    assert run([sys.executable, "-I", nvidia.__file__]).stdout.startswith("cuda12")
    nvidia_smi(OLD_HEADER.format("13.0"), "5.2")
    told = run([sys.executable, "-I", nvidia.__file__])
    assert (told.returncode, told.stdout) == (0, "") and "capability 5.2" in told.stderr


def test_the_doctor_and_the_manifest_agree_with_the_package():
    toml = pytest.importorskip("tomllib" if sys.version_info >= (3, 11) else "tomli")
    project = toml.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert checks._CUPY.items() <= project["optional-dependencies"].items()
    required = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    checked = {name for name, _ in checks._LIBRARIES.values()}
    assert required == checked | {"click", "numpy", "tomli"}
    assert yaml.safe_load((ROOT / "MANIFEST.yml").read_text())["version"] == package.__version__


def test_gr_modtool_knows_the_module(tmp_path):
    pytest.importorskip("gnuradio.modtool.core")
    code = "from gnuradio.modtool.core import ModToolInfo; ModToolInfo(directory='.').run()"
    result = python("-c", code, cwd=ROOT, env=offscreen(tmp_path))
    assert "Module name: gnsslab" in result.stdout, result.stderr
