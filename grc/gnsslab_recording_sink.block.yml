id: gnsslab_recording_sink
label: SigMF Recording Sink
category: '[GNSS Lab]/Files and Radios'
flags: [python]

parameters:
- {id: path, label: Name, dtype: file_save, default: recording}
- {id: keep_samples, label: Store, dtype: bool, default: 'True', options: ['True', 'False'],
   option_labels: [Samples and truth, Truth only], hide: "${ 'part' if keep_samples else 'none' }"}
- {id: format, label: File Format, dtype: enum, default: cf32, options: [cf32, ci16, ci8],
   option_labels: [cf32 (float), ci16 (16 bits), ci8 (8 bits)], hide: "${ 'none' if keep_samples else 'all' }"}
- {id: export, label: Export, dtype: string, default: '', options: ['', rinex, track, nmea, 'rinex,track,nmea'],
   option_labels: [Nothing more, RINEX, Track (CSV), NMEA, 'RINEX, track and NMEA'],
   hide: "${ 'none' if export else 'part' }"}
- {id: input_type, label: Input Type, dtype: enum, default: complex, options: [complex, sc16],
   option_labels: [Complex float32, Complex int16], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: "${ 'none' if samp_rate is not None else 'part' }"}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream], hide: "${ 'none' if center_freq is not None else 'part' }"}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('recording_sink', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

inputs:
- {domain: stream, dtype: '${ input_type }'}
- {domain: message, id: truth, optional: true}

asserts:
- ${ samp_rate is None or isinstance(samp_rate, str) or samp_rate >= 1 }
- ${ center_freq is None or isinstance(center_freq, str) or center_freq >= 0 }
- ${ len(path) > 0 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.recording_sink(
        path=${path},
        format='${format}',
        input_type='${input_type}',
        samp_rate=${str(samp_rate) or None},
        center_freq=${str(center_freq) or None},
        keep_samples=${keep_samples},
        export=${export},
    )

documentation: |-
    Writes a SigMF recording, NAME.sigmf-data and NAME.sigmf-meta, with the truth or the bursts of a source upstream. A simulated recording of that name is replaced, and any other is moved aside. The recording stays valid wherever the flowgraph stops.

    Ports:
    in: I + jQ. Each gap and retune begins a new capture.
    truth: needed only where the source's tags do not reach this block, as through a radio.

    Fields:
    Store: beside a radio, the truth is enough. It is all that "gnsslab score" needs.
    File Format: integers map 1.0 to full scale. Clipped samples are counted in the metadata.
    Export: the truth in other formats too, written when the run ends.
    Sample Rate, Centre: they come from the stream's tags. Give them if a block in between resamples or shifts the frequency.

    Example:
    Connect a GNSS Source with a Duration of 10, and name the recording sky. That gives sky.sigmf-data, sky.sigmf-meta and sky.truth.csv. See the example b1_to_file.

file_format: 1
