"""Band-limited interpolation of a capture."""

import numpy as np
from scipy import fft
from scipy.signal import zoom_fft

from ..fitting import Signal

EDGE = 64  # at each end of a capture, interpolation lacks neighbours


def interpolate(signal: Signal, start: float, step: float, count: int) -> Signal:
    """Return the signal at start, start + step and so on, less what that rate cannot hold."""
    spectrum, frequencies = map(fft.fftshift, _tapered_spectrum(signal))
    if step > 1.001:
        spectrum[np.abs(frequencies) > 0.5 / step] = 0
    size, times = len(spectrum), start + step * np.arange(count)
    values = zoom_fft(spectrum, [-start, -start - step * count], count, fs=size)
    return values * np.exp(2j * np.pi * frequencies[0] * times) / size


def derivative(signal: Signal) -> Signal:
    spectrum, frequencies = _tapered_spectrum(np.pad(signal, EDGE, "reflect", reflect_type="odd"))
    return fft.ifft(spectrum * 2j * np.pi * frequencies)[EDGE : EDGE + len(signal)]


def _tapered_spectrum(signal: Signal) -> tuple[Signal, np.ndarray]:
    """Return a spectrum free of the jump between the signal's ends, and its frequencies."""
    ramp = np.sin(np.linspace(0, np.pi / 2, EDGE // 2)) ** 2
    tapered = signal * np.concatenate([ramp, np.ones(len(signal) - EDGE), ramp[::-1]])
    size = fft.next_fast_len(len(signal))
    return fft.fft(tapered, size), fft.fftfreq(size)
