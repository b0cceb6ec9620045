"""The RDSS reference receiver block."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.settings import takes
from ..rdss.receiver import DecodedBurst, Receiver
from ..rdss.settings import ReceiverSettings
from .runtime.messages import to_pdu
from .runtime.reporting_sink import ReportingSink
from .runtime.windows import WindowQueue

_WINDOW_S = 0.02


class rdss_receiver(ReportingSink):
    """Finds and decodes RDSS-style bursts. It misses nothing, so it holds a fast stream back.

    Output on `bursts`: a PDU of the payload, with time_s, subcarrier, code, frequency_offset_hz,
    cn0_dbhz and crc_ok.
    """

    @takes(ReceiverSettings)
    def __init__(self, settings: ReceiverSettings) -> None:
        receiver = Receiver(settings)
        length = round(_WINDOW_S * settings.samp_rate)
        windows = WindowQueue(length, length, shortest_last=1, live=False)

        def report() -> Iterator[Any]:
            for window in windows:
                yield from map(_to_pdu, receiver.feed(window.samples))
            yield from map(_to_pdu, receiver.finish())

        super().__init__(
            "rdss_receiver",
            np.dtype(np.complex64),
            {"rx_rate": settings.samp_rate},
            windows,
            "bursts",
            report,
        )


def _to_pdu(burst: DecodedBurst) -> Any:
    keys = {key: value for key, value in burst.items() if key != "payload"}
    return to_pdu(keys, burst["payload"])
