"""A reference receiver for any burst format."""

import math
from collections import deque
from itertools import islice
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from ..compute.backends import CpuBackend, select_backend
from ..core.cancellation import check_cancelled
from ..core.errors import InputError
from ..core.settings import takes
from .demodulator import Demodulator, opening_symbols
from .despreader import Despreader
from .detector import Candidate, Detector
from .false_detections import FalseDetections
from .settings import MOST_CLOCK_ERROR_PPM, DecodingSettings, ReceiverSettings
from .sync_head import confirm, is_image

_BATCH_SAMPLES, _MOST_BLOCKS = 1 << 21, 4  # searched at once
_MARGIN_CHIPS = 64  # kept before a start, and awaited beyond an end
# What a head's signal-to-noise ratio must keep on a second look, and what it must reach to be
# reported without a good CRC.
_PLAUSIBLE, _CERTAIN = 17, 40
_LEAST_SYMBOL_SNR = 0.3  # below which nothing decodes


class DecodedBurst(TypedDict):
    time_s: float
    subcarrier: int
    code: int
    frequency_offset_hz: float
    frequency_drift_hz_s: float
    chip_rate_error_ppm: float
    cn0_dbhz: float
    crc_ok: bool
    payload: bytes


class _Opened:
    """A burst whose opening has been received."""

    def __init__(self, start: Candidate, demodulator: Demodulator, is_certain: bool) -> None:
        self.start, self.demodulator, self.is_certain = start, demodulator, is_certain
        self.size: int | None = None  # of its payload, if it has a valid one


class Receiver:
    """Takes a stream piece by piece, and returns bursts in the order in which they start."""

    def __init__(self, settings: ReceiverSettings) -> None:
        self._format = settings.air_interface
        backend = select_backend(settings.backend, settings.threads)
        self._detector = Detector(settings, backend)
        self._host = CpuBackend(settings.threads or 0)  # follows the bursts, on either back end
        self._samp_rate = settings.samp_rate
        self._begin_stream()

    def _begin_stream(self) -> None:
        self._stream = Despreader(self._format, self._samp_rate, self._host)
        self._margin = math.ceil(_MARGIN_CHIPS * self._stream.chip_samples)
        self._searched = 0  # the first sample of the next block
        self._pending: deque[Candidate] = deque()
        self._opened: _Opened | None = None
        self._false_detections = FalseDetections(self._format, self._samp_rate)
        self._decoded: list[DecodedBurst] = []  # kept here, so that cancelling loses none

    def feed(self, samples: NDArray[Any]) -> list[DecodedBurst]:
        self._stream.append(samples)
        grid = self._detector.grid
        blocks = min(max(_BATCH_SAMPLES // grid.block_samples, 1), _MOST_BLOCKS)
        while self._searched + self._span(blocks) <= self._stream.end:
            self._search(blocks)
            self._work_off(ended=False)
        decoded, self._decoded = self._decoded, []
        return decoded

    def finish(self) -> list[DecodedBurst]:
        """Return what is left at the end of the stream. What is fed next begins a new one."""
        hop = self._detector.grid.hop_samples
        while (left := self._stream.end - self._searched) > 0:
            self._search(min(math.ceil(left / hop), _MOST_BLOCKS))
        self._work_off(ended=True)
        decoded = self._decoded
        self._begin_stream()
        return decoded

    def _span(self, blocks: int) -> int:
        return (blocks - 1) * self._detector.grid.hop_samples + self._detector.grid.block_samples

    def _search(self, blocks: int) -> None:
        check_cancelled()
        samples = self._stream.samples(self._searched, self._span(blocks))
        found = self._detector.starts(samples, self._searched)
        self._pending.extend(found)
        self._searched += blocks * self._detector.grid.hop_samples

    def _end_of(self, start: Candidate, symbol_count: int) -> float:
        """Return the latest sample at which so many symbols can end."""
        chips = symbol_count * self._format.symbol_chips * (1 + MOST_CLOCK_ERROR_PPM * 1e-6)
        return start.sample + chips * self._stream.chip_samples + self._margin

    def _work_off(self, ended: bool) -> None:
        while self._pending:
            check_cancelled()
            start, size = self._pending[0], self._opened.size if self._opened else None
            count = self._format.symbol_count(size) if size else opening_symbols(self._format)
            if not ended and self._end_of(start, count) > self._searched:
                break
            if self._opened:
                self._complete(self._opened)
                self._opened = None
            else:
                self._opened = self._open(start)
            if not self._opened:
                self._pending.popleft()
        oldest = self._pending[0].sample if self._pending else self._searched
        self._stream.forget_before(math.floor(oldest) - self._margin)

    def _open(self, start: Candidate) -> _Opened | None:
        """Return None if there is no burst at that start."""
        if self._false_detections.is_false(start, islice(self._pending, 1, None)):
            return None
        head = confirm(self._stream, start)
        if head.snr < _PLAUSIBLE or not head.matches:
            return None
        demodulator = Demodulator(self._stream, start.code, head)
        opened = _Opened(start, demodulator, head.snr >= _CERTAIN)
        if not opened.is_certain and demodulator.acquire() < _LEAST_SYMBOL_SNR:
            return None
        if is_image(self._stream, start.code, head):
            return None
        if opened.is_certain:
            demodulator.acquire()
        symbols = demodulator.track(opening_symbols(self._format))
        opened.size = self._format.decode_length(symbols.real)
        return opened

    def _complete(self, opened: _Opened) -> None:
        burst_format, start, size = self._format, opened.start, opened.size
        symbol_samples = burst_format.symbol_chips * self._stream.chip_samples
        held = math.ceil((self._stream.end - start.sample) / symbol_samples + 0.5)
        count = burst_format.symbol_count(size or 1)
        symbols = opened.demodulator.track(min(count, held))
        is_cut = count > held
        payload, crc_ok = b"", False
        if size and not is_cut:
            payload, crc_ok = burst_format.decode(symbols.real, size)
        if not opened.is_certain and not (crc_ok and burst_format.crc.bits):
            return
        self._false_detections.add(start, opened.demodulator.starts)
        known = burst_format.encode(payload) if crc_ok else burst_format.sync
        measured = opened.demodulator.measure(1.0 - 2.0 * known)
        subcarrier_hz = start.subcarrier * burst_format.subcarrier_spacing_hz
        self._decoded.append(
            {
                "time_s": measured.time_s,
                "subcarrier": start.subcarrier,
                "code": start.code,
                "frequency_offset_hz": measured.carrier_hz - subcarrier_hz,
                "frequency_drift_hz_s": measured.drift_hz_s,
                "chip_rate_error_ppm": measured.clock_error_ppm,
                "cn0_dbhz": measured.cn0_dbhz,
                "crc_ok": crc_ok,
                "payload": payload,
            }
        )


@takes(DecodingSettings)
def decode_rdss(settings: DecodingSettings) -> list[DecodedBurst]:
    """Return the bursts in an array, in the order in which they start."""
    array = np.asarray(settings.samples)
    if array.ndim != 1 or array.dtype.kind != "c":
        raise InputError("the samples must be one row of complex numbers")
    receiver, bursts = Receiver(settings), []
    for first in range(0, len(array), _BATCH_SAMPLES):
        bursts += receiver.feed(array[first : first + _BATCH_SAMPLES])
    return bursts + receiver.finish()
