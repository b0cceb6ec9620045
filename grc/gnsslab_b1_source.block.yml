id: gnsslab_b1_source
label: 'GNSS Source: BeiDou, GPS, Galileo'
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: output_type, label: Output Type, dtype: enum, default: complex, options: [complex, sc16],
   option_labels: [Complex float32, Complex int16], hide: part}
- {id: scenario, label: Scenario File, dtype: file_open, default: '', hide: '${ "none" if scenario else "part" }'}
- {id: samp_rate, label: Sample Rate (Hz), dtype: real, default: samp_rate}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: None}
- {id: signals, label: Signals, dtype: string, default: '',
   options: ['', B1I, B1C, 'B1I,B1C', 'B1I,B1C,B1A', L1CA, 'B1C,L1CA', 'B1I,L1CA', 'B1I,B1C,L1CA',
             E1, 'L1CA,E1', 'B1C,L1CA,E1', 'B1I,B1C,L1CA,E1', L5, E5a, B2a, 'L5,E5a,B2a', B3I],
   option_labels: [BeiDou that fit, B1I, B1C, B1I and B1C, 'B1I, B1C and B1A stand-in', GPS L1 C/A,
                   B1C and GPS, B1I and GPS, 'B1I, B1C and GPS', Galileo E1, GPS and Galileo,
                   'B1C, GPS and Galileo', 'B1I, B1C, GPS and Galileo', GPS L5, Galileo E5a, B2a,
                   'L5, E5a and B2a', B3I]}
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
- {id: trajectory, label: Trajectory, category: Sky, dtype: file_open, default: '', hide: part}
- {id: trajectory_columns, label: Trajectory Columns, category: Sky, dtype: string, default: '', hide: part}
- {id: trajectory_time_scale, label: Trajectory Time Scale, category: Sky, dtype: string, default: '', hide: part}
- {id: trajectory_epoch, label: Trajectory Epoch, category: Sky, dtype: string, default: '', hide: part}
- {id: mask_deg, label: Elevation Mask (deg), category: Sky, dtype: raw, default: None, hide: part}
- {id: ionosphere, label: Ionosphere, category: Sky, dtype: enum, default: broadcast,
   options: [broadcast, klobuchar, bdgim, 'off'],
   option_labels: [As each signal broadcasts, Klobuchar, BDGIM, 'Off'], hide: part}
- {id: troposphere, label: Troposphere, category: Sky, dtype: enum, default: saastamoinen,
   options: [saastamoinen, 'off'], option_labels: [Saastamoinen, 'Off'], hide: part}
- {id: b1c_satellites, label: Satellites with B1C, category: Sky, dtype: string, default: '', hide: part}
- {id: l5_satellites, label: Satellites with L5, category: Sky, dtype: string, default: '', hide: part}
- {id: geo_inclination_deg, label: Built-in GEO Inclination (deg), category: Sky, dtype: real, default: '1.5', hide: part}

- {id: muted_satellites, label: Muted Satellites, category: Conditions, dtype: string, default: '', hide: part}
- {id: echoes_on, label: Echoes On, category: Conditions, dtype: bool, default: 'True', hide: part}
- {id: clock_offset_s, label: Clock Offset (s), category: Conditions, dtype: real, default: '0', hide: part}
- {id: clock_drift_ppm, label: Clock Drift (ppm), category: Conditions, dtype: real, default: '0', hide: part}
- {id: echoes, label: 'Echoes', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: levels, label: 'Levels', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: outages, label: 'Outages', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: masks, label: 'Masks', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: range_errors, label: 'Range Errors', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: health, label: 'Health Flags', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: message_errors, label: 'Message Errors', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: leap_second, label: 'Leap Second Before (UTC date)', category: Conditions, dtype: string, default: '', hide: part}
- {id: gain_by_elevation, label: 'Gain by Elevation (deg, dB)', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: channels, label: 'Manual Channels', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: commands, label: 'Commands', category: Conditions, dtype: raw, default: '[]', hide: part}
- {id: states, label: 'Stored States', category: Conditions, dtype: raw, default: '[]', hide: part}

- {id: latency_s, label: Latency (s), category: Advanced, dtype: raw, default: None, hide: part}
- {id: tx_time_s, label: Radio Time of Sample 0 (s), category: Advanced, dtype: raw, default: None, hide: part}
- {id: bandwidth, label: Bandwidth (Hz), category: Advanced, dtype: raw, default: None, hide: part}
- {id: noise_dbfs, label: Noise Power (dBFS), category: Advanced, dtype: raw, default: None, hide: part}
- {id: b1a_cn0_dbhz, label: B1A C/N0 (dB-Hz), category: Advanced, dtype: raw, default: None, hide: part}
- {id: seed, label: Noise Seed, category: Advanced, dtype: int, default: '0', hide: part}
- {id: truth_rate_hz, label: Truth Rate (Hz), category: Advanced, dtype: real, default: '1', hide: part}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [Automatic, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None, hide: part}
- {id: devices, label: GPUs, category: Advanced, dtype: raw, default: None, hide: part}

inputs:
- {domain: message, id: control, optional: true}
- {domain: message, id: motion, optional: true, hide: '${ trajectory != "live" and not scenario }'}

