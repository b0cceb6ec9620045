id: gnsslab_rdss_source
label: RDSS Burst Source
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: output_type, label: Output Type, dtype: enum, default: complex, options: [complex, sc16],
   option_labels: [Complex float32, Complex int16], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: real, default: samp_rate}
- {id: burst_format, label: Burst Format, dtype: file_open, default: '', hide: part}
- {id: gated, label: Output, dtype: bool, default: 'False', options: ['False', 'True'],
   option_labels: [Continuous, Gated for UHD]}
- {id: wait_for_sender, label: Wait for Sender, dtype: bool, default: 'False', options: ['False', 'True'],
   option_labels: ['No', 'Yes']}
- {id: cn0_dbhz, label: Default C/N0 (dB-Hz), dtype: real, default: '55'}
- {id: noise, label: Noise, dtype: bool, default: 'True', options: ['True', 'False'], option_labels: ['On', 'Off']}
- {id: duration_s, label: Duration (s), dtype: raw, default: None, hide: part}

- {id: late, label: Late Bursts, category: Advanced, dtype: enum, default: send, options: [send, drop],
   option_labels: [Send at once, Drop], hide: part}
- {id: tx_time_s, label: Device Time at Start (s), category: Advanced, dtype: real, default: '0', hide: part}
- {id: center_freq, label: Centre (Hz), category: Advanced, dtype: real, default: 1615.68e6, hide: part}
- {id: noise_dbfs, label: Noise Power (dBFS), category: Advanced, dtype: raw, default: None, hide: part}
- {id: seed, label: Noise Seed, category: Advanced, dtype: int, default: '0', hide: part}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [Automatic, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None, hide: part}
- {id: devices, label: GPUs, category: Advanced, dtype: raw, default: None, hide: part}
- {id: latency_s, label: Latency (s), category: Advanced, dtype: raw, default: None, hide: part}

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
        duration_s=${duration_s},
        late='${late}',
        tx_time_s=${tx_time_s},
        center_freq=${center_freq},
        noise_dbfs=${noise_dbfs},
        seed=${seed},
        backend='${backend}',
        threads=${threads},
        devices=${devices},
        latency_s=${latency_s},
    )

documentation: |-
    Sends a spread-spectrum burst for each PDU. The real RDSS air interface is not public: this one is a stand-in, set by a TOML file. For files and cabled or shielded set-ups.

    bursts: a PDU of payload bytes, with any of id, time_s or sample, subcarrier (-1, 0, 1), frequency_offset_hz, frequency_drift_hz_s, clock_error_ppm, phase_rad, cn0_dbhz, code and raw_symbols. Without a time it goes out as soon as it can.
    status: an answer for each, with event (sent, late or rejected), id, and time_s, sample and duration_s, or reason.

    Gated output holds only the transmissions, tagged tx_sob, tx_time and tx_eob.

    Wait for Sender keeps the stream behind the last {until_s: t} message, and {end: true} ends it. Use it with RDSS Traffic: runs are then reproducible. Without it, a stream that no radio paces keeps to the wall clock beyond the last until_s.

file_format: 1
