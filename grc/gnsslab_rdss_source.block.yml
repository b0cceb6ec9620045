id: gnsslab_rdss_source
label: RDSS Burst Source
category: '[GNSS Lab]/RDSS Bursts'
flags: [python]

parameters:
- {id: output_type, label: Output Type, dtype: enum, default: complex, options: [complex, sc16],
   option_labels: [Complex float32, Complex int16], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: real, default: samp_rate}
- {id: burst_format, label: Burst Format, dtype: file_open, default: '', hide: "${ 'none' if burst_format else 'part' }"}
- {id: gated, label: Output, dtype: bool, default: 'False', options: ['False', 'True'],
   option_labels: [Continuous, Gated for UHD]}
- {id: tx_time_s, label: Radio Time at Start (s), dtype: real, default: '0', hide: "${ 'part' if gated else 'all' }"}
- {id: wait_for_sender, label: Wait for Sender, dtype: bool, default: 'False', options: ['False', 'True'],
   option_labels: ['No', 'Yes']}
- {id: cn0_dbhz, label: Default C/N0 (dB-Hz), dtype: real, default: '55'}
- {id: noise, label: Noise, dtype: bool, default: 'True', options: ['True', 'False'], option_labels: ['On', 'Off']}
- {id: duration_s, label: Duration (s), dtype: raw, default: None,
   options: [None], option_labels: [To the last burst], hide: "${ 'none' if duration_s is not None else 'part' }"}

- {id: late, label: Late Bursts, category: Advanced, dtype: enum, default: send, options: [send, drop],
   option_labels: [Send at once, Drop], hide: part}
- {id: center_freq, label: Centre (Hz), category: Advanced, dtype: real, default: 1615.68e6, hide: part}
- {id: noise_dbfs, label: Noise Level (dBFS), category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [Room for 20 bursts], hide: part}
- {id: seed, label: Noise Seed, category: Advanced, dtype: int, default: '0', hide: "${ 'part' if noise else 'all' }"}
- {id: latency_s, label: Latency (s), category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [Whatever is fastest], hide: part}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [GPU if there is one, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [One a core], hide: "${ 'all' if backend == 'cuda' else 'part' }"}
- {id: devices, label: GPUs, category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [As real time needs], hide: "${ 'part' if backend != 'cpu' else 'all' }"}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('rdss_source', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

inputs:
- {domain: message, id: bursts}

outputs:
- {domain: stream, dtype: '${ output_type }'}
- {domain: message, id: status, optional: true}

asserts:
- ${ 1e5 <= samp_rate <= 1e9 }
- ${ duration_s is None or isinstance(duration_s, str) or duration_s > 0 }
- ${ -20 <= cn0_dbhz <= 150 }
- ${ center_freq >= 0 }
- ${ noise_dbfs is None or isinstance(noise_dbfs, str) or -200 <= noise_dbfs <= 40 }
- ${ latency_s is None or isinstance(latency_s, str) or 0.001 <= latency_s <= 10 }
- ${ tx_time_s >= 0 }
- ${ seed >= 0 }
- ${ threads is None or 0 <= threads <= 1024 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.rdss_source(
        output_type='${output_type}',
        samp_rate=${samp_rate},
        burst_format=${burst_format},
        gated=${gated},
        wait_for_sender=${wait_for_sender},
        cn0_dbhz=${cn0_dbhz},
        noise=${noise},
        duration_s=${str(duration_s) or None},
        late='${late}',
        tx_time_s=${tx_time_s},
        center_freq=${center_freq},
        noise_dbfs=${str(noise_dbfs) or None},
        seed=${seed},
        backend='${backend}',
        threads=${str(threads) or None},
        devices=(${str(devices) or None}),
        latency_s=${str(latency_s) or None},
    )

documentation: |-
    Sends a spread-spectrum burst for each PDU, in the manner of BeiDou's short messages. The real RDSS air interface is not public: this one is a stand-in, set by a TOML file. For files and cabled or shielded set-ups.

    Ports:
    bursts: a PDU of payload bytes, with any of id, time_s or sample, subcarrier (-1, 0, 1), frequency_offset_hz, frequency_drift_hz_s, clock_error_ppm, phase_rad, cn0_dbhz, code and raw_symbols. Without a time it goes out as soon as it can.
    out: I + jQ with subcarrier 0 at 0 Hz, and full scale at 1.
    status: an answer for each PDU, with event (sent, late or rejected), id, and time_s, sample and duration_s, or reason.

    Fields:
    Burst Format: a TOML file of codes and framing. Empty takes the built-in one.
    Output: a gated one holds only the transmissions, tagged tx_sob, tx_time and tx_eob.
    Radio Time at Start: the tx_time of a gated stream's start.
    Wait for Sender: keeps the stream behind the last {until_s: t} message, and {end: true} ends it. Without it, a stream that no radio paces keeps to the wall clock beyond the last until_s.
    Noise Level: C/N0 is counted from it, so it sets the bursts' level even with the noise off.

    Example:
    Set samp_rate to 16e6, connect an RDSS Burst Traffic to bursts, and turn on Wait for Sender, which makes runs reproducible. See the example rdss_loopback.

file_format: 1
