id: gnsslab_radio_sink
label: 'Radio Sink: USRP (UHD), HackRF (Soapy)'
category: '[GNSS Lab]/Files and Radios'
flags: [python, throttle]

parameters:
- {id: radio, label: Radio, dtype: string, default: 'uhd:serial=',
   options: ['uhd:serial=', 'uhd:addr=', 'soapy:driver=hackrf', 'soapy:driver=bladerf',
             'soapy:driver=plutosdr', 'soapy:driver=lime']}
- {id: gain_db, label: Gain (dB), dtype: raw, default: None,
   options: [None], option_labels: [Its lowest]}
- {id: antenna, label: Antenna Port, dtype: string, default: '', options: ['', TX/RX],
   option_labels: [The radio's default], hide: "${ 'none' if antenna else 'part' }"}
- {id: clock_source, label: Clock Source, dtype: string, default: '', options: ['', internal, external, gpsdo],
   option_labels: [The radio's default], hide: "${ 'none' if clock_source else 'part' }"}
- {id: channels, label: Channels, dtype: int, default: '1', hide: part}
- {id: input_type, label: Input Type, dtype: enum, default: complex, options: [complex, sc16],
   option_labels: [Complex float32, Complex int16], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: "${ 'none' if samp_rate is not None else 'part' }"}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: "${ 'none' if center_freq is not None else 'part' }"}
- {id: latency_s, label: Latency (s), dtype: raw, default: '0.2', hide: part}
- {id: radio_time, label: Timed Bursts Count From, category: Advanced, dtype: bool, default: 'False',
   options: ['False', 'True'], option_labels: [The start of the run, The radio's time 0], hide: part}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('radio_sink', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

inputs:
- {domain: stream, dtype: '${ input_type }', multiplicity: '${ channels }'}

outputs:
- {domain: message, id: status, optional: true}

asserts:
- ${ 1 <= channels <= 32 }
- ${ samp_rate is None or isinstance(samp_rate, str) or samp_rate >= 1 }
- ${ center_freq is None or isinstance(center_freq, str) or center_freq >= 0 }
- ${ latency_s is None or isinstance(latency_s, str) or 1e-3 <= latency_s <= 10 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.radio_sink(
        radio=${radio},
        gain_db=${str(gain_db) or None},
        antenna=${antenna},
        clock_source=${clock_source},
        channels=${channels},
        input_type='${input_type}',
        samp_rate=${str(samp_rate) or None},
        center_freq=${str(center_freq) or None},
        latency_s=${str(latency_s) or None},
        radio_time=${radio_time},
    )
  callbacks:
  - set_gain_db(${gain_db})

documentation: |-
    Transmits through a USRP, or through SoapySDR to a HackRF, bladeRF, Pluto or Lime. Use a cable and attenuators, or a shielded box. Never connect an antenna.

    Ports:
    in: I + jQ, with full scale at 1. Gated and timed streams need UHD.
    status: the events tuned, progress, underrun and late, each with sent_samples, clipped_samples, underruns and late_bursts so far. A QT GUI Satellite View shows them.

    Fields:
    Radio: names one radio, as in uhd:serial=31A2B3C, uhd:addr=192.168.10.2 or soapy:driver=hackrf.
    Gain: it can be changed while the flowgraph runs.
    Channels: the number of inputs. They go to the radio's first channels, in step.
    Sample Rate, Centre: they come from the first sample's tags. Give them if a block in between resamples or retunes. The run ends if the radio grants others, or stops taking samples.
    Latency: the signal that is kept ready for the radio.
    Timed Bursts Count From: what a tx_time tag means. The start of the run is 0.25 s after the flowgraph starts. The radio's time 0 is that of its own clock, which you set.

    Example:
    Connect a GNSS Source, and complete Radio with your USRP's serial number. The example b1_uhd takes it from its command line.

file_format: 1
