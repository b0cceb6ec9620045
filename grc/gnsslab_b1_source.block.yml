id: gnsslab_b1_source
label: BeiDou B1 Source
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: output_type, label: Output Type, dtype: enum, default: complex, options: [complex, sc16],
   option_labels: [Complex float32, Complex int16], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: real, default: samp_rate}
- {id: center_freq, label: Centre Frequency (Hz), dtype: raw, default: None}
- {id: signals, label: Signals, dtype: string, default: '', options: ['', B1I, B1C, 'B1I,B1C', 'B1I,B1C,B1A'],
   option_labels: [All that fit, B1I, B1C, B1I and B1C, 'B1I, B1C and B1A stand-in']}
- {id: satellites, label: Satellites, dtype: string, default: '', hide: part}
- {id: cn0_dbhz, label: C/N0 (dB-Hz), dtype: real, default: '45'}
- {id: noise, label: Noise, dtype: bool, default: 'True', options: ['True', 'False'],
   option_labels: ['On', 'Off']}
- {id: duration_s, label: Duration (s), dtype: raw, default: None}

- {id: nav, label: Navigation File, category: Sky, dtype: file_open, default: '', hide: part}
- {id: start, label: Start (ISO 8601), category: Sky, dtype: string, default: '', hide: part}
- {id: offset_s, label: Offset (s), category: Sky, dtype: real, default: '0', hide: part}
- {id: position, label: 'Lat (deg), Lon (deg), Height (m)', category: Sky, dtype: real_vector,
   default: '(30, 114, 50)', hide: part}
- {id: mask_deg, label: Elevation Mask (deg), category: Sky, dtype: real, default: '5', hide: part}
- {id: ionosphere, label: Ionosphere, category: Sky, dtype: enum, default: broadcast,
   options: [broadcast, 'off'], option_labels: [Broadcast, 'Off'], hide: part}
- {id: troposphere, label: Troposphere, category: Sky, dtype: enum, default: saastamoinen,
   options: [saastamoinen, 'off'], option_labels: [Saastamoinen, 'Off'], hide: part}
- {id: b1c_satellites, label: Satellites with B1C, category: Sky, dtype: string, default: '', hide: part}

- {id: bandwidth, label: Bandwidth (Hz), category: Advanced, dtype: raw, default: None, hide: part}
- {id: noise_dbfs, label: Noise Power (dBFS), category: Advanced, dtype: raw, default: None, hide: part}
- {id: b1a_cn0_dbhz, label: B1A C/N0 (dB-Hz), category: Advanced, dtype: raw, default: None, hide: part}
- {id: seed, label: Noise Seed, category: Advanced, dtype: int, default: '0', hide: part}
- {id: truth_rate_hz, label: Truth Rate (Hz), category: Advanced, dtype: real, default: '1', hide: part}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [Automatic, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None, hide: part}

outputs:
- {domain: stream, dtype: '${ output_type }'}
- {domain: message, id: truth, optional: true}
- {domain: message, id: status, optional: true}

asserts:
- ${ 3e6 <= samp_rate <= 1e9 }
- ${ bandwidth is None or isinstance(bandwidth, str) or 3e6 <= bandwidth <= samp_rate }
- ${ duration_s is None or isinstance(duration_s, str) or duration_s > 0 }
- ${ len(position) == 3 and abs(position[0]) <= 90 and abs(position[1]) <= 180 }
- ${ -90 <= mask_deg <= 90 }
- ${ offset_s >= 0 }
- ${ seed >= 0 }
- ${ 0 < truth_rate_hz <= 1000 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.b1_source(
        output_type='${output_type}',
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        bandwidth=${bandwidth},
        signals=${signals},
        satellites=${satellites},
        b1c_satellites=${b1c_satellites},
        nav=${nav},
        start=${start},
        offset_s=${offset_s},
        duration_s=${duration_s},
        position=${position},
        mask_deg=${mask_deg},
        ionosphere='${ionosphere}',
        troposphere='${troposphere}',
        cn0_dbhz=${cn0_dbhz},
        b1a_cn0_dbhz=${b1a_cn0_dbhz},
        noise=${noise},
        noise_dbfs=${noise_dbfs},
        seed=${seed},
        truth_rate_hz=${truth_rate_hz},
        backend='${backend}',
        threads=${threads},
    )

documentation: |-
    BeiDou B1I, B1C and B1A as an antenna at one place receives them. For files and cabled or shielded set-ups.

    B1A is a stand-in with the published modulation and random chips. No B1A receiver can track it.

    Output: I + jQ with the centre frequency at 0 Hz, at about -15 dBFS.
    truth: one dictionary an epoch, with time_s, sample and signals (the truth file's rows). Connect it to a Recording Sink.
    status: event (started, clipping, finished), sample, clipped_samples and backend.

    None or an empty field takes the default:
    Centre frequency: 1575.42 MHz, or 1561.098 MHz for B1I alone.
    Satellites: the healthy ones in view. Otherwise a list such as C19,C38.
    Duration: until the flowgraph is stopped.
    Navigation file: a built-in sky. Otherwise RINEX 3 or 4, plain or gzipped.
    Start: early in the file. A time such as 2023-03-12T02:10:00 is UTC unless BDT or GPST follows.

    C/N0 is each signal's whole power over the noise density. Height is above the ellipsoid.

file_format: 1
