"""gnsslab transmit --listen, to the virtual radio."""

import json

import numpy as np
from gnuradio import gnsslab

from support.commands import metadata, read_csv
from support.vehicles import circle_state

TRANSMIT_WITH_A_CLIENT = """
import runpy, socket, sys, threading, time

def send(text):
    while (link := socket.socket()).connect_ex(("127.0.0.1", 5555)):
        time.sleep(0.01)
    link.sendall(b"{}\\n")
    link.recv(1000)  # the stream has begun
    link.sendall(text.encode())
    while link.recv(1 << 16):
        pass

threading.Thread(target=send, args=[sys.argv.pop(1)], daemon=True).start()
runpy.run_module("gnuradio.gnsslab", run_name="__main__")
"""
RUN = ("--signals", "L1CA", "--rate", "2.5M", "--satellites", "G01,G10", "--backend", "cpu")


def test_what_a_client_had_sent_is_made_again_from_the_metadata(radio, tmp_path):
    bench = radio("soapy", fifo_s=0.2)
    lines = [*(circle_state(t) for t in np.arange(0, 2, 0.1)), {"cn0_dbhz": 40}]
    result = bench.python(
        *("--loopback", "-c", TRANSMIT_WITH_A_CLIENT, "\n".join(map(json.dumps, lines))),
        *("transmit", "--radio", bench.address, "--listen", 5555, "--trajectory", "live", *RUN),
        *("--duration", 2, "--truth-rate", 2, "--export", "track", "-o", "sent"),
    )
    assert "Listening on 127.0.0.1:5555" in result.stderr and "Sent 2.0 s" in result.stdout
    scenario = metadata(tmp_path / "sent")["global"]["gnsslab:scenario"]
    assert (len(scenario["states"]), len(scenario["commands"])) == (20, 1)
    again = tmp_path / "again"
    gnsslab.simulate(
        scenario=tmp_path / "sent.sigmf-meta", output=again, export="track", backend="cpu"
    )
    expected = np.fromfile(f"{again}.sigmf-data", np.float32).clip(-1, 1)
    assert np.array_equal(bench.sent(np.float32)[: len(expected)], expected)
    assert read_csv(tmp_path / "sent.track.csv") == read_csv(f"{again}.track.csv") != []


def test_a_live_trajectory_with_no_port_is_refused(radio):
    bench = radio("soapy")
    result = bench.gnsslab("transmit", "--radio", bench.address, "--trajectory", "live", *RUN)
    assert result.returncode == 2 and "--listen" in result.stderr
