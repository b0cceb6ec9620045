import numpy as np
import pytest
from gnuradio.gnsslab.signals.pulses import BandLimitedPulse


@pytest.mark.parametrize(
    ("rate", "bandwidth", "offset"),
    [(75e6, 75e6, 0), (75e6, 75e6, -14.322e6), (4.092e6, 4.092e6, 0), (25e6, 8e6, 1e6)],
)
def test_filter_is_flat_stops_aliases_and_adds_no_delay(rate, bandwidth, offset):
    # A chip far shorter than a sample shows the filter itself.
    pulse = BandLimitedPulse(np.ones((1, 1), complex), rate * 1000, rate, bandwidth, offset)
    samples = np.linspace(0, pulse.length, 4001)
    in_band = np.linspace(-0.4, 0.4, 401) * bandwidth
    beyond = np.linspace(0.6, 5, 2001) * bandwidth

    def response(hertz):
        turns = np.outer((hertz - offset) / rate, samples - pulse.length / 2)
        return np.exp(-2j * np.pi * turns) @ pulse.at(samples)[0] * samples[1] * 1000

    assert np.abs(20 * np.log10(np.abs(response(in_band)))).max() < 0.05
    assert np.abs(np.angle(response(in_band))).max() < 1e-6
    assert np.abs(response(np.r_[-beyond, beyond])).max() < 10 ** (-60 / 20)
