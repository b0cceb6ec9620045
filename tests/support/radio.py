"""radio.py SCRIPT [ARGUMENT]...: runs a script with a stand-in for gnuradio.uhd.

The real module is never imported. The source repeats radio.in and the sink records radio.out. The
radio grants the rate that it is asked for, or else STAND_IN_RATE.
"""

import os
import runpy
import sys
from unittest.mock import Mock

import gnuradio
from gnuradio import blocks, gr


class Radio(gr.hier_block2):
    def __init__(self, stream, is_sink):
        size = {"fc32": 8, "sc16": 4}[stream["cpu_format"]]
        signatures = [gr.io_signature(0, 0, 0), gr.io_signature(1, 1, size)]
        super().__init__("radio", *(reversed(signatures) if is_sink else signatures))
        if is_sink:
            self.connect(self, blocks.file_sink(size, "radio.out"))
        else:
            self.connect(
                blocks.file_source(size, "radio.in", True), blocks.throttle(size, 4e6), self
            )

    def set_samp_rate(self, rate):
        self.get_samp_rate = lambda: float(os.environ.get("STAND_IN_RATE", rate))

    def set_gain(self, gain, channel):
        print("gain", gain)

    def __getattr__(self, name):
        return Mock() if name.startswith("set_") else super().__getattr__(name)


if __name__ == "__main__":
    gnuradio.uhd = sys.modules["gnuradio.uhd"] = Mock(
        stream_args=dict,
        usrp_source=lambda _, stream: Radio(stream, is_sink=False),
        usrp_sink=lambda _, stream, *__: Radio(stream, is_sink=True),
    )
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
