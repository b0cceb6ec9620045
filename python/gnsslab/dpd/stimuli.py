"""The two LTE-like test signals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.settings import takes
from .settings import StimulusSettings

SAMP_RATE = 61.44e6
_SYMBOLS, _FFT_SIZE, _PREFIX = 16, 4096, 288
_CREST_DB = 8
# For one and two carriers: subcarriers a side, centres, and the edges of the mask's slope.
_LAYOUTS = {1: (300, (0.0,), 4.55e6, 4.95e6), 2: (90, (-5e6, 5e6), 1.38e6, 1.49e6)}


@takes(StimulusSettings)
def dpd_test_signal(settings: StimulusSettings) -> NDArray[np.complex64]:
    """Return 70,144 samples of 16-QAM OFDM at 61.44 MS/s, which may be repeated without a seam.

    Peaks lie about 8 dB above the RMS.
    """
    side, centres, flat, stop = _LAYOUTS[settings.carriers]
    random = np.random.default_rng(settings.seed)
    count = _SYMBOLS * (_FFT_SIZE + _PREFIX)
    time_s, frequency = np.arange(count) / SAMP_RATE, np.fft.fftfreq(count, 1 / SAMP_RATE)
    signal: Any = sum(_ofdm(random, side) * np.exp(2j * np.pi * f * time_s) for f in centres)
    slopes = (np.clip((np.abs(frequency - f) - flat) / (stop - flat), 0, 1) for f in centres)
    mask = sum(0.5 + 0.5 * np.cos(np.pi * slope) for slope in slopes)

    def masked(samples: NDArray[Any]) -> NDArray[Any]:
        filtered = np.fft.ifft(np.fft.fft(samples) * mask)
        return filtered / np.sqrt(np.mean(np.abs(filtered) ** 2))

    signal = masked(signal)
    for _ in range(10):
        signal = masked(signal / np.maximum(np.abs(signal) / 10 ** (_CREST_DB / 20), 1))
    return (settings.rms * signal).astype(np.complex64)


def _ofdm(random: np.random.Generator, side: int) -> NDArray[np.complex128]:
    bins = np.r_[1 : side + 1, -side:0]
    levels = 2 * random.integers(4, size=(2, _SYMBOLS, len(bins))) - 3
    grid = np.zeros((_SYMBOLS, _FFT_SIZE), complex)
    grid[:, bins] = levels[0] + 1j * levels[1]
    symbols = np.fft.ifft(grid)
    return np.hstack([symbols[:, -_PREFIX:], symbols]).ravel()
