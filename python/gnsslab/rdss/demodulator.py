"""From the baseband at a detected start to a burst's symbols, and its exact time and level."""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from ..compute.search.grid import Grid
from .detector import Candidate
from .frames import BurstFormat

LEAD_CHIPS = 16  # of baseband before the burst, so that its first chips are filtered whole
_MAIN_LOBE_SHARE = 0.903
_FREQUENCY_SYMBOLS = 512
_PHASE_SYMBOLS = 97


class Despread(NamedTuple):
    symbols: NDArray[Any]
    chip_energy: float  # what the symbols' energy would be, were the chips noise


class Demodulator:
    """One burst. The baseband is a whole number of the grid's periods, `period_chips` each."""

    def __init__(
        self, burst_format: BurstFormat, grid: Grid, baseband: NDArray[Any], start: Candidate
    ) -> None:
        """The start's chips count from the beginning of the baseband."""
        self._format, code = burst_format, burst_format.codes[start.code]
        self.offset_chips, self.frequency_hz = start.chips, start.frequency_hz
        chips = round(len(baseband) / grid.rate * burst_format.chip_rate_hz)
        self._code = np.resize(1 - 2 * code.astype(np.float32), chips)
        # The chip's matched filter, over its main lobe, as two rows that alias at the chip rate.
        spectrum = scipy.fft.fft(baseband)
        aliases = np.array([[0], [1]], np.float32)
        self._cycles = np.arange(chips, dtype=np.float32) / chips - aliases
        self._band = np.stack([spectrum[:chips], spectrum[-chips:]]) * np.sinc(self._cycles)

    def _aligned(self) -> NDArray[Any]:
        """Return the band, advanced so that chip centres fall on whole indices."""
        advance = self.offset_chips + 0.5
        angles = self._cycles[0] * np.float32(math.tau * advance)
        aliases = np.exp(-2j * np.pi * advance * np.arange(2)[:, None]).astype(np.complex64)
        return self._band * (np.cos(angles) + 1j * np.sin(angles)) * aliases

    def _carrier(self, symbol_count: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the carrier at each symbol, and within one."""
        turn = 2j * np.pi * self.frequency_hz * self._format.symbol_s
        within = np.arange(self._format.symbol_chips) / self._format.symbol_chips
        return np.exp(turn * np.arange(symbol_count)), np.exp(turn * within).astype(np.complex64)

    def despread(self, symbol_count: int) -> Despread:
        count = symbol_count * self._format.symbol_chips
        stream = scipy.fft.ifft(self._aligned().sum(axis=0)) * self._code
        chips = stream[:count].reshape(symbol_count, -1)
        across, within = self._carrier(symbol_count)
        symbols = (chips * within.conj()).sum(axis=1) * across.conj()
        return Despread(symbols, float(np.vdot(chips, chips).real))

    def refine_time(self, known: NDArray[Any]) -> None:
        """Move the start to the peak of the correlation with symbols of known sign and phase."""
        across, within = self._carrier(len(known))
        reference = np.outer((known * across).astype(np.complex64), within).ravel()
        reference *= self._code[: len(reference)]
        cross = self._aligned() * scipy.fft.fft(reference, len(self._code)).conj()
        # The correlation is smooth, so a few hundred bands describe it.
        edges = np.linspace(0, len(self._code), min(257, len(self._code))).astype(int)
        bands = np.add.reduceat(cross, edges[:-1], axis=1).ravel()
        centres = (self._cycles[:, edges[:-1]] + self._cycles[:, edges[1:] - 1]).ravel() / 2
        trials = np.linspace(-0.5, 0.5, 11)
        for _ in range(3):
            best = trials[np.abs(np.exp(2j * np.pi * np.outer(trials, centres)) @ bands).argmax()]
            trials = best + (trials - trials.mean()) / 8
        self.offset_chips += best

    def refine_frequency(self, head: NDArray[Any]) -> None:
        """Take the sync head's symbols with their signs removed."""
        self.frequency_hz += _tone(head, 0, 1 / len(head)) / self._format.symbol_s


def _tone(values: NDArray[Any], near: float, reach: float) -> float:
    """Return the strongest frequency, in cycles a value, within `reach` of `near`."""
    size = 32 * scipy.fft.next_fast_len(len(values))
    bins = np.arange(round((near - reach) * size), round((near + reach) * size) + 1)
    return float(bins[np.abs(scipy.fft.fft(values, size)[bins % size]).argmax()] / size)


def track_phase(symbols: NDArray[Any], sync_levels: NDArray[Any]) -> NDArray[np.float64]:
    """Return each symbol's phase. Squaring hides the data; the sync head settles the sign."""
    squares = symbols**2
    steps, doubled = [], 0.0
    for part in np.array_split(squares, max(len(squares) // _FREQUENCY_SYMBOLS, 1)):
        doubled = _tone(part, doubled, 0.5 / len(sync_levels))
        steps.append(np.full(len(part), math.tau * doubled))
    ramp = np.cumsum(np.concatenate(steps))
    smooth = uniform_filter1d(squares * np.exp(-1j * ramp), _PHASE_SYMBOLS, mode="constant")
    phases = (ramp + np.unwrap(np.angle(smooth))) / 2
    head = (symbols * np.exp(-1j * phases)).real[: len(sync_levels)]
    return np.asarray(phases if head @ sync_levels > 0 else phases + math.pi)


def cn0_dbhz(turned: NDArray[Any], symbol_s: float) -> float:
    """Take symbols with their carrier and signs removed. Other bursts count as noise."""
    snr = abs(turned.mean()) ** 2 / max(turned.var(), 1e-30)
    return 10 * math.log10(max(snr, 1e-3) / symbol_s / _MAIN_LOBE_SHARE)
