id: gnsslab_acquisition_sink
label: 'Acquisition Sink: BeiDou, GPS, Galileo'
category: '[GNSS Lab]/Satellites'
flags: [python]

parameters:
- {id: input_type, label: Input Type, dtype: enum, default: complex, options: [complex, float],
   option_labels: [Complex, Real at an IF], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream]}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: "${ 'none' if center_freq is not None else 'part' }"}
- {id: signals, label: Signals, dtype: string, default: '',
   options: ['', L1CA, E1, B1I, B1C, 'B1I,B1C', 'B1C,L1CA,E1', L5, E5a, B2a, 'L5,E5a,B2a', B3I],
   option_labels: [All in the band, GPS L1 C/A, Galileo E1, BeiDou B1I, BeiDou B1C, BeiDou B1I and B1C,
                   'B1C, L1 C/A and E1', GPS L5, Galileo E5a, BeiDou B2a, 'L5, E5a and B2a', BeiDou B3I]}
- {id: satellites, label: Satellites, dtype: string, default: '', options: [''], option_labels: [All],
   hide: "${ 'none' if satellites else 'part' }"}
- {id: dwell_s, label: Dwell (s), dtype: real, default: '0.1'}
- {id: interval_s, label: Interval (s), dtype: raw, default: None,
   options: [None, '0'], option_labels: [Search once, Every window]}
- {id: live, label: When Busy, dtype: raw, default: None, options: [None, 'True', 'False'],
   option_labels: [Skip only for a radio, Skip, Wait], hide: part}

- {id: doppler_max_hz, label: Doppler Range (±Hz), category: Search, dtype: real, default: '6000', hide: part}
- {id: doppler_step_hz, label: Doppler Step (Hz), category: Search, dtype: raw, default: None,
   options: [None], option_labels: [To suit each signal], hide: part}
- {id: pfa, label: False Alarm Probability, category: Search, dtype: real, default: 1e-4, hide: part}
- {id: b1c_data, label: 'With a Pilot, Use', category: Search, dtype: bool, default: 'False',
   options: ['False', 'True'], option_labels: [Pilot, Pilot and data], hide: part}
- {id: search_rate, label: Search Rate (Hz), category: Search, dtype: raw, default: None,
   options: [None], option_labels: [2 to 4 offsets a chip], hide: part}

- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [GPU if there is one, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [One a core], hide: "${ 'all' if backend == 'cuda' else 'part' }"}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('acquisition_sink', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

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
        interval_s=${str(interval_s) or None},
        live=${str(live) or None},
        doppler_max_hz=${doppler_max_hz},
        doppler_step_hz=${str(doppler_step_hz) or None},
        pfa=${pfa},
        b1c_data=${b1c_data},
        search_rate=${str(search_rate) or None},
        backend='${backend}',
        threads=${str(threads) or None},
    )

documentation: |-
    Finds the GPS, Galileo and BeiDou satellites in a stream, with the code offset, Doppler and C/N0 of each.

    Ports:
    in: I + jQ at any scale, or real samples at an IF. No search spans a gap or a retune.
    results: a dictionary for each signal and satellite searched, with signal, satellite, detected, code_offset_s (from the window's first sample to the next start of a code period), doppler_hz (positive while the satellite approaches), cn0_dbhz, sample (the window's first, counting lost samples too) and skipped_samples.

    Fields:
    Sample Rate, Centre: the centre is the radio frequency at 0 Hz. Radios and this module's sources put both in the stream's tags. A stream with no tags needs its rate, and is taken to be centred on the signals' carrier.
    Satellites: a list such as C19,G01-G12,Galileo.
    Dwell: the length of signal in one search. Longer finds weaker signals.
    Interval: the time from one search to the next.
    When Busy: skip windows, or hold the stream back and miss nothing.
    Doppler Step: the largest that may be used.
    False Alarm Probability: for one satellite's whole search.
    With a Pilot, Use: which components of B1C, E1, L5, E5a and B2a to search.

    Example:
    Connect a GNSS Source to in, and results to a QT GUI Satellite View. No field needs changing. The example acquire_from_file searches a recording.

file_format: 1
