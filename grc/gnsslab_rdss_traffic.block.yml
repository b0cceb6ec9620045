id: gnsslab_rdss_traffic
label: RDSS Burst Traffic
category: '[GNSS Lab]/RDSS Bursts'
flags: [python]

parameters:
- {id: samp_rate, label: Sample Rate (Hz), dtype: real, default: samp_rate}
- {id: burst_format, label: Burst Format, dtype: file_open, default: '', hide: "${ 'none' if burst_format else 'part' }"}
- {id: schedule, label: Schedule, dtype: file_open, default: '', hide: "${ 'none' if schedule else 'part' }"}
- {id: schedule_columns, label: Schedule Columns, dtype: string, default: '', options: [''],
   option_labels: [As its header says], hide: "${ 'part' if schedule else 'all' }"}
- {id: duration_s, label: Duration (s), dtype: raw, default: None,
   options: [None], option_labels: [No limit]}
- {id: bursts_per_s, label: Bursts a Second, dtype: real, default: '20', hide: "${ 'all' if schedule else 'none' }"}
- {id: terminals, label: Terminals, dtype: int, default: '100', hide: "${ 'all' if schedule else 'none' }"}
- {id: payload_bytes, label: Payload (bytes), dtype: int_vector, default: '(20, 100)',
   hide: "${ 'all' if schedule else 'none' }"}
- {id: cn0_dbhz, label: C/N0 (dB-Hz), dtype: real_vector, default: '(52, 55)', hide: "${ 'all' if schedule else 'none' }"}
- {id: frequency_max_hz, label: Frequency Offsets (±Hz), dtype: real, default: '2000',
   hide: "${ 'all' if schedule else 'part' }"}
- {id: clock_error_max_ppm, label: Clock Errors (±ppm), dtype: raw, default: None,
   options: [None], option_labels: [None], hide: "${ 'all' if schedule else 'part' }"}
- {id: seed, label: Seed, dtype: int, default: '0', hide: "${ 'all' if schedule else 'part' }"}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('rdss_traffic', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

outputs:
- {domain: message, id: bursts}

asserts:
- ${ 1e5 <= samp_rate <= 1e9 }
- ${ duration_s is None or isinstance(duration_s, str) or duration_s > 0 }
- ${ 0 <= frequency_max_hz <= 1e5 }
- ${ clock_error_max_ppm is None or isinstance(clock_error_max_ppm, str) or 0 <= clock_error_max_ppm <= 50 }
- ${ seed >= 0 }
- ${ 0.001 <= bursts_per_s <= 1e5 }
- ${ 1 <= terminals <= 1e6 }
- ${ len(payload_bytes) in (1, 2) and min(payload_bytes) >= 1 }
- ${ len(cn0_dbhz) in (1, 2) }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.rdss_traffic(
        samp_rate=${samp_rate},
        burst_format=${burst_format},
        schedule=${schedule},
        schedule_columns=${schedule_columns},
        duration_s=${str(duration_s) or None},
        bursts_per_s=${bursts_per_s},
        terminals=${terminals},
        payload_bytes=(${payload_bytes}),
        cn0_dbhz=(${cn0_dbhz}),
        frequency_max_hz=${frequency_max_hz},
        clock_error_max_ppm=${str(clock_error_max_ppm) or None},
        seed=${seed},
    )

documentation: |-
    Makes timed PDUs for an RDSS Burst Source: seeded Poisson traffic, or the rows of a schedule.

    Ports:
    bursts: PDUs with time_s and the other keys of a burst, {until_s: t} as time passes, and {end: true} after the last.

    Fields:
    Sample Rate, Burst Format: the same as the source's.
    Schedule: a CSV file with a row for each burst. It takes the place of random traffic.
    Schedule Columns: what its columns hold, as in time_ms=start,payload=3.
    Duration: no burst starts later.
    Terminals: each keeps one code, subcarrier, frequency offset, clock error and level.
    Payload, C/N0: one value, or the lowest and the highest.

    Example:
    Connect bursts to an RDSS Burst Source, and turn on its Wait for Sender. See the example rdss_loopback.

file_format: 1
