id: gnsslab_radio_sink
label: Radio Sink
category: '[GNSS Lab]'
flags: [python, throttle]

parameters:
- {id: radio, label: Radio, dtype: string, default: ''}
- {id: gain_db, label: Gain (dB), dtype: raw, default: None}
- {id: antenna, label: Antenna Port, dtype: string, default: '', hide: part}
- {id: clock_source, label: Clock Source, dtype: string, default: '', hide: part}
- {id: input_type, label: Input Type, dtype: enum, default: complex, options: [complex, sc16],
   option_labels: [Complex float32, Complex int16], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: None, hide: part}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: None, hide: part}
- {id: latency_s, label: Latency (s), dtype: raw, default: '0.2', hide: part}
- {id: radio_time, label: Times Are the Radio's, dtype: bool, default: 'False', hide: part}

inputs:
- {domain: stream, dtype: '${ input_type }'}

outputs:
- {domain: message, id: status, optional: true}

asserts:
- ${ samp_rate is None or isinstance(samp_rate, str) or samp_rate >= 1 }
- ${ center_freq is None or isinstance(center_freq, str) or center_freq >= 0 }
- ${ latency_s is None or isinstance(latency_s, str) or 1e-3 <= latency_s <= 10 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.radio_sink(
        radio=${radio},
        gain_db=${gain_db},
        antenna=${antenna},
        clock_source=${clock_source},
        input_type='${input_type}',
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        latency_s=${latency_s},
        radio_time=${radio_time},
    )
  callbacks:
  - set_gain_db(${gain_db})

documentation: |-
    Transmits through a USRP, or through SoapySDR to a HackRF, bladeRF, Pluto or Lime. Use a cable and attenuators, or a shielded box. Never connect an antenna.

    Input: I + jQ, with full scale at 1.
    status: the events tuned, progress, underrun and late, each with the counts so far.

    Radio names one, as in uhd:serial=31A2B3C, uhd:addr=192.168.10.2 or soapy:driver=hackrf. A gain of None is its lowest.

    With None, the sample rate and centre frequency come from the first sample's tags. Give them here if a block in between resamples or retunes. The run ends if the radio grants others, or stops taking samples.

    Gated and timed streams need UHD. Their tx_time counts from the start of the run, unless Times Are the Radio's.

file_format: 1
