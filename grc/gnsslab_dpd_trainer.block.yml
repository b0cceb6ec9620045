id: gnsslab_dpd_trainer
label: DPD Trainer
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: samp_rate, label: Sample Rate (Hz), dtype: real, default: samp_rate, hide: part}
- {id: method, label: Method, dtype: enum, default: indirect, options: [indirect, direct],
   option_labels: [Indirect learning, Direct (noisy feedback)]}
- {id: orders, label: 'Orders (p, q)', dtype: int_vector, default: '(5, 3)'}
- {id: taps, label: Taps, dtype: int_vector, default: '[5]'}
- {id: iterations, label: Iterations, dtype: int, default: '3'}
- {id: path, label: Save To, dtype: file_save, default: '', hide: "${ 'none' if path else 'part' }"}

- {id: previous, label: Predistorter's File, category: Advanced, dtype: file_open, default: '', hide: part}
- {id: capture_samples, label: Capture (samples), category: Advanced, dtype: int, default: '65536', hide: part}
- {id: lead, label: Lead Taps, category: Advanced, dtype: int, default: '0', hide: part}
- {id: gmp, label: 'GMP (powers, lags, taps, lead)', category: Advanced, dtype: raw, default: None, hide: part}
- {id: limit, label: Output Limit, category: Advanced, dtype: raw, default: None, hide: part}
- {id: delay_samples, label: Feedback Delay (samples), category: Advanced, dtype: raw, default: None, hide: part}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [Automatic, GPU (CUDA), CPU], hide: part}

inputs:
- {domain: stream, label: original, dtype: complex}
- {domain: stream, label: sent, dtype: complex}
- {domain: stream, label: received, dtype: complex}

outputs:
- {domain: message, id: coefficients, optional: true}
- {domain: message, id: status, optional: true}

asserts:
- ${ samp_rate >= 1 }
- ${ len(orders) == 2 and orders[0] % 2 == 1 and (orders[1] == 0 or orders[1] % 2 == 1) }
- ${ 1 <= min(taps) and max(taps) <= 64 }
- ${ 0 <= lead < max(taps) }
- ${ iterations >= 0 }
- ${ 2000 <= capture_samples <= 2**24 }
- ${ limit is None or limit > 0 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.dpd_trainer(
        samp_rate=${samp_rate},
        method='${method}',
        orders=${orders},
        taps=${taps},
        lead=${lead},
        gmp=${gmp},
        limit=${limit},
        delay_samples=${delay_samples},
        iterations=${iterations},
        capture_samples=${capture_samples},
        previous=${previous},
        path=${path},
        backend='${backend}',
    )

documentation: |-
    Trains an APH Predistorter while the flowgraph runs, on a thread of its own.

    original: the predistorter's input.
    sent: its output, with its tags.
    received: the feedback from the amplifier, at the same rate. Its gain, phase, frequency offset and delay are found; the delay must be under half a capture.

    coefficients: connect it to the predistorter. If that starts from a file, give the file here too.
    status: one dictionary a capture, with event (accepted, kept, refused, finished), reason, iteration and sample; unless refused, also the measured aclr_db, nmse_db, image_db, lo_db, power_db, delay_samples, gain and frequency_offset_hz.

    Orders: the highest odd order of the main branches, and of the conjugate ones (0 for none).
    Iterations: 0 trains without end. After the last, one more capture checks the result.
    Output limit: None sets one where the amplifier is seen to saturate.

file_format: 1
