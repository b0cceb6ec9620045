id: gnsslab_b1_source
label: 'GNSS Source: BeiDou, GPS, Galileo'
category: '[GNSS Lab]/Satellites'
flags: [python]

# Companion redraws its dialog, and drops the focus, when a label or a hidden field changes. It reads
# an editable drop-down at every key, so none of those may depend on `signals`.
parameters:
- {id: output_type, label: Output Type, dtype: enum, default: complex, options: [complex, sc16],
   option_labels: [Complex float32, Complex int16], hide: part}
- {id: scenario, label: Scenario File, dtype: file_open, default: '', hide: "${ 'none' if scenario else 'part' }"}
- {id: output_count, label: Output Ports, dtype: int, default: '1',
   hide: "${ 'part' if scenario or outputs or output_count != 1 else 'all' }"}
- {id: samp_rate, dtype: raw, default: samp_rate,
   label: "${ 'Sample Rate (Hz)' if not scenario else 'Override Rate (Hz)' }",
   hide: "${ 'part' if scenario and samp_rate is None else 'none' }"}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: '',
   hide: "${ 'none' if center_freq is not None else 'part' }"}
- {id: signals, dtype: string, default: '',
   options: ['', L1CA, E1, 'L1CA,E1', 'B1C,L1CA,E1', 'B1I,B1C,L1CA,E1', B1I, B1C, 'B1I,B1C', 'B1I,B1C,B1A',
             'B1C,L1CA', 'B1I,L1CA', 'B1I,B1C,L1CA', L5, E5a, B2a, 'L5,E5a,B2a', B3I],
   option_labels: [Default (BeiDou B1), GPS L1 C/A, Galileo E1, L1 C/A and E1, 'B1C, L1 C/A and E1',
                   'B1I, B1C, L1 C/A, E1', BeiDou B1I, BeiDou B1C, BeiDou B1I and B1C,
                   'B1I, B1C, stand-in B1A', B1C and L1 C/A, B1I and L1 C/A, 'B1I, B1C and L1 C/A',
                   GPS L5, Galileo E5a, BeiDou B2a, 'L5, E5a and B2a', BeiDou B3I],
   label: "${ 'Signals' if not (outputs or scenario) else 'Signals, if an output has none' if outputs else 'Override Signals' }",
   hide: "${ 'part' if (scenario or outputs) and not signals else 'none' }"}
- {id: satellites, label: Satellites, dtype: string, default: '', hide: "${ 'none' if satellites else 'part' }"}
- {id: cn0_dbhz, dtype: real, default: '45',
   label: "${ 'C/N0 (dB-Hz)' + ' from the file, or' * bool(scenario and repr(cn0_dbhz) == '45') }",
   hide: "${ 'part' if scenario and repr(cn0_dbhz) == '45' else 'none' }"}
- {id: noise, dtype: bool, default: 'True', options: ['True', 'False'], option_labels: ['On', 'Off'],
   label: "${ 'Noise' + ' from the file, or' * bool(scenario and noise) }",
   hide: "${ 'part' if noise else 'none' }"}
- {id: duration_s, label: Duration (s), dtype: raw, default: '',
   hide: "${ 'none' if duration_s is not None else 'part' }"}

- {id: nav, label: RINEX File, category: Sky, dtype: file_open, default: '', hide: "${ 'none' if nav else 'part' }"}
- {id: start, label: Start, category: Sky, dtype: string, default: '', hide: "${ 'none' if start else 'part' }"}
- {id: offset_s, category: Sky, dtype: real, default: '0',
   label: "${ 'Offset (s)' + ' from the file, or' * bool(scenario and repr(offset_s) == '0') }",
   hide: "${ 'part' if repr(offset_s) == '0' else 'none' }"}
- {id: mask_deg, label: Elevation Mask (deg), category: Sky, dtype: raw, default: '',
   hide: "${ 'none' if mask_deg is not None else 'part' }"}
- {id: ionosphere, category: Sky, dtype: enum, default: broadcast, options: [broadcast, klobuchar, bdgim, 'off'],
   option_labels: [As each signal broadcasts, Klobuchar, BDGIM, 'Off'],
   label: "${ 'Ionosphere' + ' from the file, or' * bool(scenario and ionosphere == 'broadcast') }",
   hide: "${ 'part' if ionosphere == 'broadcast' else 'none' }"}
