id: gnsslab_dpd_trainer
label: Predistortion Trainer (DPD)
category: '[GNSS Lab]/Predistortion'
flags: [python]

parameters:
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: "${ 'none' if samp_rate is not None else 'part' }"}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: "${ 'none' if center_freq is not None else 'part' }"}
- {id: method, label: Method, dtype: enum, default: auto, options: [auto, indirect, direct],
   option_labels: [Automatic, Indirect learning, Direct learning]}
- {id: orders, label: 'Orders (p, q)', dtype: raw, default: '(5, 3)',
   options: ['(5, 3)', '(7, 3)', '(9, 5)', "'auto'"], option_labels: ['5, 3', '7, 3', '9, 5', Automatic]}
- {id: taps, label: Taps, dtype: int_vector, default: '[5]', hide: "${ 'all' if str(orders).lower() == 'auto' else 'none' }"}
- {id: iterations, label: Iterations, dtype: int, default: '3', options: ['0'], option_labels: [No end]}
- {id: path, label: Save To, dtype: file_save, default: '', hide: "${ 'none' if path else 'part' }"}

- {id: feedback_rate, label: Sample Rate (Hz), category: Feedback, dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: part}
- {id: feedback_bandwidth_hz, label: Bandwidth (Hz), category: Feedback, dtype: raw, default: None,
   options: [None], option_labels: [Find it], hide: part}
- {id: delay_samples, label: Delay (samples), category: Feedback, dtype: raw, default: None,
   options: [None], option_labels: [Find it], hide: part}

- {id: channel_width_hz, label: Width (Hz), category: Channels, dtype: raw, default: None,
   options: [None], option_labels: [99% of the power], hide: part}
- {id: channel_spacing_hz, label: Spacing (Hz), category: Channels, dtype: raw, default: None,
   options: [None], option_labels: [10/9 of the width], hide: part}
- {id: carriers_hz, label: Carriers (Hz), category: Channels, dtype: raw, default: None,
   options: [None], option_labels: [One amid the signal], hide: part}

- {id: previous, label: Predistorter's File, category: Advanced, dtype: file_open, default: '', hide: part}
- {id: capture_samples, label: Capture (samples), category: Advanced, dtype: int, default: '65536', hide: part}
- {id: lead, label: Lead Taps, category: Advanced, dtype: int, default: '0',
   hide: "${ 'all' if str(orders).lower() == 'auto' else 'part' }"}
- {id: gmp, label: GMP Terms, category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [None], hide: "${ 'all' if str(orders).lower() == 'auto' else 'part' }"}
- {id: limit, label: Output Limit, category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [At saturation], hide: part}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [GPU if there is one, GPU (CUDA), CPU], hide: part}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('dpd_trainer', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

inputs:
- {domain: stream, label: original, dtype: complex}
- {domain: stream, label: sent, dtype: complex}
- {domain: stream, label: received, dtype: complex}

outputs:
- {domain: message, id: coefficients, optional: true}
- {domain: message, id: status, optional: true}

asserts:
- ${ samp_rate is None or isinstance(samp_rate, str) or samp_rate >= 1 }
- ${ center_freq is None or isinstance(center_freq, str) or center_freq >= 0 }
- ${ feedback_rate is None or isinstance(feedback_rate, str) or feedback_rate >= 1 }
- ${ feedback_bandwidth_hz is None or isinstance(feedback_bandwidth_hz, str) or feedback_bandwidth_hz >= 1 }
- ${ channel_width_hz is None or isinstance(channel_width_hz, str) or channel_width_hz >= 1 }
- ${ isinstance(orders, str) or (len(orders) == 2 and orders[0] % 2 == 1 and (orders[1] == 0 or orders[1] % 2 == 1)) }
- ${ 1 <= min(taps) and max(taps) <= 64 }
- ${ 0 <= lead < max(taps) }
- ${ iterations >= 0 }
- ${ 2000 <= capture_samples <= 2**24 }
- ${ limit is None or limit > 0 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.dpd_trainer(
        samp_rate=${str(samp_rate) or None},
        center_freq=${str(center_freq) or None},
        feedback_rate=${str(feedback_rate) or None},
        feedback_bandwidth_hz=${str(feedback_bandwidth_hz) or None},
        channel_width_hz=${str(channel_width_hz) or None},
        channel_spacing_hz=(${str(channel_spacing_hz) or None}),
        carriers_hz=(${str(carriers_hz) or None}),
        method='${method}',
        orders=(${str(orders) or None}),
        taps=(${taps}),
        lead=${lead},
        gmp=(${str(gmp) or None}),
        limit=${str(limit) or None},
        delay_samples=${str(delay_samples) or None},
        iterations=${iterations},
        capture_samples=${capture_samples},
        previous=${previous},
        path=${path},
        backend='${backend}',
    )

documentation: |-
    Trains an APH predistorter while the flowgraph runs, on a thread of its own.

    Ports:
    original: the predistorter's input.
    sent: its output, with its tags.
    received: the feedback from the amplifier. Its gain, phase, frequency offset, clock error and delay, of up to 1 s, are found. Tune the receiver off the carrier, by 100 kHz or so: only then can its own image and DC be told from the transmitter's.
    coefficients: connect it to the predistorter. If that starts from a file, give the file here too, on the Advanced tab.
    status: a dictionary for each capture, with event (accepted, kept, refused, finished), reason, iteration and sample. Unless refused, it also has the measured aclr_db, aclr_limited_by, nmse_db, image_db, lo_db and power_db, what was found of the feedback, and notes. A figure that the feedback cannot show is NaN.

    Fields:
    Sample Rate, Centre: give them only for streams with no rx_rate and rx_freq tags. Feedback with no tag has the sent signal's rate.
    Orders: the highest odd order of the main branches, and of the conjugate ones (0 for none). Automatic chooses taps, lead and GMP terms too.
    Iterations: after the last, one more capture checks the result.
    Channels: those over which ACLR is measured. Carriers are counted from 0 Hz, as in -5e6, 5e6.
    GMP Terms: even orders and cross terms, as powers, lags, taps, lead.
    Output Limit: an amplitude, with full scale at 1.

    Example:
    The example dpd_loop connects all three inputs around a Power Amplifier Model, and saves dpd_loop.json.

file_format: 1
