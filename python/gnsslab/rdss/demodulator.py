"""Follows one burst's code and carrier from its sync head to its end.

The two are followed apart: a clock error moves both, but a frequency offset only the carrier. Each
has a quadratic model, fitted to the latest symbols, which predicts the next piece. Times are those
of a right clock, from the burst's start.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyfit, polyval
from numpy.typing import NDArray

from .carrier import fit_chirp, track_phase
from .despreader import Despreader
from .frames import BurstFormat
from .settings import MOST_CLOCK_ERROR_PPM
from .sync_head import Head

_MOST_DRIFT_HZ_S = 12e3
_MOST_OPENING_CHIPS = 1 << 17
_PIECE_SYMBOLS, _CARRIER_SYMBOLS, _CODE_SYMBOLS = 512, 1024, 4096
# What the delay's three coefficients are expected to be, in chips, and in parts of the chip rate.
_USUAL_DELAY = (1.0, 20e-6, 3e-6)
_SETTLED_CHIPS = 0.05  # a piece is despread again if the fit moves further
_MOST_PASSES = 3


class Measured(NamedTuple):
    time_s: float
    carrier_hz: float
    drift_hz_s: float
    clock_error_ppm: float
    cn0_dbhz: float


def opening_symbols(burst_format: BurstFormat) -> int:
    """Return the symbols that are taken before a burst's length is known."""
    return max(burst_format.header_symbols, burst_format.symbol_count(1))


