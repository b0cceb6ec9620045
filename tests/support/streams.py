"""Streams as a radio gives them, with gaps and retunes that only its tags tell of."""

from fractions import Fraction

import numpy as np
import pmt
from gnuradio import blocks, gnsslab, gr

from .stores import stored

FIRST_SECOND = 1_700_000_000


def tag(offset, key, value):
    return gr.tag_utils.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F))


def radio_tags(offset, position, samp_rate, center_freq):
    """What gr-uhd puts on the first sample, and on the first after an overflow or a retune."""
    whole, fraction = divmod(FIRST_SECOND + Fraction(position) / Fraction(samp_rate), 1)
    time = pmt.make_tuple(pmt.from_uint64(whole), pmt.from_double(float(fraction)))
    return [
        tag(offset, "rx_time", time),
        tag(offset, "rx_rate", pmt.from_double(samp_rate)),
        tag(offset, "rx_freq", pmt.from_double(center_freq)),
    ]


def radio(samp_rate, pieces):
    """Return a source of pieces, each its position, its centre frequency and its samples."""
    starts = np.cumsum([0, *(len(samples) for *_, samples in pieces)]).tolist()
    tags = [
        one
        for start, (position, center_freq, _) in zip(starts, pieces, strict=False)
        for one in radio_tags(start, position, samp_rate, center_freq)
    ]
    return blocks.vector_source_c(np.concatenate([p[2] for p in pieces]), False, 1, tags)


def run_chain(*chain, port=None):
    """Run blocks in a row, and return the messages on a port of the last."""
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(*chain)
    if port:
        graph.msg_connect(chain[-1], port, store, "store")
    gnsslab.run_flowgraph(graph)
    return stored(store)
