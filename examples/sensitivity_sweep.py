#!/usr/bin/env python3
"""How weak a B1I signal is still acquired? Prints CSV. Put your receiver in the sink's place."""

import argparse
import sys

import pmt
from gnuradio import blocks, gnsslab, gr

SENT, ABSENT = "C23", "C01"  # the absent one shows the false alarms


def search(cn0_dbhz: float, dwell_s: float, trials: int, seed: int) -> list[dict]:
    signal = {"samp_rate": 5e6, "signals": "B1I"}
    source = gnsslab.b1_source(
        **signal, satellites=SENT, cn0_dbhz=cn0_dbhz, duration_s=trials * dwell_s, seed=seed
    )
    sink = gnsslab.acquisition_sink(
        **signal, satellites=[SENT, ABSENT], dwell_s=dwell_s, interval_s=0
    )
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(source, sink)
    graph.msg_connect(sink, "results", store, "store")
    gnsslab.run_flowgraph(graph)
    return [pmt.to_python(store.get_message(n)) for n in range(store.num_messages())]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--cn0", type=float, nargs="+", default=range(30, 41), metavar="DBHZ")
parser.add_argument("--dwell", type=float, default=0.02, metavar="S")
parser.add_argument("--trials", type=int, default=50)
options = parser.parse_args()

try:
    print("cn0_dbhz,trials,detections,false_alarms")
    for seed, cn0_dbhz in enumerate(options.cn0):
        results = search(cn0_dbhz, options.dwell, options.trials, seed)
        found = [result["satellite"] for result in results if result["detected"]]
        print(
            f"{cn0_dbhz:g},{len(results) // 2},{found.count(SENT)},{found.count(ABSENT)}",
            flush=True,
        )
except gnsslab.FlowgraphError as error:
    sys.exit(str(error))
