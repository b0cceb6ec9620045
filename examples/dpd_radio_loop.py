#!/usr/bin/env python3
"""Trains a predistorter through a USRP, whose receiver listens to the amplifier's output.

Never connect an antenna. Lead the amplifier into a load, and a coupler through an attenuator to
the receiver, whose input must stay below its rating.
"""

import argparse
import sys

import numpy as np
import pmt
from gnuradio import blocks, gnsslab, gr, uhd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--radio", required=True, metavar="ARGS", help="such as serial=31A2B3C")
parser.add_argument("--rate", type=float, default=10e6, metavar="HZ")
parser.add_argument("--center", type=float, default=1575.42e6, metavar="HZ")
parser.add_argument("--gain", type=float, metavar="DB", help="of the transmitter; its lowest")
parser.add_argument("--rx-gain", type=float, metavar="DB", help="of the receiver; its lowest")
parser.add_argument("--rms", type=float, default=0.2, help="of the test signal")
parser.add_argument("--timeout", type=float, default=60, metavar="S", help="of signal")
parser.add_argument("-o", "--output", default="dpd.json", metavar="COEFFS.json")
options = parser.parse_args()

# Off the carrier, the receiver's own image and DC can be told from the transmitter's.
OFFSET_HZ = options.rate / 100


class Monitor(gr.basic_block):
    """Prints each capture's result, and ends the signal after the last."""

    def __init__(self, signal: blocks.vector_source_c) -> None:
        super().__init__("monitor", None, None)
        self.signal, self.is_finished = signal, False
        self.message_port_register_in(pmt.intern("status"))
        self.set_msg_handler(pmt.intern("status"), self.on_status)

    def on_status(self, message: pmt.pmt_base) -> None:
        status = pmt.to_python(message)
        line = status["reason"]
        if status["event"] != "refused":
            limit = status["aclr_limited_by"]
            line = f"ACLR {status['aclr_db']:.1f} dB{f' (limited by {limit})' if limit else ''}, "
            line += f"NMSE {status['nmse_db']:.1f} dB, delay {status['delay_samples']:.2f}"
        print(f"{status['iteration']} {status['event']}: {line}", flush=True)
        if status["event"] == "finished":
            self.is_finished = True
            self.signal.set_repeat(False)


def set_up(radio: uhd.usrp_block, center: float, gain: float | None) -> None:
    radio.set_samp_rate(options.rate)
    radio.set_center_freq(center)
    radio.set_gain(radio.get_gain_range().start() if gain is None else gain)


def train() -> bool:
    stream = uhd.stream_args(cpu_format="fc32", channels=[0])
    sink, source = uhd.usrp_sink(options.radio, stream, ""), uhd.usrp_source(options.radio, stream)
    set_up(sink, options.center, options.gain)
    set_up(source, options.center - OFFSET_HZ, options.rx_gain)

    # The test signal fills a seventh of whatever rate the radio grants. It carries no tags.
    tuning = {"samp_rate": sink.get_samp_rate(), "center_freq": sink.get_center_freq()}
    signal = blocks.vector_source_c(gnsslab.dpd_test_signal(rms=options.rms), True)
    original = blocks.head(np.dtype(np.complex64).itemsize, int(options.timeout * options.rate))
    predistorter = gnsslab.aph_dpd(**tuning, latency_s=0.05)
    trainer, monitor = gnsslab.dpd_trainer(**tuning, path=options.output), Monitor(signal)

    graph = gr.top_block()
    graph.connect(signal, original, predistorter, sink)
    for port, block in enumerate((original, predistorter, source)):
        graph.connect(block, (trainer, port))
    graph.msg_connect(trainer, "coefficients", predistorter, "coefficients")
    graph.msg_connect(trainer, "status", monitor, "status")
    gnsslab.run_flowgraph(graph)
    return monitor.is_finished


try:
    if not train():
        sys.exit("Training did not finish in time; check the feedback's cable and gain.")
    print(f"Wrote {options.output}")
except (gnsslab.FlowgraphError, gnsslab.InputError) as error:
    sys.exit(str(error))
