"""Times a state from a client of `transmit --listen` to the virtual radio's output.

python tools/time_live_latency.py [SECONDS [uhd|soapy]]
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from importlib import import_module
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve()
TESTS = HERE.parents[1] / "tests"
RATE, FIFO_S, INTERVAL_S = 4e6, 0.02, 0.02
sys.path.insert(0, str(TESTS))


def measure(duration: str, driver: str) -> None:
    """Runs in the radio's namespace and folder."""
    radios, vehicles = map(import_module, ("support.radio", "support.vehicles"))
    radio = radios.Radio(Path(), driver)
    command = [sys.executable, "-m", "gnuradio.gnsslab", "transmit", "--radio", radio.address]
    command += ["--signals", "B1I", "--rate", str(RATE), "--backend", "cpu", "--duration", duration]
    transmit = subprocess.Popen([*command, "--trajectory", "live", "--listen", "5555"])
    while (link := socket.socket()).connect_ex(("127.0.0.1", 5555)):
        assert transmit.poll() is None
        time.sleep(0.05)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while not radio.events("burst"):
        time.sleep(0.05)
    began_s, sent_s = radio.events("burst")[0]["host_s"], []
    lines: list[str] = []
    reader = threading.Thread(target=lambda: lines.extend(link.makefile()))
    reader.start()
    while (time_s := time.monotonic() - began_s) < float(duration) - 0.2:
        line = json.dumps(vehicles.circle_state(time_s)).encode() + b"\n"
        sent_s.append(time.monotonic())
        link.sendall(line)
        time.sleep(INTERVAL_S - time.monotonic() % INTERVAL_S)
    transmit.wait()
    reader.join()

    answers = [json.loads(line) for line in lines]
    assert {one["event"] for one in answers} <= {"applied", "late"}
    samples = np.array([one["sample"] for one in answers])
    # The radio begins anew after each underrun.
    firsts, firsts_s = np.array([(one["sent"], one["host_s"]) for one in radio.events("burst")]).T
    burst = np.searchsorted(firsts, samples, "right") - 1
    left_s = firsts_s[burst] + (samples - firsts[burst]) / RATE
    delays_ms = np.percentile(left_s - sent_s[: len(samples)], (50, 99, 100)) * 1e3
    print(f"{len(samples)} states and {len(radio.events('underrun'))} underruns")
    print("median {:.1f} ms, 99th percentile {:.1f} ms, worst {:.1f} ms".format(*delays_ms))


def main(duration: str = "180", driver: str = "soapy") -> None:
    radios = import_module("support.radio")
    os.environ.setdefault("GNSSLAB_PROGRAM_PATH", os.environ["PATH"])
    if lack := radios.missing_driver(driver) or radios.problem("g++"):
        sys.exit(f"the virtual radio needs {lack}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "radio.out0").symlink_to(os.devnull)
        radio = radios.Radio(Path(folder), driver, fifo_s=FIFO_S)
        isolated = [sys.executable, str(TESTS / "support" / "isolated.py"), "--loopback"]
        script = f"import runpy; runpy.run_path({str(HERE)!r})['measure']({duration!r}, {driver!r})"
        command = [*isolated, "-c", script]
        sys.exit(subprocess.run(command, cwd=folder, env=radio.environment()).returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
