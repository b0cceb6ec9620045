#!/usr/bin/env python3
"""How many bursts does a receiver lose as the load rises? Prints CSV."""

import argparse
import sys

import pmt
from gnuradio import blocks, gnsslab, gr

TERMINALS = 4


def payloads(store: blocks.message_debug) -> set[bytes]:
    """Return those of the PDUs stored, less any that failed their CRC."""
    messages = (store.get_message(n) for n in range(store.num_messages()))
    pdus = (pmt.to_python(message) for message in messages if pmt.is_pdu(message))
    return {payload.tobytes() for keys, payload in pdus if keys.get("crc_ok", True)}


def load_test(bursts_per_s: float, duration_s: float) -> tuple[set[bytes], set[bytes]]:
    band = {"samp_rate": 16e6, "frequency_max_hz": 200}  # a narrow search keeps the test quick
    traffic = gnsslab.rdss_traffic(
        **band,
        bursts_per_s=bursts_per_s,
        duration_s=duration_s,
        terminals=TERMINALS,
        payload_bytes=20,
        cn0_dbhz=(50, 65),
    )
    source = gnsslab.rdss_source(samp_rate=band["samp_rate"], wait_for_sender=True, noise_dbfs=-30)
    receiver = gnsslab.rdss_receiver(**band, codes=range(TERMINALS))
    graph, sent, decoded = gr.top_block(), blocks.message_debug(), blocks.message_debug()
    graph.connect(source, receiver)
    graph.msg_connect(traffic, "bursts", source, "bursts")
    graph.msg_connect(traffic, "bursts", sent, "store")
    graph.msg_connect(receiver, "bursts", decoded, "store")
    gnsslab.run_flowgraph(graph)
    return payloads(sent), payloads(decoded)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--load", type=float, nargs="+", default=[50, 200, 800], help="bursts a second")
parser.add_argument("--duration", type=float, default=0.2, metavar="S")
options = parser.parse_args()

try:
    print("bursts_per_s,sent,decoded,lost")
    for load in options.load:
        sent, decoded = load_test(load, options.duration)
        print(f"{load:g},{len(sent)},{len(sent & decoded)},{len(sent - decoded)}", flush=True)
except gnsslab.FlowgraphError as error:
    sys.exit(str(error))