class Demodulator:
    def __init__(self, despreader: Despreader, code: int, head: Head) -> None:
        self._despreader, self._code, self._head = despreader, code, head
        self._format = despreader.format
        self._delay = np.zeros(3)  # in chips, as a polynomial
        self._offset_hz = self._drift_hz_s = 0.0  # from the head's carrier, at time 0
        self._fitted = range(len(self._format.sync))  # the symbols behind those two
        self._first_symbols = min(
            opening_symbols(self._format),
            max(_MOST_OPENING_CHIPS // self._format.symbol_chips, len(self._format.sync)),
        )
        self._power, self._noise = head.symbol_power, 0.0  # of a symbol
        # For each symbol: its value, still turning against the head's carrier; how far it turns;
        # its start in the stream; and its delay, measured alone.
        self._symbols = np.zeros(0, complex)
        self._turns, self.starts, self._delays = np.zeros((3, 0))

    def _times(self, symbols: range) -> NDArray[Any]:
        return np.arange(symbols.start, symbols.stop) * self._format.symbol_s

    def _cycles(self, times: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(times * (self._offset_hz + self._drift_hz_s * times / 2))

    def _despread(self, symbols: range, reach: int) -> tuple[NDArray[Any], ...]:
        """Return sums [symbol, tap], the power that noise would give, and the symbols' starts."""
        times, half_s = self._times(symbols), self._format.symbol_s / 2
        late = times + polyval(times, self._delay) / self._format.chip_rate_hz
        starts = self._head.sample + late * self._despreader.samp_rate
        offsets_hz = self._offset_hz + self._drift_hz_s * (times + half_s)
        # Only the head's carrier is taken off at a symbol's middle, so no model shapes its phase.
        cycles = self._head.carrier_hz * late - offsets_hz * half_s
        carrier = cycles, self._head.carrier_hz + offsets_hz
        return *self._despreader.despread(
            self._code, symbols.start, starts, *carrier, reach
        ), starts

    def acquire(self) -> float:
        """Find the code's rate over the first symbols. Return a symbol's signal-to-noise ratio."""
        burst_format, symbols = self._format, range(self._first_symbols)
        span_s = len(symbols) * burst_format.symbol_s
        slip = MOST_CLOCK_ERROR_PPM * 1e-6 * burst_format.chip_rate_hz * span_s
        reach = math.ceil(4 * slip) + 3
        sums, noise, _ = self._despread(symbols, reach)
        self._noise = max(float(noise.mean()), 1e-300)
        firsts = np.arange(0, len(symbols), math.ceil(len(symbols) / 32))
        sizes = np.diff(firsts, append=len(symbols))
        groups = np.add.reduceat(sums.real**2 + sums.imag**2, firsts)
        # Or a stronger burst of this code, a few chips away, would draw the line to itself.
        groups = np.minimum(groups, 2 * (self._power + self._noise) * sizes[:, None])

        head_s = len(burst_format.sync) * burst_format.symbol_s / 2
        from_head = (firsts + sizes / 2) * burst_format.symbol_s - head_s
        steps = math.ceil(8 * slip)
        rates = np.linspace(-slip, slip, 2 * steps + 1) / span_s
        offsets = np.linspace(-0.375, 0.375, 7)
        taps = reach + 4 * (offsets[:, None, None] + rates[:, None] * from_head)
        below, columns = taps.astype(int), np.arange(len(firsts))
        lower, upper = groups[columns, below], groups[columns, below + 1]
        energies = (lower + (taps - below) * (upper - lower)).sum(axis=2)
        row, column = divmod(int(energies.argmax()), len(rates))
        self._delay[:2] = offsets[row] - rates[column] * head_s, rates[column]
        snr = float(energies.max()) / len(symbols) / self._noise - 1
        self._power = max(snr * self._noise, 0.8 * self._power)
        return snr

    def track(self, symbol_count: int) -> NDArray[Any]:
        """Go on to that many symbols, and return them all, with the carrier taken off."""
        while (done := len(self._symbols)) < symbol_count:
            length = min(done, _PIECE_SYMBOLS) or self._first_symbols
            piece = range(done, min(done + length, symbol_count))
            self._follow_code(piece)
            self._follow_carrier(piece)
        self._phases = track_phase(self._symbols, np.cumsum(self._turns), self._format.sync)
        return np.asarray(self._symbols * np.exp(-1j * self._phases))

    def _follow_code(self, piece: range) -> None:
        times = self._times(piece) + self._format.symbol_s / 2
        for _ in range(_MOST_PASSES):
            sums, _noise, starts = self._despread(piece, 1)
            early, prompt, late = sums.T
            used = polyval(times, self._delay)
            errors = ((late - early) * prompt.conj()).real / (2 * self._power)
            self._delays = np.append(self._delays[: piece.start], used + errors)
            self._delay = self._fit_delay(range(max(piece.stop - _CODE_SYMBOLS, 0), piece.stop))
            if np.abs(polyval(times, self._delay) - used).max() < _SETTLED_CHIPS:
                break
        self._symbols, self.starts = (
            np.append(self._symbols, prompt),
            np.append(self.starts, starts),
        )

    def _fit_delay(self, symbols: range) -> NDArray[Any]:
        noise = self._noise / self._power
        variance = noise * (1 + noise) / 8  # of one symbol's delay, by taps half a chip apart
        rate, times = self._format.chip_rate_hz, self._times(symbols) + self._format.symbol_s / 2
        usual = np.array(_USUAL_DELAY) * (1 + rate * times[0] * 1e-4, rate, rate)
        terms = np.vander(times, 3, increasing=True) * usual
        delays = self._delays[symbols.start : symbols.stop]
        return np.asarray(
            usual * np.linalg.solve(terms.T @ terms + variance * np.eye(3), terms.T @ delays)
        )

    def _follow_carrier(self, piece: range) -> None:
        symbol_s, known = self._format.symbol_s, self._fitted
        window = range(min(max(piece.stop - _CARRIER_SYMBOLS, 0), piece.start), piece.stop)
        times, known_s = self._times(window) + symbol_s / 2, len(known) * symbol_s
        middle_s = (window.start + window.stop) / 2 * symbol_s
        reach_hz_s = min(2 / known_s**2, _MOST_DRIFT_HZ_S) if piece.start else _MOST_DRIFT_HZ_S
        ahead_s = middle_s - (known.start + known.stop) / 2 * symbol_s
        rest = self._symbols[window.start :] * np.exp(-2j * np.pi * self._cycles(times))
        hertz, drift = fit_chirp(rest, symbol_s, 0.3 / known_s + reach_hz_s * ahead_s, reach_hz_s)
        self._offset_hz += hertz - drift * middle_s
        self._drift_hz_s += drift
        self._fitted = window
        # Earlier symbols keep the fit that had them nearer its middle.
        first = (window.start + piece.start) // 2 if window.start else 0
        turns = self._offset_hz + self._drift_hz_s * self._times(range(first, piece.stop))
        self._turns = np.append(self._turns[:first], math.tau * symbol_s * turns)

    def measure(self, levels: NDArray[Any]) -> Measured:
        """Describe the burst at its start. `levels` are those of its first symbols, or of all."""
        burst_format, count = self._format, len(levels)
        signless = self._symbols[:count] * np.exp(-1j * self._phases[:count]) * levels
        delay = self._fit_delay(range(min(len(self._symbols), _CODE_SYMBOLS)))
        # The phase is known for every symbol, and known better for those whose level is.
        phases = self._phases[:_CARRIER_SYMBOLS].copy()
        phases[:count] += signless[: len(phases)].imag / math.sqrt(self._power)
        times = self._times(range(len(phases))) + burst_format.symbol_s / 2
        _, hertz, half_drift = polyfit(times, phases / math.tau, 2)
        snr = max(abs(signless.mean()) ** 2 / max(signless.var(), 1e-300), 1e-3)
        rate = self._despreader.samp_rate
        share = _received_share(rate / burst_format.chip_rate_hz, self._head.carrier_hz / rate)
        return Measured(
            float(self._head.sample / rate + delay[0] / burst_format.chip_rate_hz),
            float(self._head.carrier_hz + hertz),
            float(2 * half_drift),
            float(-delay[1] / burst_format.chip_rate_hz * 1e6),
            10 * math.log10(snr / burst_format.symbol_s / share),
        )


def _received_share(chip_samples: float, carrier: float) -> float:
    """Return the share of a burst's power that lies in a radio's flat band."""
    cycles = np.linspace(-0.45, 0.45, round(16 * chip_samples) + 32) - carrier  # in a sample
    return float(np.mean(np.sinc(cycles * chip_samples) ** 2) * 0.9 * chip_samples)
