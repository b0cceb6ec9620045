"""The RDSS reference receiver block."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..core.settings import OptionalNumber, number, takes
from ..rdss.metadata import recorded_format
from ..rdss.receiver import DecodedBurst, Receiver
from ..rdss.settings import ReceiverSettings
from .runtime.messages import to_pdu
from .runtime.reporting_sink import ReportingSink, StreamSettings
from .runtime.windows import StreamWindow, Tuning, WindowPlan

_WINDOW_S = 0.02
_RATE_IN_CHIPS = 100  # at which every subcarrier fits


class SinkSettings(StreamSettings, ReceiverSettings):
    samp_rate: OptionalNumber = number(  # type: ignore[assignment]
        None, "Sample rate.", "Hz", 1e5, 1e9, unset="from the stream's tags"
    )

    def before_stream(self) -> ReceiverSettings:
        any_rate = min(_RATE_IN_CHIPS * self.air_interface.chip_rate_hz, 1e9)
        return self.settled(ReceiverSettings, samp_rate=self.samp_rate or any_rate)


class rdss_receiver(ReportingSink):
    """Finds and decodes RDSS-style bursts. It misses nothing, so it holds a fast stream back.

    Output on `bursts`: a PDU of the payload, with time_s, subcarrier, code, frequency_offset_hz,
    frequency_drift_hz_s, chip_rate_error_ppm, cn0_dbhz and crc_ok. Its time counts the samples that
    the stream lost, too.
    """

    @takes(SinkSettings)
    def __init__(self, settings: SinkSettings) -> None:
        item, decoding = np.dtype(np.complex64), _Decoding(settings)
        super().__init__("rdss_receiver", item, "bursts", decoding, settings.samp_rate, None, False)


class _Decoding:
    """Each continuous part of the stream is decoded on its own."""

    def __init__(self, settings: SinkSettings) -> None:
        self._settings = settings
        self._receiver: Receiver | None = None
        self._stream: tuple[float, tuple[str, ...]] | None = None  # what it was made for
        self._start_s = 0.0
        # Whatever is wrong at any rate shows now, and so do a compiler's errors.
        Receiver(settings.before_stream())

    def _at(self, samp_rate: float, metadata: tuple[str, ...]) -> ReceiverSettings:
        tagged = (recorded_format(json.loads(one)["global"]) for one in metadata)
        name = self._settings.burst_format or next(filter(None, tagged), None)
        return self._settings.settled(ReceiverSettings, samp_rate=samp_rate, burst_format=name)

    def plan(self, tuning: Tuning) -> WindowPlan:
        length = round(_WINDOW_S * tuning.samp_rate)
        return WindowPlan(length, length, shortest=1)

    def report(self, windows: Iterable[StreamWindow]) -> Iterator[Any]:
        for window in windows:
            if window.follows_gap or self._receiver is None:
                yield from self._finish()
                stream = window.tuning.samp_rate, window.tuning.metadata
                if self._receiver is None or stream != self._stream:
                    self._receiver, self._stream = Receiver(self._at(*stream)), stream
                self._start_s = window.position / window.tuning.samp_rate
            yield from map(self._to_pdu, self._receiver.feed(window.samples))
        yield from self._finish()

    def _finish(self) -> Iterator[Any]:
        if self._receiver:
            yield from map(self._to_pdu, self._receiver.finish())

    def _to_pdu(self, burst: DecodedBurst) -> Any:
        keys = {key: value for key, value in burst.items() if key != "payload"}
        return to_pdu(keys | {"time_s": self._start_s + burst["time_s"]}, burst["payload"])
