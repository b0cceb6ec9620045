"""The predistortion trainer block."""

from typing import Any

import numpy as np
import pmt

from ..core.settings import takes
from ..dpd.coefficients import Coefficients
from ..dpd.live import LiveTrainer
from ..dpd.settings import LiveTrainerSettings
from .runtime.base import Block
from .runtime.polynomial import CHANGE_TAG

# A long history makes the blocks upstream allocate large buffers. Those keep calls long, and let
# the transmit side run ahead of the feedback.
_HISTORY = 1 << 20


class dpd_trainer(Block):
    """Trains an `aph_dpd` while the flowgraph runs. Inputs: original, sent and received.

    Connect the `coefficients` output to the predistorter, and give its file, if it has one, as
    `previous`. `status` reports every capture. See docs/predistortion.md.
    """

    @takes(LiveTrainerSettings)
    def __init__(self, settings: LiveTrainerSettings) -> None:
        self._path, self._live = settings.path, LiveTrainer(settings, self._report)
        super().__init__("dpd_trainer", [np.complex64] * 3, None)
        self.set_history(_HISTORY + 1)
        self.set_max_noutput_items(1)  # or the scheduler asks for a forecast at each power of two
        for port in ("coefficients", "status"):
            self.message_port_register_out(pmt.intern(port))

    def _process(self, inputs: list[Any], outputs: list[Any]) -> int:
        count, read = min(map(len, inputs)) - _HISTORY, self.nitems_read(1)
        streams = [stream[_HISTORY : _HISTORY + count] for stream in inputs]
        tags = self.get_tags_in_range(1, read, read + count, CHANGE_TAG)
        self._live.feed(streams, [tag.offset - read for tag in tags])
        return count

    def _end(self) -> None:
        self._live.wait()

    def _report(self, status: dict[str, Any], coefficients: Coefficients | None) -> None:
        if coefficients:
            self._publish("coefficients", coefficients.to_dict())
            if self._path:
                coefficients.save(self._path)
        self._publish("status", status)
