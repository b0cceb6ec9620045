"""How the burst engines and blocks are called, and how their long work is cancelled."""

import numpy as np
import pytest
from gnuradio import gnsslab
from gnuradio.gnsslab.core.cancellation import Cancelled, cancel_when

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


def test_a_search_can_be_cancelled():
    with pytest.raises(Cancelled), cancel_when(lambda: True):
        gnsslab.decode_rdss(SILENCE, codes=[0], backend="cpu")
