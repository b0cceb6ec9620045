#!/usr/bin/env python3
# -*- coding: utf-8 -*-

#
# SPDX-License-Identifier: GPL-3.0
#
# GNU Radio Python Flow Graph
# Title: BeiDou B1I to a file
# Description: Writes b1i.sigmf-data, b1i.sigmf-meta and b1i.truth.csv
# GNU Radio version: 3.10.5.1

from gnuradio import gnsslab
from gnuradio import gr
from gnuradio.filter import firdes
from gnuradio.fft import window
import sys
import signal
from argparse import ArgumentParser
from gnuradio.eng_arg import eng_float, intx
from gnuradio import eng_notation




class b1_to_file(gr.top_block):

    def __init__(self, seconds=10):
        gr.top_block.__init__(self, "BeiDou B1I to a file", catch_exceptions=True)

        ##################################################
        # Parameters
        ##################################################
        self.seconds = seconds

        ##################################################
        # Variables
        ##################################################
        self.samp_rate = samp_rate = 5e6

        ##################################################
        # Blocks
        ##################################################

        self.source = gnsslab.b1_source(
            output_type='complex',
            scenario='',
            samp_rate=samp_rate,
            center_freq=None,
            bandwidth=None,
            signals='B1I',
            satellites='',
            b1c_satellites='',
            nav='',
            start='',
            offset_s=0,
            duration_s=seconds,
            position=(30, 114, 50),
            trajectory='',
            mask_deg=None,
            ionosphere='broadcast',
            troposphere='saastamoinen',
            clock_offset_s=0,
            clock_drift_ppm=0,
            cn0_dbhz=45,
            b1a_cn0_dbhz=None,
            noise=True,
            noise_dbfs=None,
            seed=0,
            truth_rate_hz=1,
            muted_satellites='',
            echoes_on=True,
            gain_by_elevation=[],
            levels=[],
            outages=[],
            masks=[],
            echoes=[],
            range_errors=[],
            channels=[],
            latency_s=None,
            tx_time_s=None,
            backend='auto',
            threads=None,
            devices=None,
        )
        self.recording = gnsslab.recording_sink(
            path='b1i',
            format='ci8',
            input_type='complex',
            samp_rate=None,
            center_freq=None,
        )


        ##################################################
        # Connections
        ##################################################
        self.msg_connect((self.source, 'truth'), (self.recording, 'truth'))
        self.connect((self.source, 0), (self.recording, 0))


    def get_seconds(self):
        return self.seconds

    def set_seconds(self, seconds):
        self.seconds = seconds

    def get_samp_rate(self):
        return self.samp_rate

    def set_samp_rate(self, samp_rate):
        self.samp_rate = samp_rate



def argument_parser():
    description = 'Writes b1i.sigmf-data, b1i.sigmf-meta and b1i.truth.csv'
    parser = ArgumentParser(description=description)
    parser.add_argument(
        "-d", "--seconds", dest="seconds", type=eng_float, default=eng_notation.num_to_str(float(10)),
        help="Set Duration (s) [default=%(default)r]")
    return parser


def main(top_block_cls=b1_to_file, options=None):
    if options is None:
        options = argument_parser().parse_args()
    tb = top_block_cls(seconds=options.seconds)

    def sig_handler(sig=None, frame=None):
        tb.stop()
        tb.wait()

        sys.exit(0)

    signal.signal(signal.SIGINT, sig_handler)
    signal.signal(signal.SIGTERM, sig_handler)

    tb.start()

    tb.wait()


if __name__ == '__main__':
    main()
