#!/usr/bin/env python3
"""Trains a predistorter on a simulated amplifier, then sends B1C through both to a recording."""

import argparse
import sys

import numpy as np
from gnuradio import blocks, gnsslab, gr

RATE = 25e6
# These levels drive the amplifier at an RMS near 0.19.
SIGNAL = {
    "samp_rate": RATE,
    "bandwidth": 8e6,
    "signals": "B1C",
    "noise": False,
    "cn0_dbhz": 60,
    "noise_dbfs": -11,
}


def feedback(sent: np.ndarray) -> np.ndarray:
    """Return the amplifier's output. On a bench, transmit `sent` here and capture what returns."""
    graph, capture = gr.top_block(), blocks.vector_sink_c()
    # A receiver that is tuned off the carrier can tell its own image and DC from the amplifier's.
    tuning = blocks.rotator_cc(2 * np.pi * 200e3 / RATE)
    graph.connect(blocks.vector_source_c(sent), gnsslab.pa_model(), tuning, capture)
    gnsslab.run_flowgraph(graph)
    return np.array(capture.data())


def train(iterations: int, path: str) -> None:
    original = gnsslab.B1Simulator(**SIGNAL).render(0, 1 << 16)
    coefficients = None
    for iteration in range(iterations + 1):
        sent = gnsslab.Predistorter(coefficients).process(original)
        result = gnsslab.train_dpd(
            sent, feedback(sent), original=original, previous=coefficients, samp_rate=RATE
        )
        measured = result.before
        print(f"After {iteration}: NMSE {measured.nmse_db:.1f} dB, LO {measured.lo_db:.1f} dB")
        if iteration < iterations:  # the last capture only checks
            coefficients = result.coefficients
            coefficients.save(path)


def transmit(path: str, duration_s: float, name: str) -> None:
    graph = gr.top_block()
    source = gnsslab.b1_source(**SIGNAL, duration_s=duration_s)
    recording = gnsslab.recording_sink(path=name, format="ci16")
    graph.connect(source, gnsslab.aph_dpd(coefficients=path), gnsslab.pa_model(), recording)
    gnsslab.run_flowgraph(graph)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--duration", type=float, default=1, metavar="S")
parser.add_argument("-o", "--output", default="linearised", metavar="NAME")
options = parser.parse_args()

try:
    train(3, f"{options.output}.json")
    transmit(f"{options.output}.json", options.duration, options.output)
    print(f"Wrote {options.output}.json and {options.output}.sigmf-data")
except gnsslab.FlowgraphError as error:
    sys.exit(str(error))
