id: gnsslab_aph_dpd
label: APH Predistorter
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: coefficients, label: Coefficient File, dtype: file_open, default: ''}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: '', hide: part}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: '', hide: part}
- {id: latency_s, label: Latency (s), category: Advanced, dtype: raw, default: None, hide: part}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [Automatic, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None, hide: part}

inputs:
- {domain: stream, dtype: complex}
- {domain: message, id: coefficients, optional: true}

outputs:
- {domain: stream, dtype: complex}
- {domain: message, id: status, optional: true}

asserts:
- ${ samp_rate is None or isinstance(samp_rate, str) or samp_rate >= 1 }
- ${ center_freq is None or isinstance(center_freq, str) or center_freq >= 0 }
- ${ latency_s is None or (bool(samp_rate) and 0.001 <= latency_s <= 10) }
- ${ threads is None or 0 <= threads <= 1024 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.aph_dpd(
        coefficients=${coefficients},
        samp_rate=${str(samp_rate) or None},
        center_freq=${str(center_freq) or None},
        latency_s=${latency_s},
        backend='${backend}',
        threads=${threads},
    )
  callbacks:
  - set_coefficients(${coefficients}, strict=False)

documentation: |-
    Cancels a transmitter's distortion, I/Q imbalance and LO leakage, with coefficients from "gnsslab dpd train" or a DPD Trainer. With none it passes samples through.

    Input and output: I + jQ, at the scale of the captures that it was trained on. Output n belongs to input n and tags keep their places. Lead taps add latency, never a shift. History restarts at tx_sob. A signal within full scale stays within it.

    Sample Rate and Centre: leave them empty for a stream with rx_rate and rx_freq tags. Coefficients that were trained at another rate, frequency or scale are refused.

    coefficients: a file's path, its contents as a dictionary, or a dictionary with either under "coefficients" and, under "sample", the sample from which they apply. Their first sample is tagged dpd_coefficients. Bad ones are refused with a warning, and the old stay in use.

    status: once a second, event margin with real_time_factor. It needs the sample rate.

    Latency: the most signal that the block's buffer holds. Give it the source's, with the sample rate. None takes the fastest.

file_format: 1
