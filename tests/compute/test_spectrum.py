"""The host's power spectra, against NumPy's in float64."""

import numpy as np
import pytest
from gnuradio.gnsslab.compute.backends import available_simd
from gnuradio.gnsslab.compute.search.spectrum import power_spectrum


@pytest.mark.parametrize("simd", available_simd())
@pytest.mark.parametrize("is_windowed", [False, True])
@pytest.mark.parametrize(
    ("length", "size"), [(100, 128), (37, 256), (1000, 1200), (4096, 4096), (5001, 65536)]
)
def test_it_sums_the_squared_transforms_of_padded_rows(
    monkeypatch, simd, is_windowed, length, size
):
    monkeypatch.setenv("GNSSLAB_SIMD", simd)
    generator = np.random.default_rng(length)
    rows = generator.standard_normal((3, 2 * length), np.float32).view(np.complex64)
    window = generator.random(length, np.float32) if is_windowed else None
    exact = np.fft.fft(rows.astype(complex) * (window if is_windowed else 1), size)
    expected = (abs(exact) ** 2).sum(axis=0)
    assert abs(power_spectrum(rows, size, window) - expected).max() < 1e-5 * expected.max()
