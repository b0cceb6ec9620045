"""The radio sink block."""

import weakref
from typing import Any

from gnuradio import blocks, gr

from ...core.settings import takes
from ...core.values import Number, optional_number
from ...io.formats import FORMATS
from .drivers import DRIVERS
from .feeder import Feeder
from .settings import SinkSettings


class radio_sink(gr.hier_block2):
    """Transmits through UHD or SoapySDR. For cables and shielded boxes only.

    Input: `complex` or `sc16`, one for each of `channels`. The radio is tuned to each stream's rate
    and frequency, and the run ends if it grants others or stops taking samples. Message output:
    `status`. `device` is GNU Radio's own UHD or Soapy sink. See docs/radios.md.
    """

    @takes(SinkSettings)
    def __init__(self, settings: SinkSettings) -> None:
        size = FORMATS["ci16" if settings.input_type == "sc16" else "cf32"].item.itemsize
        count = settings.channels
        super().__init__(
            "radio_sink", gr.io_signature(count, count, size), gr.io_signature(0, 0, 0)
        )
        driver = DRIVERS[settings.radio.partition(":")[0]]
        self._radio = radio = driver(settings.radio, settings.input_type, count)
        if settings.clock_source:
            radio.set_clock_source(settings.clock_source)
        if settings.antenna:
            radio.set_antenna(settings.antenna)
        self.device: Any = radio.sink
        # The feeder lives until the next collection, and must not keep the radio open.
        self._feeder = Feeder(weakref.proxy(radio), settings)
        for n, relay in enumerate(self._feeder.relays):
            self.connect((self, n), relay, (self._feeder, n), (self.device, n))
        self.connect((self._feeder, count), blocks.null_sink(1))
        if radio.has_status:
            self.msg_connect(self.device, "async_msgs", self._feeder, "reports")
        self.message_port_register_hier_out("status")
        self.msg_connect(self._feeder, "status", self, "status")
        weakref.finalize(self, _take_apart, self._impl, self._feeder.gateway)

    def set_gain_db(self, gain_db: Number | None) -> None:
        """Change the gain; None is the lowest. One that the radio lacks raises InputError."""
        gain = optional_number("gain_db", gain_db)
        if self._feeder.tuning:
            self._feeder.granted_gain_db = self._radio.set_gain(gain)
        self._feeder.gain_db = gain

    @property
    def sent_samples(self) -> int:
        """How many samples the radio has taken."""
        return self._feeder.sent_samples

    @property
    def clipped_samples(self) -> int:
        """How many had I or Q beyond full scale."""
        return self._feeder.clipped_samples

    @property
    def underruns(self) -> int:
        """How often the radio ran out of samples."""
        return self._feeder.monitor.underruns

    @property
    def late_bursts(self) -> int:
        """How often the radio reported samples that came after their tx_time."""
        return self._feeder.monitor.late_bursts


def _take_apart(block: Any, feeder: Any) -> None:
    """A message port makes the C++ block hold itself, which would keep the radio open."""
    block.primitive_msg_disconnect(feeder, "status", block, "status")
    block.disconnect_all()