outputs:
- {domain: stream, dtype: '${ output_type }'}
- {domain: message, id: truth, optional: true}
- {domain: message, id: status, optional: true}

asserts:
- ${ 2e6 <= samp_rate <= 1e9 }
- ${ bandwidth is None or isinstance(bandwidth, str) or 2e6 <= bandwidth <= samp_rate }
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
- ${ offset_s >= 0 }
- ${ 0 <= geo_inclination_deg <= 3 }
- ${ seed >= 0 }
- ${ threads is None or 0 <= threads <= 1024 }
- ${ 0 < truth_rate_hz <= 1000 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    <% changed = lambda value, usual: None if str(scenario) != "''" and str(value) == usual else value %>gnsslab.b1_source(
        output_type='${output_type}',
        scenario=${scenario},
        samp_rate=${samp_rate},
        center_freq=${center_freq},
        bandwidth=${bandwidth},
        signals=${signals},
        satellites=${satellites},
        b1c_satellites=${b1c_satellites},
        l5_satellites=${l5_satellites},
        geo_inclination_deg=${changed(geo_inclination_deg, '1.5')},
        nav=${nav},
        start=${start},
        offset_s=${changed(offset_s, '0')},
        duration_s=${duration_s},
        position=${changed(position, '(30, 114, 50)')},
        trajectory=${trajectory},
        trajectory_columns=${trajectory_columns},
        trajectory_time_scale=${trajectory_time_scale},
        trajectory_epoch=${trajectory_epoch},
        mask_deg=${mask_deg},
        ionosphere=${changed(repr(str(ionosphere)), "'broadcast'")},
        troposphere=${changed(repr(str(troposphere)), "'saastamoinen'")},
        clock_offset_s=${changed(clock_offset_s, '0')},
        clock_drift_ppm=${changed(clock_drift_ppm, '0')},
        cn0_dbhz=${changed(cn0_dbhz, '45')},
        b1a_cn0_dbhz=${b1a_cn0_dbhz},
        noise=${changed(noise, 'True')},
        noise_dbfs=${noise_dbfs},
        seed=${changed(seed, '0')},
        truth_rate_hz=${changed(truth_rate_hz, '1')},
        muted_satellites=${muted_satellites},
        echoes_on=${changed(echoes_on, 'True')},
        gain_by_elevation=${changed(gain_by_elevation, '[]')},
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
        latency_s=${latency_s},
        tx_time_s=${tx_time_s},
        backend=${changed(repr(str(backend)), "'auto'")},
        threads=${threads},
        devices=${devices},
    )
  callbacks:
  - set_cn0_dbhz(${cn0_dbhz})
  - set_muted_satellites(${muted_satellites})
  - set_echoes_on(${echoes_on})

documentation: |-
    BeiDou B1I, B1C, B1A, B2a and B3I, GPS L1 C/A and L5, and Galileo E1 and E5a, as one antenna receives them. For files and cabled or shielded set-ups.

    B1A is a stand-in with the published modulation and random chips. No B1A receiver can track it.

    Output: I + jQ with the centre frequency at 0 Hz, at about -15 dBFS.
    control: a dictionary with cn0_dbhz (and ramp_s), mute or echoes_on; optionally satellites, signals, id, and sample or time_s.
    motion: with the trajectory live, a dictionary with time_s, ecef_m and velocity_m_s; or with position, and the velocity east, north and up.
    Both also take JSON text, an object a line, as from a Socket PDU block.
    truth: one dictionary an epoch, with time_s, sample and signals (the truth file's rows). Connect it to a Recording Sink or the live view.
    status: event (started, clipping, finished, margin; applied, late or rejected for each command or state), sample, clipped_samples and backend.

    C/N0, Muted Satellites and Echoes On follow their variables while the flowgraph runs.

    Scenario file: TOML with any of these settings. The sample rate, the output type and every field that you change override it.

    None or an empty field takes the default:
    Centre frequency: the highest carrier among the signals.
    Satellites: the healthy ones in view. Otherwise a list such as C19,G05,E11.
    Duration: until the flowgraph is stopped, or the trajectory ends.
    Navigation file: a built-in sky. Otherwise RINEX 2 to 4, plain or gzipped.
    Start: early in the file. A time such as 2023-03-12T02:10:00 is UTC unless BDT or GPST follows; now takes the PC's clock.
    Trajectory: standing still. Otherwise NMEA, GPX, KML, RTKLIB, GnssLogger or CSV, or a shape such as circle,speed_m_s=30,radius_m=500, or live.
    Trajectory Columns, Time Scale, Epoch: as the file says. Otherwise such as time_us=timestamp; GPST or +08:00; unix or a date.
    Elevation mask: 5 degrees; in orbit, the Earth's limb.
    Latency: a buffer of 0.05 to 0.2 s. Less makes commands act sooner, and costs speed.

    The lists under Conditions hold dictionaries, such as [{'delay_m': 73, 'gain_db': -6}] for echoes. The manual's page on scenarios has their keys.

    C/N0 is each signal's whole power over the noise density. Height is above the ellipsoid.

file_format: 1