- {id: troposphere, category: Sky, dtype: enum, default: saastamoinen, options: [saastamoinen, 'off'],
   option_labels: [Saastamoinen, 'Off'],
   label: "${ 'Troposphere' + ' from the file, or' * bool(scenario and troposphere != 'off') }",
   hide: "${ 'part' if troposphere != 'off' else 'none' }"}
- {id: b1c_satellites, label: B1C Senders, category: Sky, dtype: string, default: '',
   hide: "${ 'none' if b1c_satellites else 'part' }"}
- {id: l5_satellites, label: L5 Senders, category: Sky, dtype: string, default: '',
   hide: "${ 'none' if l5_satellites else 'part' }"}
- {id: geo_inclination_deg, category: Sky, dtype: real, default: '1.5',
   label: "${ 'GEO Inclination (deg)' + ' from the file, or' * bool(scenario and geo_inclination_deg == 1.5) }",
   hide: "${ 'all' if nav else 'part' if geo_inclination_deg == 1.5 else 'none' }"}

- {id: position, category: Antenna, dtype: real_vector, default: '(30, 114, 50)',
   label: "${ 'Lat, Lon, Height' + (' from the file, or' if scenario and str(position) == '(30, 114, 50)'
           else ', for a flat track' if '.' in trajectory and '=' not in trajectory else '') }",
   hide: "${ 'part' if str(position) == '(30, 114, 50)' else 'none' }"}
- {id: trajectory, label: Trajectory, category: Antenna, dtype: file_open, default: '',
   hide: "${ 'none' if trajectory else 'part' }"}
- {id: trajectory_columns, label: Its Columns, category: Antenna, dtype: string, default: '',
   hide: "${ 'none' if trajectory_columns else 'part' if scenario or '.' in trajectory and '=' not in trajectory else 'all' }"}
- {id: trajectory_time_scale, label: Its Time Scale, category: Antenna, dtype: string, default: '',
   hide: "${ 'none' if trajectory_time_scale else 'part' if scenario or '.' in trajectory and '=' not in trajectory else 'all' }"}
- {id: trajectory_epoch, label: Its Epoch, category: Antenna, dtype: string, default: '',
   hide: "${ 'none' if trajectory_epoch else 'part' if scenario or '.' in trajectory and '=' not in trajectory else 'all' }"}
- {id: states, label: Stored States, category: Antenna, dtype: raw, default: '',
   hide: "${ 'none' if states else 'part' if scenario or trajectory == 'live' else 'all' }"}
- {id: gain_by_elevation, label: Gain Pattern, category: Antenna, dtype: raw, default: '',
   hide: "${ 'part' if str(gain_by_elevation) in ('None', '[]') else 'none' }"}
- {id: outputs, label: Outputs, category: Antenna, dtype: raw, default: '',
   hide: "${ 'none' if outputs else 'part' }"}
- {id: only_outputs, label: Only Outputs, category: Antenna, dtype: string, default: '',
   hide: "${ 'none' if only_outputs else 'part' if scenario or outputs else 'all' }"}
- {id: attitude_deg, label: Attitude (deg), category: Antenna, dtype: raw, default: '',
   hide: "${ 'none' if attitude_deg is not None else 'part' if scenario or outputs else 'all' }"}
- {id: attitude_file, label: Attitude File, category: Antenna, dtype: file_open, default: '',
   hide: "${ 'none' if attitude_file else 'part' if scenario or outputs else 'all' }"}
- {id: clock_offset_s, category: Antenna, dtype: real, default: '0',
   label: "${ 'Clock Offset (s)' + ' from the file, or' * bool(scenario and repr(clock_offset_s) == '0') }",
   hide: "${ 'part' if repr(clock_offset_s) == '0' else 'none' }"}
- {id: clock_drift_ppm, category: Antenna, dtype: real, default: '0',
   label: "${ 'Clock Drift (ppm)' + ' from the file, or' * bool(scenario and repr(clock_drift_ppm) == '0') }",
   hide: "${ 'part' if repr(clock_drift_ppm) == '0' else 'none' }"}

- {id: muted_satellites, label: Muted, category: Conditions, dtype: string, default: '',
   hide: "${ 'none' if muted_satellites else 'part' }"}
