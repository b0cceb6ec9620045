"""The local copies of a signal with which samples are correlated."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ..signals.signal import Signal, chip_spectrum

_RIPPLE_PERIODS = 8


class Replicas:
    """One code period for each satellite, real and of unit power, with the pilot first."""

    def __init__(self, signal: Signal, lags: int, with_data: bool, point_sampled: bool) -> None:
        self.signal, self._lags, self._point_sampled = signal, lags, point_sampled
        self._components = signal.components[::-1]
        assert signal.replica
        self._slots = np.array(signal.replica.slots, float)
        self.shares = signal.replica.shares[::-1]
        self.weights = tuple(share / self.shares[0] for share in self.shares[: 1 + with_data])
        self._lines = np.fft.fftfreq(lags, 1 / lags).astype(int)
        self._chip = chip_spectrum(self._slots, self._lines / signal.code_length)
        self.one_lag = np.exp(2j * np.pi * self._lines / lags)  # as a phase in each bin
        self._made: dict[int, NDArray[np.float32]] = {}

    def of(self, prn: int) -> NDArray[np.float32]:
        """Return [component, sample]."""
        if prn not in self._made:
            self._made[prn] = self._make(prn)
        return self._made[prn]

    def _make(self, prn: int) -> NDArray[np.float32]:
        levels = 1.0 - 2.0 * np.array([part.code(prn) for part in self._components])
        if self._point_sampled:
            slots = np.kron(levels, self._slots)
            replica = slots[:, np.arange(self._lags) * slots.shape[1] // self._lags]
        else:
            lines = scipy.fft.fft(levels)[:, self._lines % self.signal.code_length] * self._chip
            replica = scipy.fft.ifft(lines).real
        return np.asarray(replica / np.sqrt(np.mean(replica**2, axis=1, keepdims=True)), np.float32)

    def weighted(self, prns: tuple[int, ...]) -> NDArray[Any]:
        """Return [satellite, component, sample] as searched: each as strong as it is sent."""
        scales = np.sqrt(self.weights, dtype=np.float32)[:, None]
        return np.array([self.of(prn)[: len(scales)] * scales for prn in prns])

    def line_powers(self, low_hz: float, high_hz: float) -> NDArray[np.float64]:
        """Return the share of a component's power in each FFT bin of a period, within a band."""
        hertz = self._lines / self.signal.period_s
        return (
            np.abs(self._chip) ** 2
            / self.signal.code_length
            * ((low_hz <= hertz) & (hertz <= high_hz))
        )

    def chip_ripple(self, baseband: NDArray[Any]) -> float:
        """Return by what share the floor rises at some places within a chip; 0 if only by chance.

        Any signal with our chip rate, whatever its code, correlates most where the chips line up.
        """
        count, shift = min(len(baseband) // self._lags, _RIPPLE_PERIODS), self.signal.code_length
        periods = baseband[: count * self._lags].reshape(count, -1) if count else baseband[None]
        filtered = scipy.fft.fftshift(scipy.fft.fft(periods, self._lags) * self._chip.conj(), 1)
        products = filtered[:, shift:] * filtered[:, :-shift].conj()
        chance = np.sqrt(np.vdot(products, products).real * self._lags / periods.shape[1])
        if abs(products.sum()) <= 2.5 * chance:
            return 0.0
        return float(2 * abs(products.sum()) / np.vdot(filtered, filtered).real)
