id: gnsslab_aph_dpd
label: APH Predistortion (DPD)
category: '[GNSS Lab]/Predistortion'
flags: [python]

parameters:
- {id: coefficients, label: Coefficients, dtype: file_open, default: ''}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: "${ 'none' if samp_rate is not None else 'part' }"}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: "${ 'none' if center_freq is not None else 'part' }"}

- {id: latency_s, label: Latency (s), category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [Whatever is fastest], hide: part}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [GPU if there is one, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [One a core], hide: "${ 'all' if backend == 'cuda' else 'part' }"}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('aph_dpd', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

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
        latency_s=${str(latency_s) or None},
        backend='${backend}',
        threads=${str(threads) or None},
    )
  callbacks:
  - set_coefficients(${coefficients}, strict=False)

documentation: |-
    A digital predistorter. It cancels a transmitter's distortion, I/Q imbalance and LO leakage. With no coefficients it passes samples through.

    Ports:
    in, out: I + jQ, at the scale of the captures that it was trained on. Output n belongs to input n and tags keep their places. Lead taps add latency, never a shift. History restarts at tx_sob. A signal within full scale stays within it.
    coefficients: a file's path, its contents as a dictionary, or a dictionary with either under "coefficients" and, under "sample", the sample from which they apply. Their first sample is tagged dpd_coefficients. Bad ones are refused with a warning, and the old stay in use.
    status: once a second, event margin with real_time_factor. It needs the sample rate.

    Fields:
    Coefficients: a file from "gnsslab dpd train" or a Predistortion Trainer. It can be changed while the flowgraph runs.
    Sample Rate, Centre: give them only for a stream with no rx_rate and rx_freq tags. Coefficients that were trained at another rate, frequency or scale are refused.
    Latency: the most signal that the block's buffer holds. Give it the source's, and give the sample rate too.

    Example:
    Put it between a GNSS Source and a Radio Sink, with dpd.json as its coefficients. The example dpd_loop trains one as it runs.

file_format: 1