- {id: echoes, label: Echoes, category: Conditions, dtype: raw, default: '',
   hide: "${ 'none' if echoes else 'part' }"}
- {id: echoes_on, category: Conditions, dtype: bool, default: 'True', options: ['True', 'False'], option_labels: ['On', 'Off'],
   label: "${ 'Echoes On' + ' from the file, or' * bool(scenario and echoes_on) }",
   hide: "${ 'all' if not (echoes or scenario) else 'part' if echoes_on else 'none' }"}
- {id: levels, label: Levels, category: Conditions, dtype: raw, default: '',
   hide: "${ 'none' if levels else 'part' }"}
- {id: outages, label: Outages, category: Conditions, dtype: raw, default: '',
   hide: "${ 'none' if outages else 'part' }"}
- {id: masks, label: Masks, category: Conditions, dtype: raw, default: '',
   hide: "${ 'none' if masks else 'part' }"}
- {id: range_errors, label: Range Errors, category: Conditions, dtype: raw, default: '',
   hide: "${ 'none' if range_errors else 'part' }"}
- {id: health, label: Health Flags, category: Conditions, dtype: raw, default: '',
   hide: "${ 'none' if health else 'part' }"}
- {id: message_errors, label: Message Errors, category: Conditions, dtype: raw, default: '',
   hide: "${ 'none' if message_errors else 'part' }"}
- {id: leap_second, label: Leap Second, category: Conditions, dtype: string, default: '',
   hide: "${ 'none' if leap_second else 'part' }"}
- {id: channels, label: Manual Channels, category: Conditions, dtype: raw, default: '',
   hide: "${ 'none' if channels else 'part' }"}
- {id: commands, label: Commands, category: Conditions, dtype: raw, default: '',
   hide: "${ 'none' if commands else 'part' }"}

- {id: bandwidth, label: Bandwidth (Hz), category: Advanced, dtype: raw, default: '',
   hide: "${ 'none' if bandwidth is not None else 'part' }"}
- {id: noise_dbfs, label: Noise Level (dBFS), category: Advanced, dtype: raw, default: '',
   hide: "${ 'none' if noise_dbfs is not None else 'part' }"}
- {id: b1a_cn0_dbhz, label: B1A C/N0 (dB-Hz), category: Advanced, dtype: raw, default: '',
   hide: "${ 'none' if b1a_cn0_dbhz is not None else 'part' }"}
- {id: seed, category: Advanced, dtype: int, default: '0',
   label: "${ 'Noise Seed' + ' from the file, or' * bool(scenario and seed == 0) }",
   hide: "${ 'all' if not noise else 'part' if seed == 0 else 'none' }"}
- {id: truth_rate_hz, category: Advanced, dtype: real, default: '1',
   label: "${ 'Truth Rate (Hz)' + ' from the file, or' * bool(scenario and repr(truth_rate_hz) == '1') }",
   hide: "${ 'part' if repr(truth_rate_hz) == '1' else 'none' }"}
- {id: latency_s, label: Latency (s), category: Advanced, dtype: raw, default: '',
   hide: "${ 'none' if latency_s is not None else 'part' }"}
- {id: tx_time_s, label: Radio Time at Start (s), category: Advanced, dtype: raw, default: '',
   hide: "${ 'none' if tx_time_s is not None else 'part' }"}
- {id: backend, category: Advanced, dtype: enum, default: auto, options: [auto, cuda, cpu],
   option_labels: [GPU if there is one, GPU (CUDA), CPU],
   label: "${ 'Back End' + ' from the file, or' * bool(scenario and backend == 'auto') }",
   hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: '', hide: "${ 'part' if backend != 'cuda' else 'all' }"}
