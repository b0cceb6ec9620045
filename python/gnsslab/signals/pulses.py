"""Band-limited chips: a modulation's chip after the output filter, at any instant."""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.special import i0

# A Kaiser-windowed sinc, 6 dB down at the band's edge: flat to 0.4 of the bandwidth from the
# centre and stopped from 0.6. The span is in reciprocal bandwidths. At 75 MS/s it is the longest
# with which only two chips reach a vector of 16 samples.
FILTER_SPAN = 21.0
FILTER_BETA = 6.6


class BandLimitedPulse:
    """The shapes that one signal's chips can take, seen from its own carrier.

    The filter is centred on the output band, so a carrier `offset_hz` from the centre meets it
    off-centre and its pulses are complex. Like a satellite's own filter, it moves with Doppler.
    """

    def __init__(
        self,
        shapes: NDArray[np.complex128],
        chip_rate_hz: float,
        samp_rate: float,
        bandwidth: float,
        offset_hz: float,
    ) -> None:
        """`shapes` gives the level in each equal part of a chip, as [shape, slot]."""
        self.shapes, slots = shapes, shapes.shape[1]
        self.samp_rate = samp_rate
        self.chip_samples = samp_rate / chip_rate_hz
        self.filter_samples = FILTER_SPAN * samp_rate / bandwidth
        self.length = self.chip_samples + self.filter_samples
        self.is_real = offset_hz == 0 and not shapes.imag.any()

        self._edges = np.arange(slots + 1) * self.chip_samples / slots
        self._jumps = np.diff(shapes, prepend=0, append=0)
        t = np.linspace(-FILTER_SPAN / 2, FILTER_SPAN / 2, 4097)
        impulse = np.sinc(t) * i0(FILTER_BETA * np.sqrt(1 - (2 * t / FILTER_SPAN) ** 2))
        impulse /= CubicSpline(t, impulse).integrate(t[0], t[-1])
        seen_from_carrier = impulse * np.exp(-2j * np.pi * offset_hz / bandwidth * t)
        self._step = CubicSpline((t - t[0]) / FILTER_SPAN, FILTER_SPAN * seen_from_carrier)
        self._step = self._step.antiderivative()

    def at(self, samples: NDArray[np.float64]) -> NDArray[np.complex128]:
        """Return every shape, `samples` after the pulse begins: half a filter before its chip."""
        through_filter = (samples[..., None] - self._edges) / self.filter_samples
        steps = self._step(np.clip(through_filter, 0, 1))
        return np.einsum("se,...e->s...", self._jumps, steps)
