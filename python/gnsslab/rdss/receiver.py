"""A reference receiver for any burst format."""

import math
from collections import deque
from itertools import pairwise
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from ..compute.backends import select_backend
from ..core.cancellation import check_cancelled
from ..core.errors import InputError, log
from ..core.settings import takes
from .demodulator import LEAD_CHIPS, Demodulator, cn0_dbhz, track_phase
from .detector import Candidate, Detector
from .false_detections import FalseDetections
from .settings import DecodingSettings, ReceiverSettings

_PERIODS_AT_ONCE = 8
# Of the detection threshold: what a start must keep on a second look, and what it must reach to
# be reported without a good CRC.
_PLAUSIBLE, _CERTAIN = 0.7, 1.8
_LEAST_SYMBOL_SNR = 0.3  # below which nothing decodes


class DecodedBurst(TypedDict):
    time_s: float
    subcarrier: int
    code: int
    frequency_offset_hz: float
    cn0_dbhz: float
    crc_ok: bool
    payload: bytes


class Receiver:
    """Takes a stream piece by piece, and returns bursts in the order in which they start."""

    def __init__(self, settings: ReceiverSettings) -> None:
        self._samp_rate, self._format = settings.samp_rate, settings.air_interface
        backend = select_backend(settings.backend, settings.threads)
        self._detector = Detector(self._format, settings.codes, settings.frequency_max_hz, backend)
        self._grid, self._period_chips = self._detector.grid, self._detector.period_chips
        self._sync_levels = 1.0 - 2.0 * self._format.sync
        shortest = max(self._format.header_symbols, self._format.symbol_count(1))
        self._opening_symbols = max(shortest, 2 * len(self._sync_levels))
        self._pieces: list[NDArray[Any]] = []
        self._origin = self._seen = 0  # sample indices of the pieces' start and end
        # Baseband, a period to an item, beginning with one of silence.
        self._first_period, self._periods_made = -1, 0
        self._baseband = {
            n: deque([np.zeros(self._grid.lags, np.complex64)]) for n in settings.subcarriers
        }
        self._pending: deque[tuple[Candidate, int]] = deque()  # with the symbols to wait for
        self._false_detections = FalseDetections(self._format)
        self._decoded: list[DecodedBurst] = []  # kept here, so that cancelling loses none
        self._warned = False

    def feed(self, samples: NDArray[Any]) -> list[DecodedBurst]:
        samples = np.array(samples, np.complex64)
        if not (finite := np.isfinite(samples)).all():
            samples[~finite] = 0
            if not self._warned:
                log.warning("some samples are NaN or infinite and were left out; check the format")
            self._warned = True
        self._pieces.append(samples)
        self._seen += len(samples)
        while self._seen > self._samples_in(self._periods_made + _PERIODS_AT_ONCE + 1):
            self._advance(_PERIODS_AT_ONCE, ended=False)
        decoded, self._decoded = self._decoded, []
        return decoded

    def finish(self) -> list[DecodedBurst]:
        """Return what is left at the end of the stream."""
        count = math.ceil(self._seen / self._samples_in(1)) + 1 - self._periods_made
        if self._seen and count > 0:
            self._advance(count, ended=True)
        return self._decoded

    @property
    def _chips_made(self) -> int:
        return self._periods_made * self._period_chips

    def _samples_in(self, periods: float) -> float:
        return periods * self._grid.period_s * self._samp_rate

    def _advance(self, count: int, ended: bool) -> None:
        samples = self._pieces[0] if len(self._pieces) == 1 else np.concatenate(self._pieces)
        periods = np.arange(self._periods_made, self._periods_made + count)
        found: list[Candidate] = []
        resample, made = self._detector.correlator.resample, {}
        for subcarrier, rows in self._baseband.items():
            offset_hz = subcarrier * self._format.subcarrier_spacing_hz
            made[subcarrier] = resample(samples, self._origin, periods, self._samp_rate, offset_hz)
            for n, pair in enumerate(pairwise([rows[-1], *made[subcarrier]]), self._periods_made):
                check_cancelled()
                found += self._detector.starts(np.concatenate(pair), n - 1, subcarrier)
        for subcarrier, rows in self._baseband.items():  # only now, in case of cancellation
            rows.extend(made[subcarrier])
        self._periods_made += count
        spent = max(math.floor(self._samples_in(self._periods_made - 1)) - self._origin, 0)
        self._pieces, self._origin = [samples[spent:]], self._origin + spent

        self._pending.extend((candidate, self._opening_symbols) for candidate in sorted(found))
        for candidate in found:
            self._false_detections.add(candidate)
        self._work_off(ended)
        oldest = self._pending[0][0].chips if self._pending else math.inf
        while self._first_period < min(oldest / self._period_chips, self._periods_made) - 2:
            for rows in self._baseband.values():
                rows.popleft()
            self._first_period += 1

    def _work_off(self, ended: bool) -> None:
        while self._pending:
            check_cancelled()
            candidate, symbol_count = self._pending[0]
            end_chips = candidate.chips + symbol_count * self._format.symbol_chips
            if not ended and end_chips + LEAD_CHIPS > self._chips_made - self._period_chips:
                break
            self._pending.popleft()
            if self._false_detections.is_false(candidate):
                continue
            outcome = self._decode(candidate, symbol_count, ended)
            if isinstance(outcome, int):
                self._pending.appendleft((candidate, outcome))
            elif outcome:
                self._decoded.append(outcome)

    def _demodulator(self, candidate: Candidate, symbol_count: int) -> tuple[Demodulator, float]:
        """Return a demodulator for so many symbols, and the chip at which its baseband begins."""
        lags, period_chips = self._grid.lags, self._period_chips
        first = max(math.floor((candidate.chips - LEAD_CHIPS) * lags / period_chips), -lags)
        needed_chips = symbol_count * self._format.symbol_chips + 2 * LEAD_CHIPS
        periods = math.ceil(needed_chips / period_chips)
        rows = list(self._baseband[candidate.subcarrier])[first // lags - self._first_period :]
        held = np.concatenate(rows[: periods + 1])[first % lags :][: periods * lags]
        baseband = np.pad(held, (0, periods * lags - len(held)))
        origin = first / lags * period_chips
        in_baseband = candidate._replace(chips=candidate.chips - origin)
        return Demodulator(self._format, self._grid, baseband, in_baseband), origin

    def _confirm(self, candidate: Candidate) -> tuple[Candidate, float]:
        """Return the candidate refined on its sync head, and its strength over the threshold."""
        sync = self._sync_levels
        demodulator, origin = self._demodulator(candidate, len(sync))
        demodulator.refine_frequency(demodulator.despread(len(sync)).symbols * sync)
        demodulator.refine_time(sync)
        head, chip_energy = demodulator.despread(len(sync))
        coherent = abs(head @ sync) ** 2
        # The right code under other symbols has energy in them that the sync pattern leaves over.
        signal_energy = np.vdot(head, head).real - chip_energy
        spread = 4 * chip_energy / math.sqrt(len(head))
        matches = coherent / len(head) > 0.4 * signal_energy - spread
        strength = matches * coherent / max(chip_energy, 1e-30) / self._detector.threshold
        chips = origin + demodulator.offset_chips
        return candidate._replace(chips=chips, frequency_hz=demodulator.frequency_hz), strength

    def _decode(
        self, rough: Candidate, symbol_count: int, ended: bool
    ) -> DecodedBurst | int | None:
        """Return the burst, or the symbols that it has if those are more, or None if it is none."""
        burst_format = self._format
        candidate, strength = self._confirm(rough)
        if strength < _PLAUSIBLE:
            return None
        demodulator, origin = self._demodulator(candidate, symbol_count)
        symbols, chip_energy = demodulator.despread(symbol_count)
        is_faint = np.vdot(symbols, symbols).real < (1 + _LEAST_SYMBOL_SNR) * chip_energy
        if strength < _CERTAIN and is_faint:
            return None
        phases = track_phase(symbols, self._sync_levels)
        turned = symbols * np.exp(-1j * phases)
        size = burst_format.decode_length(turned.real)
        length = burst_format.symbol_count(size or 1)
        end_chips = candidate.chips + length * burst_format.symbol_chips
        if length > symbol_count and not (ended and end_chips > self._chips_made):
            return length
        size = size if length <= symbol_count else None  # the stream ends inside it
        payload, crc_ok = burst_format.decode(turned.real, size) if size else (b"", False)
        if strength < _CERTAIN and not (crc_ok and burst_format.crc.bits):
            return None
        if crc_ok or length > symbol_count:
            self._false_detections.add(candidate, end_chips)

        levels = 1.0 - 2.0 * burst_format.encode(payload) if crc_ok else self._sync_levels
        if crc_ok:
            demodulator.refine_time(levels * np.exp(1j * phases[: len(levels)]))
        opening = phases[: min(len(levels), 512)]
        slope = np.polyfit(np.arange(len(opening)), opening, 1)[0] if crc_ok else 0.0
        residual_hz = slope / math.tau / burst_format.symbol_s
        return {
            "time_s": float(origin + demodulator.offset_chips) / burst_format.chip_rate_hz,
            "subcarrier": candidate.subcarrier,
            "code": candidate.code,
            "frequency_offset_hz": float(candidate.frequency_hz + residual_hz),
            "cn0_dbhz": cn0_dbhz(turned[: len(levels)] * levels, burst_format.symbol_s),
            "crc_ok": crc_ok,
            "payload": payload,
        }


@takes(DecodingSettings)
def decode_rdss(settings: DecodingSettings) -> list[DecodedBurst]:
    """Return the bursts in an array, in the order in which they start."""
    array = np.asarray(settings.samples)
    if array.ndim != 1 or array.dtype.kind != "c":
        raise InputError("the samples must be one row of complex numbers")
    receiver = Receiver(settings)
    return receiver.feed(array) + receiver.finish()