- {id: devices, label: GPUs, category: Advanced, dtype: raw, default: '', hide: "${ 'part' if backend != 'cpu' else 'all' }"}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('b1_source', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

inputs:
- {domain: message, id: control, optional: true}
- {domain: message, id: motion, optional: true, hide: '${ trajectory != "live" and not scenario }'}

outputs:
- {domain: stream, dtype: '${ output_type }', multiplicity: '${ output_count }'}
- {domain: message, id: truth, optional: true}
- {domain: message, id: status, optional: true}

asserts:
- ${ scenario if samp_rate is None else isinstance(samp_rate, str) or 2e6 <= samp_rate <= 1e9 }
- ${ bandwidth is None or isinstance(bandwidth, str) or 2e6 <= bandwidth <= 1e9 }
- ${ duration_s is None or isinstance(duration_s, str) or duration_s > 0 }
- ${ len(position) == 3 and abs(position[0]) <= 90 and abs(position[1]) <= 180 }
- ${ mask_deg is None or -90 <= mask_deg <= 90 }
- ${ -20 <= cn0_dbhz <= 150 }
- ${ abs(clock_offset_s) <= 1 }
- ${ abs(clock_drift_ppm) <= 100 }
- ${ latency_s is None or 0.001 <= latency_s <= 10 }
- ${ tx_time_s is None or tx_time_s >= 0 }
- ${ center_freq is None or isinstance(center_freq, str) or center_freq >= 0 }
- ${ b1a_cn0_dbhz is None or isinstance(b1a_cn0_dbhz, str) or -20 <= b1a_cn0_dbhz <= 150 }
- ${ noise_dbfs is None or isinstance(noise_dbfs, str) or -200 <= noise_dbfs <= 40 }
- ${ 1 <= output_count <= 32 }
- ${ offset_s >= 0 }
- ${ 0 <= geo_inclination_deg <= 3 }
- ${ seed >= 0 }
- ${ threads is None or 0 <= threads <= 1024 }
- ${ 0 < truth_rate_hz <= 1000 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    <% changed = lambda value, usual: None if str(scenario) != "''" and str(value) == usual else str(value) or None %>gnsslab.b1_source(
        output_type='${output_type}',
        scenario=${scenario},
        output_count=${output_count},
        outputs=(${str(outputs) or None}),
        only_outputs=${only_outputs},
        attitude_deg=(${str(attitude_deg) or None}),
        attitude_file=${attitude_file},
        samp_rate=${str(samp_rate) or None},
        center_freq=${str(center_freq) or None},
        bandwidth=${str(bandwidth) or None},
        signals=${signals},
        satellites=${satellites},
        b1c_satellites=${b1c_satellites},
        l5_satellites=${l5_satellites},
        geo_inclination_deg=${changed(geo_inclination_deg, '1.5')},
        nav=${nav},
        start=${start},
        offset_s=${changed(offset_s, '0')},
        duration_s=${str(duration_s) or None},
        position=(${changed(position, '(30, 114, 50)')}),
        trajectory=${trajectory},
        trajectory_columns=${trajectory_columns},
        trajectory_time_scale=${trajectory_time_scale},
        trajectory_epoch=${trajectory_epoch},
        mask_deg=${str(mask_deg) or None},
        ionosphere=${changed(repr(str(ionosphere)), "'broadcast'")},
        troposphere=${changed(repr(str(troposphere)), "'saastamoinen'")},
        clock_offset_s=${changed(clock_offset_s, '0')},
        clock_drift_ppm=${changed(clock_drift_ppm, '0')},
        cn0_dbhz=${changed(cn0_dbhz, '45')},
        b1a_cn0_dbhz=${str(b1a_cn0_dbhz) or None},
        noise=${changed(noise, 'True')},
        noise_dbfs=${str(noise_dbfs) or None},
        seed=${changed(seed, '0')},
        truth_rate_hz=${changed(truth_rate_hz, '1')},
        muted_satellites=${muted_satellites},
        echoes_on=${changed(echoes_on, 'True')},
        gain_by_elevation=(${changed(gain_by_elevation, '[]')}),
        levels=${changed(levels, '[]')},
        outages=${changed(outages, '[]')},
        masks=${changed(masks, '[]')},
        echoes=${changed(echoes, '[]')},
        range_errors=${changed(range_errors, '[]')},
        health=${changed(health, '[]')},
        message_errors=${changed(message_errors, '[]')},
        leap_second=${leap_second},
        channels=${changed(channels, '[]')},
        commands=${changed(commands, '[]')},
        states=${changed(states, '[]')},
        latency_s=${str(latency_s) or None},
        tx_time_s=${str(tx_time_s) or None},
        backend=${changed(repr(str(backend)), "'auto'")},
        threads=${str(threads) or None},
        devices=(${str(devices) or None}),
    )
  callbacks:
  - set_cn0_dbhz(${cn0_dbhz})
  - set_muted_satellites(${muted_satellites})
  - set_echoes_on(${echoes_on})

documentation: |-
    Simulates BeiDou B1I, B1C, B1A, B2a and B3I, GPS L1 C/A and L5, and Galileo E1 and E5a, as an antenna receives them. For files and cabled or shielded set-ups. B1A is a stand-in with the published modulation and random chips, which no B1A receiver can track.

    Example:
    Set samp_rate to 4e6, choose GPS L1 C/A, and connect an Acquisition Sink or a SigMF Recording Sink. See the examples b1_live and b1_to_file.

    Ports:
    out: I + jQ with the centre frequency at 0 Hz, at about -15 dBFS. A scenario with several outputs (bands or antennas) has a port for each, in their order: set Output Ports to their number.
    control: a dictionary with cn0_dbhz (and ramp_s), mute or echoes_on; optionally satellites, signals, id, and sample or time_s.
    motion: with the trajectory live, a dictionary with time_s, ecef_m and velocity_m_s; or with position, and the velocity east, north and up. Both inputs also take JSON text, an object a line, as from a Socket PDU block.
    truth: a dictionary an epoch, with time_s, sample, position and signals (the truth file's rows, of every output).
    status: event (started, clipping, finished, margin; applied, late or rejected for each command or state), sample, clipped_samples and backend.

    With a scenario file:
    The file (TOML, or a recording's .sigmf-meta) sets every field that is empty, or whose label says "from the file, or". Any other field overrides the file, and so does a variable. Empty the rate to take the file's. To insist on a default number, write it another way, such as 45.0.

    General:
    Centre: the radio frequency at 0 Hz. Empty takes the highest carrier among the signals.
    Signals: choose, or type a list such as L1CA,E1. The default is the scenario file's, or else those of B1I, B1C and B1A that fit in the band.
    Satellites: a list such as C19,G01-G12,Galileo. Empty takes the healthy ones in view.
    C/N0: each signal's whole power over the noise density. C/N0, Muted and Echoes On follow their variables while the flowgraph runs.
    Duration: empty runs until the flowgraph is stopped, or the trajectory ends.

    Sky:
    RINEX File: navigation data, RINEX 2 to 4, plain or gzipped. Empty takes a built-in sky.
    Start: a time such as 2023-03-12T02:10:00, in UTC unless BDT or GPST follows; or now. Empty is early in the file.
    Offset: the run begins this long after Start.
    Elevation Mask: empty is 5 degrees or, in orbit, the Earth's limb.
    B1C Senders, L5 Senders: the satellites that send those signals, if not the usual ones. B1A and B2a go with B1C.

    Antenna:
    Lat, Lon, Height: degrees, and metres above the ellipsoid. A trajectory file takes only the height, and only if it has none.
    Trajectory: a file (NMEA, GPX, KML, RTKLIB, GnssLogger or CSV), a shape such as circle,speed_m_s=30,radius_m=500, or live. Empty stands still.
    Its Columns, Time Scale, Epoch: what the file does not say, such as time_us=timestamp; GPST or +08:00; unix or a date.
    Outputs: bands or antennas, such as [{'name': 'high', 'signals': 'L1CA'}, {'name': 'low', 'signals': 'L5'}]. See the example two_bands.
    Only Outputs: the names of those to make, in the order of the ports.
    Attitude: the vehicle's heading, pitch and roll, which turn the outputs' lever arms. Empty points along the velocity. The file is a table of time_s, heading_deg, pitch_deg and roll_deg.
    Gain Pattern: pairs of elevation in degrees and gain in dB, such as [(5, -9), (60, 0)].
    Clock Offset, Clock Drift: how far ahead the receiver's clock is at Start, and how fast it runs.

    Conditions:
    The lists hold dictionaries, such as [{'delay_m': 73, 'gain_db': -6}] for Echoes. The manual's page on scenarios has their keys.
    Leap Second: the UTC date that follows it, such as 2025-07-01.

    Advanced:
    Bandwidth: the band to which the signals are filtered. Empty is the sample rate.
    Noise Level: C/N0 is counted from it, so it sets the signals' level even with the noise off.
    Latency: empty gives a buffer of 0.05 to 0.2 s. Less makes commands act sooner, and costs speed.
    Radio Time at Start: tags the first sample with this tx_time. Empty sends at once.

file_format: 1
