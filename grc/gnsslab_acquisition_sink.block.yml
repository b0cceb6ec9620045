id: gnsslab_acquisition_sink
label: Acquisition Sink
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: input_type, label: Input Type, dtype: enum, default: complex, options: [complex, float],
   option_labels: [Complex, Real at an IF], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: ''}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: ''}
- {id: signals, label: Signals, dtype: string, default: '', options: ['', L1CA, E1, B1I, B1C, 'B1I,B1C', L5, E5a, B2a, B3I],
   option_labels: [All that fit, GPS L1 C/A, Galileo E1, B1I, B1C, B1I and B1C, GPS L5, Galileo E5a, B2a, B3I]}
- {id: satellites, label: Satellites, dtype: string, default: '', hide: part}
- {id: dwell_s, label: Dwell (s), dtype: real, default: '0.1'}
- {id: interval_s, label: Interval (s), dtype: raw, default: None}
- {id: live, label: When Busy, dtype: raw, default: None, options: [None, 'True', 'False'],
   option_labels: [Skip only for a radio, Skip, Wait], hide: part}

- {id: doppler_max_hz, label: Doppler Range (±Hz), category: Advanced, dtype: real, default: '6000', hide: part}
- {id: doppler_step_hz, label: Largest Doppler Step (Hz), category: Advanced, dtype: raw, default: None, hide: part}
- {id: pfa, label: False Alarm Probability, category: Advanced, dtype: real, default: 1e-4, hide: part}
- {id: b1c_data, label: B1C Components, category: Advanced, dtype: bool, default: 'False',
   options: ['False', 'True'], option_labels: [Pilot, Pilot and data], hide: part}
- {id: search_rate, label: Search Rate (Hz), category: Advanced, dtype: raw, default: None, hide: part}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [Automatic, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None, hide: part}

inputs:
- {domain: stream, dtype: '${ input_type }'}

outputs:
- {domain: message, id: results, optional: true}

asserts:
- ${ doppler_step_hz is None or isinstance(doppler_step_hz, str) or doppler_step_hz > 0 }
- ${ search_rate is None or isinstance(search_rate, str) or 0 < search_rate <= 50e6 }
- ${ center_freq is None or isinstance(center_freq, str) or center_freq >= 0 }
- ${ samp_rate is None or isinstance(samp_rate, str) or 2e6 <= samp_rate <= 1e9 }
- ${ 1e-4 <= dwell_s <= 1 }
- ${ not interval_s or isinstance(interval_s, str) or interval_s >= dwell_s }
- ${ 0 <= doppler_max_hz <= 100e3 }
- ${ 0 < pfa <= 0.9 }
- ${ threads is None or 0 <= threads <= 1024 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.acquisition_sink(
        input_type='${input_type}',
        samp_rate=${str(samp_rate) or None},
        center_freq=${str(center_freq) or None},
        signals=${signals},
        satellites=${satellites},
        dwell_s=${dwell_s},
        interval_s=${interval_s},
        live=${live},
        doppler_max_hz=${doppler_max_hz},
        doppler_step_hz=${doppler_step_hz},
        pfa=${pfa},
        b1c_data=${b1c_data},
        search_rate=${search_rate},
        backend='${backend}',
        threads=${threads},
    )

documentation: |-
    Searches code offset and Doppler for GPS, Galileo and BeiDou satellites.

    Input: I + jQ at any scale, or real samples at an IF. The centre frequency is the radio frequency at 0 Hz. Left empty, it and the sample rate come from the stream's tags. A stream with no tags needs its rate, and is taken to be centred on the signals' carrier. No search spans a gap or a retune.

    results: one dictionary for each signal and satellite searched, with signal, satellite, detected, code_offset_s (from the window's first sample to the next start of a code period), doppler_hz (positive while the satellite approaches), cn0_dbhz, sample (the window's first, counting lost samples too) and skipped_samples.

    Interval: None searches once, and 0 every window. Satellites: a list such as G05,C19, or empty for all. The false alarm probability is for one satellite's whole grid.

file_format: 1
