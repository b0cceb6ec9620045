"""Finds the band that the feedback sees, and fills in the rest of the spectrum from a model."""

import numpy as np
from scipy import fft
from scipy.signal.windows import tukey

from ..fitting import Signal
from ..scores import gain_between, occupied_band
from .transmitter_model import STATIC_TERMS, WHOLE_BAND, Band, transmitter_terms, within

_BINS = 256


def find_passband(sent: Signal, received: Signal) -> Band:
    """Return where the feedback shows the distortion that its own channel implies."""
    low, high = occupied_band(sent)
    window = tukey(len(sent), 0.2)
    linear = gain_between(sent, received) * sent
    predicted, seen, undistorted = (
        fft.fftshift(fft.fft(signal * window))
        for signal in (_modelled(sent, received, (low, high)), received, linear)
    )
    starts = np.linspace(0, len(sent), min(_BINS, len(sent) // 32), endpoint=False).astype(int)
    centres = (starts + starts[1] / 2) / len(sent) - 0.5
    expected, found, given = (
        np.add.reduceat(np.abs(one) ** 2, starts) for one in (predicted, seen, undistorted)
    )
    response = np.abs(np.add.reduceat(seen * predicted.conj(), starts)) / (expected + 1e-300)
    doubt = 3 * np.sqrt(found / (expected + 1e-300) / starts[1])
    # Far from the channel, a model of the channel alone is no guide.
    is_telling = (doubt < 0.3) & (np.abs(centres - (low + high) / 2) < 1.4 * (high - low))
    is_telling &= expected > 0.5 * given  # or a predistorter has cancelled what is looked for

    def edge(outwards: np.ndarray, own: float, otherwise: float) -> float:
        bins = outwards[is_telling[outwards]]
        is_lost = response[bins] + doubt[bins] < 0.25
        if len(bins) < 2 or not is_lost[-2:].all():
            return otherwise
        passed = bins[: np.argmax(is_lost)]
        passed = passed[response[passed] > 0.9]
        return own + 0.8 * (float(centres[passed[-1]]) - own) if len(passed) else own

    below, above = np.flatnonzero(centres < low)[::-1], np.flatnonzero(centres > high)
    return edge(below, low, -0.5), edge(above, high, 0.5)


def fill_in(sent: Signal, received: Signal, band: Band) -> Signal:
    """Return the feedback within the band, and beyond it what a model of that predicts."""
    if band == WHOLE_BAND:
        return received
    modelled = _modelled(sent, received, band)
    return modelled + fft.ifft(fft.fft(received - modelled) * within(band, len(sent)))


def _modelled(sent: Signal, received: Signal, band: Band) -> Signal:
    terms, size = transmitter_terms(sent, memory=True), fft.next_fast_len(len(sent))
    window, inside = tukey(len(sent), 0.1), within(band, size)
    rows, target = (fft.fft(one * window, size)[..., inside] for one in (terms, received))
    gram = rows.conj() @ rows.T
    # What the band leaves open is settled in favour of no memory.
    ridge = np.where(np.arange(len(terms)) < STATIC_TERMS, 1e-10, 1e-7) * gram[0, 0].real
    return np.linalg.solve(gram + np.diag(ridge), rows.conj() @ target) @ terms
