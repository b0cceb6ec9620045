"""Finds the signals whose cross-correlation could pass for satellites, and subtracts them.

Raised to the power of two (or four, for two equal components in quadrature) a signal loses its
code and leaves a line at that multiple of its Doppler. Looking for the line costs almost nothing,
whatever the signal and its PRN, and the codes are then tried at that one Doppler.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ..compute.search.correlator import Samples
from ..compute.search.spectrum import power_spectrum
from ..core.cancellation import check_cancelled
from ..signals.signal import Link, Signal, chip_spectrum
from ..systems import SIGNALS

_LEAST_LINE = {2: 0.06, 4: 0.01}  # of the mean power, or its square
_MOST_DOPPLER_HZ = 110e3
_GLANCE_SAMPLES = 16384
_CELL_S = 1e-3  # over which a signal's amplitude and phase are taken to be steady
_CERTAIN = 40.0  # a correlation peak's power over the mean
_LEAST_EXPLAINED = 0.12  # of a line's share: a pilot explains 0.3 or more, a wrong code 0.05
_MOST_SIGNALS, _MOST_UNKNOWN = 24, 2
_TABLE_STEPS = 8  # in a sample
_BANDS = 32  # in which the front end's response is fitted


class Line(NamedTuple):
    doppler_hz: float
    share: float  # of the samples' power; for a real-valued signal, its own share
    clearest: int  # the sample at which it is clearest


class StrongSignal(NamedTuple):
    link: Link
    start_s: float  # of one of its code periods
    doppler_hz: float


def _order(signal: Signal) -> int:
    return 2 if abs(sum(np.mean(part.slots**2) for part in signal.components)) > 0.2 else 4


class StrongSignals:
    """For samples at one rate, with a carrier at 0 Hz."""

    def __init__(self, carrier_hz: float, rate: float) -> None:
        self._rate = rate
        self._signals: dict[int, list[Signal]] = {}
        for signal in sorted(SIGNALS.values(), key=lambda signal: signal.period_s):
            if signal.carrier_hz == carrier_hz and signal.half_width_hz < 2 * rate:
                self._signals.setdefault(_order(signal), []).append(signal)
        # Of the power that `find` left, the share with a real waveform: in what remains of the
        # signals, and in lines that no code explains. I/Q imbalance gives one, and is mere noise.
        self.residue_share = self.unknown_share = 0.0
        self._unexplained: Line | None = None  # in the last window

    def find(self, baseband: Samples) -> Iterator[StrongSignal]:
        """Yield them, strongest first. Subtract each before asking for the next."""
        known_hz, unknown_hz = list[float](), list[float]()
        last, self._unexplained = self._unexplained, None
        for order, signals in sorted(self._signals.items()):
            while len(known_hz) < _MOST_SIGNALS and len(unknown_hz) < _MOST_UNKNOWN:
                check_cancelled()
                if not (line := strongest_line(baseband, self._rate, order, unknown_hz)):
                    break
                is_old = last and self._are_alike(line, last, len(baseband))
                if not is_old and (strong := self._identify(baseband, line, signals)):
                    known_hz.append(line.doppler_hz)
                    yield strong
                else:
                    unknown_hz.append(line.doppler_hz)
                    self._unexplained = self._unexplained or (last if is_old else line)
        self.residue_share, self.unknown_share = (
            max((_real_share(baseband, hz / self._rate) for hz in lines), default=0.0)
            for lines in (known_hz, unknown_hz)
        )

    def _are_alike(self, line: Line, other: Line, count: int) -> bool:
        """A radio's imbalance stays as it is, so the codes need not be tried on it again."""
        is_near = abs(line.doppler_hz - other.doppler_hz) < 0.25 * self._rate / count
        return is_near and abs(line.share - other.share) < 0.01 + 4 / math.sqrt(count)

    def _identify(
        self, baseband: Samples, line: Line, signals: list[Signal]
    ) -> StrongSignal | None:
        """Try every code on one cell, which is enough for a signal this strong.

        A sign change may cancel the cell's correlation, but then it spares one of its halves.
        """
        count = min(round(_CELL_S * self._rate), len(baseband))
        first, best, found = min(line.clearest, len(baseband) - count), _CERTAIN, None
        for start, length in (first, count), (first + count // 2, count), (first, count // 2):
            for signal in signals:
                height, strong = self._match(baseband[start : start + length], start, line, signal)
                if height > best:
                    best, found = height, strong
                if best > 4 * _CERTAIN:
                    return found
        return found

    def _match(
        self, cell: Samples, first: int, line: Line, signal: Signal
    ) -> tuple[float, StrongSignal | None]:
        """Return the highest peak's power over the mean, of the codes that explain the line."""
        cell = cell * _tone(-line.doppler_hz / self._rate, len(cell))
        least = _LEAST_EXPLAINED * line.share * len(cell) * float(np.vdot(cell, cell).real)
        size = round(signal.period_s * self._rate)
        spectrum, lags = scipy.fft.fft(cell, size), scipy.fft.next_fast_len(2 * size)
        best, found, padded = 0.0, None, np.zeros(lags, np.complex64)
        for prn in signal.system.prns:
            check_cancelled()
            harmonics, (*_, pilot) = _harmonics(Link(signal, prn), size)
            padded[harmonics] = spectrum * pilot.conj()
            power = np.abs(scipy.fft.ifft(padded, norm="forward")) ** 2
            height = float(power.max()) / max(float(power.mean()), 1e-30)
            if height > best and power.max() > least * np.vdot(pilot, pilot).real:
                start_s = first / self._rate + int(power.argmax()) / lags * signal.period_s
                best, found = height, StrongSignal(Link(signal, prn), start_s, line.doppler_hz)
        return best, found


def _real_share(baseband: Samples, cycles_a_sample: float) -> float:
    still = baseband * _tone(-cycles_a_sample, len(baseband))
    share = abs(complex(still @ still)) / max(float(np.vdot(still, still).real), 1e-30)
    # Twice as much, since it may lie just where a replica has its power.
    return share * (2 - share) + len(still) ** -0.5


def _may_have_line(baseband: Samples, rate: float, order: int) -> bool:
    """A quick look at every few samples, in which a line is aliased but still there."""
    step = len(baseband) // _GLANCE_SAMPLES
    raised = np.square(baseband[::step])
    if order == 4:
        raised *= raised
    power = float(np.vdot(baseband, baseband).real) / len(baseband)
    least, size = 0.7 * _LEAST_LINE[order] * len(raised) * power ** (order / 2), 2 * _GLANCE_SAMPLES
    # While no line could alias, the sums of neighbours hold it too, in a shorter transform.
    while size > 1024 and rate / step > 4.5 * order * _MOST_DOPPLER_HZ:
        raised, step, size = raised[:-1:2] + raised[1::2], 2 * step, size // 2
    spectrum = power_spectrum(raised[None], size)
    chance = math.sqrt(np.vdot(raised, raised).real)
    return math.sqrt(spectrum.max()) > max(least, 3.7 * chance)


def strongest_line(
    baseband: Samples, rate: float, order: int, passed_hz: list[float]
) -> Line | None:
    if len(baseband) > _GLANCE_SAMPLES and not _may_have_line(baseband, rate, order):
        return None
    step = max(int(rate / (3 * order * _MOST_DOPPLER_HZ)), 1)
    raised = np.square(baseband[: len(baseband) // step * step])
    power = float(np.vdot(baseband, baseband).real) / len(baseband)
    if order == 4:
        raised *= raised
    sums = raised.reshape(-1, step) @ np.ones(step, np.complex64)
    size = scipy.fft.next_fast_len(2 * len(sums))
    heights, bin_hz = np.abs(scipy.fft.fft(sums, size)), rate / step / size / order
    for doppler_hz in passed_hz:
        heights[(round(doppler_hz / bin_hz) + np.arange(-6, 7)) % size] = 0
    peak = int(heights.argmax())
    share = float(heights[peak]) / len(raised) / max(power ** (order / 2), 1e-30)
    # A window too short to show any line clearly can still hold an overwhelming one.
    is_clear = share > 0.3 or heights[peak] ** 2 > 20 * np.vdot(sums, sums).real
    if share < _LEAST_LINE[order] or not is_clear:
        return None
    before, at, after = heights.take([peak - 1, peak, peak + 1], mode="wrap")
    place = (peak + (after - before) / max(4 * at - 2 * (before + after), 1e-30)) / size
    cycles = (place + 0.5) % 1 - 0.5
    running = np.cumsum(np.append(0, sums * _tone(-cycles, len(sums))))
    span = min(round(_CELL_S * rate / step), len(sums))
    clearest = int(np.abs(running[span:] - running[:-span]).argmax()) * step
    return Line(cycles * size * bin_hz, share, clearest)


def subtract(baseband: Samples, rate: float, strong: StrongSignal) -> None:
    """Fit each component's amplitude in every cell, and one filter to the whole, in place."""
    signal, count = strong.link.signal, len(baseband)
    size = round(signal.period_s * rate)
    steps = scipy.fft.next_fast_len(_TABLE_STEPS * size)
    harmonics, amplitudes = _harmonics(strong.link, size)
    spectra = np.zeros((len(amplitudes), steps), np.complex64)
    spectra[:, harmonics] = amplitudes
    tables = scipy.fft.ifft(spectra, norm="forward")

    speed = (1 + strong.doppler_hz / signal.carrier_hz) / signal.period_s
    periods = (np.arange(count) / rate - strong.start_s) * speed
    cells = np.floor(periods * max(round(signal.period_s / _CELL_S), 1))
    starts = np.flatnonzero(np.diff(cells, prepend=-math.inf))
    lengths, places = np.diff(starts, append=count), periods % 1 * steps
    whole = places.astype(int)
    part = (places - whole).astype(np.float32)
    copies = tables.take(whole, 1, mode="wrap") * (1 - part)
    copies += tables.take(whole + 1, 1, mode="wrap") * part
    copies *= _tone(strong.doppler_hz / rate, count)
    energies = np.add.reduceat(np.abs(copies) ** 2, starts, axis=1) + np.float32(1e-3)

    model, left = np.zeros(count, np.complex64), baseband
    for _ in range(2):  # the first filter shows the errors of the first amplitudes
        for copy, energy in zip(copies, energies, strict=True):
            fitted = np.repeat(np.add.reduceat(left * copy.conj(), starts) / energy, lengths) * copy
            model, left = model + fitted, left - fitted
        left = baseband - _filtered_to_fit(model, baseband)
    baseband[:] = left


def _filtered_to_fit(model: Samples, samples: Samples) -> Samples:
    """Pass the model through the response, straight within each band, that fits the samples."""
    bands = min(_BANDS, math.ceil(len(model) / 256))
    size = bands * scipy.fft.next_fast_len(math.ceil(len(model) / bands))
    ours, theirs = (
        scipy.fft.fftshift(scipy.fft.fft(x, size)).reshape(bands, -1) for x in (model, samples)
    )
    ramp = np.linspace(-1, 1, ours.shape[1], dtype=np.float32)
    shapes = np.stack([ours, ours * ramp], axis=1)
    gram = (shapes.conj() @ shapes.swapaxes(1, 2)).astype(complex)
    gram += np.eye(2) * (1e-9 * np.abs(gram).max() + 1e-30)
    gains = np.linalg.solve(gram, shapes.conj() @ theirs[..., None]).astype(np.complex64)
    fitted = (gains * shapes).sum(axis=1).ravel()
    return np.asarray(scipy.fft.ifft(scipy.fft.ifftshift(fitted))[: len(model)])


@lru_cache(16)
def _chip_harmonics(signal: Signal, size: int) -> tuple[NDArray[Any], Samples]:
    harmonics = np.rint(scipy.fft.fftfreq(size, 1 / size)).astype(int)
    cycles = harmonics / signal.code_length
    chips = [chip_spectrum(part.slots, cycles) / signal.code_length for part in signal.components]
    return harmonics, np.array(chips, np.complex64)


def _harmonics(link: Link, size: int) -> tuple[NDArray[Any], Samples]:
    """Return the numbers of a period's lowest harmonics, and their amplitudes by component."""
    signal = link.signal
    harmonics, chips = _chip_harmonics(signal, size)
    levels = 1 - 2 * np.array([part.code(link.prn) for part in signal.components], np.float32)
    return harmonics, chips * scipy.fft.fft(levels).take(harmonics, 1, mode="wrap")


def _tone(cycles_a_sample: float, count: int) -> Samples:
    angle = (cycles_a_sample * np.arange(count) % 1 * math.tau).astype(np.float32)
    return np.asarray(np.cos(angle) + 1j * np.sin(angle), np.complex64)
