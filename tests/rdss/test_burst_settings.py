"""How the burst engines and blocks are called, and how their long work is cancelled."""

from itertools import count

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.core.cancellation import Cancelled, cancel_when
from gnuradio.gnsslab.rdss.receiver import Receiver
from gnuradio.gnsslab.rdss.settings import ReceiverSettings

SILENCE = np.zeros(1000, np.complex64)


@pytest.mark.parametrize(
    "name", ["RdssSimulator", "rdss_source", "rdss_receiver", "rdss_traffic", "decode_rdss"]
)
def test_a_misspelt_keyword_gets_a_suggestion(name):
    with pytest.raises(gnsslab.InputError, match="nearest is 'samp_rate'"):
        getattr(gnsslab, name)(*[SILENCE] * (name == "decode_rdss"), sample_rate=8e6)


def test_a_payload_and_samples_may_be_given_by_name():
    settings = {"samp_rate": "8M", "backend": "cpu"}
    simulator = gnsslab.RdssSimulator(**settings)
    simulator.add(payload=b"named", code=3)
    with pytest.raises(gnsslab.InputError, match="nearest is 'time_s'"):
        simulator.add(b"x", time=0)
    (burst,) = gnsslab.decode_rdss(samples=simulator.render(250_000), codes=3, **settings)
    assert (burst["payload"], burst["code"], burst["crc_ok"]) == (b"named", 3, True)


@pytest.mark.parametrize("steps", [1, 3])  # in the search, and in decoding
def test_a_cancelled_receiver_carries_on_and_loses_nothing(steps):
    settings = {"samp_rate": 8e6, "backend": "cpu"}
    simulator = gnsslab.RdssSimulator(**settings)
    for n in range(2):
        simulator.add(bytes([n]), time_s=0.001 + 0.0123 * n)
    samples, checks = simulator.render(700_000), count()
    receiver = Receiver(ReceiverSettings(**settings, codes=0, frequency_max_hz=0))
    with pytest.raises(Cancelled), cancel_when(lambda: next(checks) == steps):
        receiver.feed(samples)
    found = receiver.feed(samples[:0]) + receiver.finish()
    assert [(b["payload"], b["crc_ok"]) for b in found] == [(b"\0", True), (b"\1", True)]
