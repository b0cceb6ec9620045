#!/usr/bin/env python3
# -*- coding: utf-8 -*-

#
# SPDX-License-Identifier: GPL-3.0
#
# GNU Radio Python Flow Graph
# Title: Every field
# GNU Radio version: 3.10.5.1

from packaging.version import Version as StrictVersion

if __name__ == '__main__':
    import ctypes
    import sys
    if sys.platform.startswith('linux'):
        try:
            x11 = ctypes.cdll.LoadLibrary('libX11.so')
            x11.XInitThreads()
        except:
            print("Warning: failed to XInitThreads()")

from gnuradio import blocks
import pmt
from gnuradio import gnsslab
from gnuradio import gr
from gnuradio.filter import firdes
from gnuradio.fft import window
import sys
import signal
from PyQt5 import Qt
from argparse import ArgumentParser
from gnuradio.eng_arg import eng_float, intx
from gnuradio import eng_notation



from gnuradio import qtgui

class every_field(gr.top_block, Qt.QWidget):

    def __init__(self):
        gr.top_block.__init__(self, "Every field", catch_exceptions=True)
        Qt.QWidget.__init__(self)
        self.setWindowTitle("Every field")
        qtgui.util.check_set_qss()
        try:
            self.setWindowIcon(Qt.QIcon.fromTheme('gnuradio-grc'))
        except:
            pass
        self.top_scroll_layout = Qt.QVBoxLayout()
        self.setLayout(self.top_scroll_layout)
        self.top_scroll = Qt.QScrollArea()
        self.top_scroll.setFrameStyle(Qt.QFrame.NoFrame)
        self.top_scroll_layout.addWidget(self.top_scroll)
        self.top_scroll.setWidgetResizable(True)
        self.top_widget = Qt.QWidget()
        self.top_scroll.setWidget(self.top_widget)
        self.top_layout = Qt.QVBoxLayout(self.top_widget)
        self.top_grid_layout = Qt.QGridLayout()
        self.top_layout.addLayout(self.top_grid_layout)

        self.settings = Qt.QSettings("GNU Radio", "every_field")

        try:
            if StrictVersion(Qt.qVersion()) < StrictVersion("5.0.0"):
                self.restoreGeometry(self.settings.value("geometry").toByteArray())
            else:
                self.restoreGeometry(self.settings.value("geometry"))
        except:
            pass

        ##################################################
        # Variables
        ##################################################
        self.samp_rate = samp_rate = 25e6

        ##################################################
        # Blocks
        ##################################################

        self.strobe = blocks.message_strobe(pmt.intern("TEST"), 1000)
        self.scenario_b1_source_out0 = blocks.null_sink(gr.sizeof_gr_complex*1)
        self.scenario_b1_source = gnsslab.b1_source(
            output_type='complex',
            scenario='conditions.toml',
            samp_rate=40e6,
            center_freq=None,
            bandwidth=None,
            signals='',
            satellites='',
            b1c_satellites='',
            nav='',
            start='',
            offset_s=None,
            duration_s=None,
            position=None,
            trajectory='',
            mask_deg=None,
            ionosphere=None,
            troposphere=None,
            clock_offset_s=None,
            clock_drift_ppm=None,
            cn0_dbhz=None,
            b1a_cn0_dbhz=None,
            noise=None,
            noise_dbfs=None,
            seed=None,
            truth_rate_hz=None,
            muted_satellites='',
            echoes_on=None,
            gain_by_elevation=None,
            levels=None,
            outages=None,
            masks=None,
            echoes=None,
            range_errors=None,
            channels=None,
            latency_s=None,
            tx_time_s=None,
            backend=None,
            threads=None,
            devices=None,
        )
        self.plain_recording_source_out0 = blocks.null_sink(gr.sizeof_gr_complex*1)
        self.plain_recording_source = gnsslab.recording_source(
            path='open_sky.sigmf-meta',
            format='',
            samp_rate=None,
            center_freq=None,
            conjugate=False,
            repeat=False,
        )
        self.plain_recording_sink_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.plain_recording_sink = gnsslab.recording_sink(
            path='recording',
            format='cf32',
            input_type='complex',
            samp_rate=None,
            center_freq=None,
        )
        self.plain_rdss_traffic = gnsslab.rdss_traffic(
            samp_rate=samp_rate,
            burst_format='',
            schedule='',
            duration_s=None,
            bursts_per_s=20,
            terminals=100,
            payload_bytes=(20, 100),
            cn0_dbhz=(52, 55),
            frequency_max_hz=2000,
            seed=0,
        )
        self.plain_rdss_source_out0 = blocks.null_sink(gr.sizeof_gr_complex*1)
        self.plain_rdss_source = gnsslab.rdss_source(
            output_type='complex',
            samp_rate=samp_rate,
            burst_format='',
            gated=False,
            wait_for_sender=False,
            cn0_dbhz=55,
            noise=True,
            duration_s=None,
            late='send',
            tx_time_s=0,
            center_freq=1615.68e6,
            noise_dbfs=None,
            seed=0,
            backend='auto',
            threads=None,
            devices=None,
            latency_s=None,
        )
        self.plain_rdss_receiver_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.plain_rdss_receiver = gnsslab.rdss_receiver(
            samp_rate=samp_rate,
            burst_format='',
            codes='',
            subcarriers='',
            frequency_max_hz=2000,
            backend='auto',
            threads=None,
        )
        self.plain_pa_model_out0 = blocks.null_sink(gr.sizeof_gr_complex*1)
        self.plain_pa_model_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.plain_pa_model = gnsslab.pa_model(
            iq_gain=1.05,
            iq_phase_deg=3,
            lo_leakage=0.006+0.004j,
            memory=False,
            sent='',
            received='',
            backend='auto',
            threads=None,
        )
        self.plain_live_view = gnsslab.live_view(
            cn0_min_dbhz=20,
            cn0_max_dbhz=55,
            update_s=0.2,
        )
        self.top_layout.addWidget(self.plain_live_view.qwidget())
        self.plain_dpd_trainer_in2 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.plain_dpd_trainer_in1 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.plain_dpd_trainer_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.plain_dpd_trainer = gnsslab.dpd_trainer(
            samp_rate=samp_rate,
            method='indirect',
            orders=(5, 3),
            taps=[5],
            lead=0,
            gmp=None,
            limit=None,
            delay_samples=None,
            iterations=3,
            capture_samples=65536,
            previous='',
            path='',
            backend='auto',
        )
        self.plain_b1_source_out0 = blocks.null_sink(gr.sizeof_gr_complex*1)
        self.plain_b1_source = gnsslab.b1_source(
            output_type='complex',
            scenario='',
            samp_rate=samp_rate,
            center_freq=None,
            bandwidth=None,
            signals='',
            satellites='',
            b1c_satellites='',
            nav='',
            start='',
            offset_s=0,
            duration_s=None,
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
        self.plain_aph_dpd_out0 = blocks.null_sink(gr.sizeof_gr_complex*1)
        self.plain_aph_dpd_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.plain_aph_dpd = gnsslab.aph_dpd(
            coefficients='',
            samp_rate=None,
            latency_s=None,
            backend='auto',
            threads=None,
        )
        self.plain_acquisition_sink_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.plain_acquisition_sink = gnsslab.acquisition_sink(
            input_type='complex',
            samp_rate=samp_rate,
            center_freq=None,
            signals='',
            satellites='',
            dwell_s=0.1,
            interval_s=None,
            live=True,
            doppler_max_hz=6000,
            doppler_step_hz=None,
            pfa=(1e-4),
            b1c_data=False,
            search_rate=None,
            backend='auto',
            threads=None,
        )
        self.filled_recording_source_out0 = blocks.null_sink(gr.sizeof_gr_complex*1)
        self.filled_recording_source = gnsslab.recording_source(
            path='open_sky.sigmf-data',
            format='ci8',
            samp_rate=4e6,
            center_freq=1561.098e6,
            conjugate=True,
            repeat=True,
        )
        self.filled_recording_sink_in0 = blocks.null_source(gr.sizeof_short*2)
        self.filled_recording_sink = gnsslab.recording_sink(
            path='filled',
            format='ci16',
            input_type='sc16',
            samp_rate=5e6,
            center_freq=1561.098e6,
        )
        self.filled_rdss_traffic = gnsslab.rdss_traffic(
            samp_rate=500e3,
            burst_format='format.toml',
            schedule='schedule.csv',
            duration_s=1,
            bursts_per_s=10,
            terminals=4,
            payload_bytes=(2, 8),
            cn0_dbhz=(58, 60),
            frequency_max_hz=1000,
            seed=6,
        )
        self.filled_rdss_source_out0 = blocks.null_sink(gr.sizeof_short*2)
        self.filled_rdss_source = gnsslab.rdss_source(
            output_type='sc16',
            samp_rate=500e3,
            burst_format='format.toml',
            gated=True,
            wait_for_sender=True,
            cn0_dbhz=60,
            noise=False,
            duration_s=1,
            late='drop',
            tx_time_s=2,
            center_freq=1616e6,
            noise_dbfs=-25,
            seed=4,
            backend='cpu',
            threads=1,
            devices=0,
            latency_s=0.1,
        )
        self.filled_rdss_receiver_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.filled_rdss_receiver = gnsslab.rdss_receiver(
            samp_rate=500e3,
            burst_format='format.toml',
            codes='0,3',
            subcarriers='0,1',
            frequency_max_hz=1800,
            backend='cpu',
            threads=1,
        )
        self.filled_pa_model_out0 = blocks.null_sink(gr.sizeof_gr_complex*1)
        self.filled_pa_model_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.filled_pa_model = gnsslab.pa_model(
            iq_gain=1.02,
            iq_phase_deg=1,
            lo_leakage=0.001j,
            memory=True,
            sent='sent.npy',
            received='received.npy',
            backend='cpu',
            threads=1,
        )
        self.filled_live_view = gnsslab.live_view(
            cn0_min_dbhz=25,
            cn0_max_dbhz=50,
            update_s=0.5,
        )
        self.top_grid_layout.addWidget(self.filled_live_view.qwidget(), 0, 0, 1, 1)
        for r in range(0, 1):
            self.top_grid_layout.setRowStretch(r, 1)
        for c in range(0, 1):
            self.top_grid_layout.setColumnStretch(c, 1)
        self.filled_dpd_trainer_in2 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.filled_dpd_trainer_in1 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.filled_dpd_trainer_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.filled_dpd_trainer = gnsslab.dpd_trainer(
            samp_rate=61.44e6,
            method='direct',
            orders=(7, 1),
            taps=[4],
            lead=1,
            gmp=(1, 1, 1, 0),
            limit=0.9,
            delay_samples=3.5,
            iterations=2,
            capture_samples=20000,
            previous='dpd.json',
            path='trained.json',
            backend='cpu',
        )
        self.filled_b1_source_out0 = blocks.null_sink(gr.sizeof_short*2)
        self.filled_b1_source = gnsslab.b1_source(
            output_type='sc16',
            scenario='conditions.toml',
            samp_rate=50e6,
            center_freq=1573e6,
            bandwidth=45e6,
            signals='B1I,B1C,B1A',
            satellites='C23,C38,C59',
            b1c_satellites='C23',
            nav='sky.rnx',
            start='2024-05-05T06:10:00',
            offset_s=0.5,
            duration_s=0.01,
            position=(31, 115, 60),
            trajectory='line,speed_m_s=20',
            mask_deg=-90,
            ionosphere='off',
            troposphere='off',
            clock_offset_s=0.001,
            clock_drift_ppm=2,
            cn0_dbhz=47,
            b1a_cn0_dbhz=44,
            noise=False,
            noise_dbfs=-20,
            seed=5,
            truth_rate_hz=10,
            muted_satellites='C38',
            echoes_on=False,
            gain_by_elevation=[(5, -9), (60, 0)],
            levels=[{'time_s': 1, 'cn0_dbhz': 40}],
            outages=[{'from_s': 2, 'until_s': 3}],
            masks=[{'from_deg': 0, 'to_deg': 90}],
            echoes=[{'delay_m': 50}],
            range_errors=[{'step_m': 10}],
            channels=[{'satellite': 'C11', 'doppler_hz': 100}],
            latency_s=0.02,
            tx_time_s=1.5,
            backend='cpu',
            threads=1,
            devices=0,
        )
        self.filled_aph_dpd_out0 = blocks.null_sink(gr.sizeof_gr_complex*1)
        self.filled_aph_dpd_in0 = blocks.null_source(gr.sizeof_gr_complex*1)
        self.filled_aph_dpd = gnsslab.aph_dpd(
            coefficients='dpd.json',
            samp_rate=61.44e6,
            latency_s=0.02,
            backend='cpu',
            threads=1,
        )
        self.filled_acquisition_sink_in0 = blocks.null_source(gr.sizeof_float*1)
        self.filled_acquisition_sink = gnsslab.acquisition_sink(
            input_type='float',
            samp_rate=16e6,
            center_freq=1571.42e6,
            signals='L1CA',
            satellites='G01,G02',
            dwell_s=0.01,
            interval_s=2,
            live=False,
            doppler_max_hz=4000,
            doppler_step_hz=250,
            pfa=(1e-3),
            b1c_data=True,
            search_rate=4e6,
            backend='cpu',
            threads=1,
        )
        self.discard = blocks.message_debug(True)


        ##################################################
        # Connections
        ##################################################
        self.msg_connect((self.filled_acquisition_sink, 'results'), (self.discard, 'store'))
        self.msg_connect((self.filled_aph_dpd, 'status'), (self.discard, 'store'))
        self.msg_connect((self.filled_b1_source, 'status'), (self.discard, 'store'))
        self.msg_connect((self.filled_b1_source, 'truth'), (self.discard, 'store'))
        self.msg_connect((self.filled_dpd_trainer, 'coefficients'), (self.discard, 'store'))
        self.msg_connect((self.filled_dpd_trainer, 'status'), (self.discard, 'store'))
        self.msg_connect((self.filled_rdss_receiver, 'bursts'), (self.discard, 'store'))
        self.msg_connect((self.filled_rdss_source, 'status'), (self.discard, 'store'))
        self.msg_connect((self.filled_rdss_traffic, 'bursts'), (self.discard, 'store'))
        self.msg_connect((self.plain_acquisition_sink, 'results'), (self.discard, 'store'))
        self.msg_connect((self.plain_aph_dpd, 'status'), (self.discard, 'store'))
        self.msg_connect((self.plain_b1_source, 'truth'), (self.discard, 'store'))
        self.msg_connect((self.plain_b1_source, 'status'), (self.discard, 'store'))
        self.msg_connect((self.plain_dpd_trainer, 'coefficients'), (self.discard, 'store'))
        self.msg_connect((self.plain_dpd_trainer, 'status'), (self.discard, 'store'))
        self.msg_connect((self.plain_rdss_receiver, 'bursts'), (self.discard, 'store'))
        self.msg_connect((self.plain_rdss_source, 'status'), (self.discard, 'store'))
        self.msg_connect((self.plain_rdss_traffic, 'bursts'), (self.discard, 'store'))
        self.msg_connect((self.scenario_b1_source, 'truth'), (self.discard, 'store'))
        self.msg_connect((self.scenario_b1_source, 'status'), (self.discard, 'store'))
        self.msg_connect((self.strobe, 'strobe'), (self.filled_aph_dpd, 'coefficients'))
        self.msg_connect((self.strobe, 'strobe'), (self.filled_b1_source, 'control'))
        self.msg_connect((self.strobe, 'strobe'), (self.filled_live_view, 'results'))
        self.msg_connect((self.strobe, 'strobe'), (self.filled_live_view, 'truth'))
        self.msg_connect((self.strobe, 'strobe'), (self.filled_rdss_source, 'bursts'))
        self.msg_connect((self.strobe, 'strobe'), (self.filled_recording_sink, 'truth'))
        self.msg_connect((self.strobe, 'strobe'), (self.plain_aph_dpd, 'coefficients'))
        self.msg_connect((self.strobe, 'strobe'), (self.plain_b1_source, 'control'))
        self.msg_connect((self.strobe, 'strobe'), (self.plain_live_view, 'truth'))
        self.msg_connect((self.strobe, 'strobe'), (self.plain_live_view, 'results'))
        self.msg_connect((self.strobe, 'strobe'), (self.plain_rdss_source, 'bursts'))
        self.msg_connect((self.strobe, 'strobe'), (self.plain_recording_sink, 'truth'))
        self.msg_connect((self.strobe, 'strobe'), (self.scenario_b1_source, 'control'))
        self.connect((self.filled_acquisition_sink_in0, 0), (self.filled_acquisition_sink, 0))
        self.connect((self.filled_aph_dpd, 0), (self.filled_aph_dpd_out0, 0))
        self.connect((self.filled_aph_dpd_in0, 0), (self.filled_aph_dpd, 0))
        self.connect((self.filled_b1_source, 0), (self.filled_b1_source_out0, 0))
        self.connect((self.filled_dpd_trainer_in0, 0), (self.filled_dpd_trainer, 0))
        self.connect((self.filled_dpd_trainer_in1, 0), (self.filled_dpd_trainer, 1))
        self.connect((self.filled_dpd_trainer_in2, 0), (self.filled_dpd_trainer, 2))
        self.connect((self.filled_pa_model, 0), (self.filled_pa_model_out0, 0))
        self.connect((self.filled_pa_model_in0, 0), (self.filled_pa_model, 0))
        self.connect((self.filled_rdss_receiver_in0, 0), (self.filled_rdss_receiver, 0))
        self.connect((self.filled_rdss_source, 0), (self.filled_rdss_source_out0, 0))
        self.connect((self.filled_recording_sink_in0, 0), (self.filled_recording_sink, 0))
        self.connect((self.filled_recording_source, 0), (self.filled_recording_source_out0, 0))
        self.connect((self.plain_acquisition_sink_in0, 0), (self.plain_acquisition_sink, 0))
        self.connect((self.plain_aph_dpd, 0), (self.plain_aph_dpd_out0, 0))
        self.connect((self.plain_aph_dpd_in0, 0), (self.plain_aph_dpd, 0))
        self.connect((self.plain_b1_source, 0), (self.plain_b1_source_out0, 0))
        self.connect((self.plain_dpd_trainer_in0, 0), (self.plain_dpd_trainer, 0))
        self.connect((self.plain_dpd_trainer_in1, 0), (self.plain_dpd_trainer, 1))
        self.connect((self.plain_dpd_trainer_in2, 0), (self.plain_dpd_trainer, 2))
        self.connect((self.plain_pa_model, 0), (self.plain_pa_model_out0, 0))
        self.connect((self.plain_pa_model_in0, 0), (self.plain_pa_model, 0))
        self.connect((self.plain_rdss_receiver_in0, 0), (self.plain_rdss_receiver, 0))
        self.connect((self.plain_rdss_source, 0), (self.plain_rdss_source_out0, 0))
        self.connect((self.plain_recording_sink_in0, 0), (self.plain_recording_sink, 0))
        self.connect((self.plain_recording_source, 0), (self.plain_recording_source_out0, 0))
        self.connect((self.scenario_b1_source, 0), (self.scenario_b1_source_out0, 0))


    def closeEvent(self, event):
        self.settings = Qt.QSettings("GNU Radio", "every_field")
        self.settings.setValue("geometry", self.saveGeometry())
        self.stop()
        self.wait()

        event.accept()

    def get_samp_rate(self):
        return self.samp_rate

    def set_samp_rate(self, samp_rate):
        self.samp_rate = samp_rate




def main(top_block_cls=every_field, options=None):

    if StrictVersion("4.5.0") <= StrictVersion(Qt.qVersion()) < StrictVersion("5.0.0"):
        style = gr.prefs().get_string('qtgui', 'style', 'raster')
        Qt.QApplication.setGraphicsSystem(style)
    qapp = Qt.QApplication(sys.argv)

    tb = top_block_cls()

    tb.start()

    tb.show()

    def sig_handler(sig=None, frame=None):
        tb.stop()
        tb.wait()

        Qt.QApplication.quit()

    signal.signal(signal.SIGINT, sig_handler)
    signal.signal(signal.SIGTERM, sig_handler)

    timer = Qt.QTimer()
    timer.start(500)
    timer.timeout.connect(lambda: None)

    qapp.exec_()

if __name__ == '__main__':
    main()
