id: gnsslab_recording_sink
label: Recording Sink
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: path, label: Name, dtype: file_save, default: recording}
- {id: format, label: File Format, dtype: enum, default: cf32, options: [cf32, ci16, ci8]}
- {id: input_type, label: Input Type, dtype: enum, default: complex, options: [complex, sc16],
   option_labels: [Complex float32, Complex int16], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: '', hide: part}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: '', hide: part}
- {id: keep_samples, label: Store, dtype: bool, default: 'True', options: ['True', 'False'],
   option_labels: [Samples and truth, Truth only], hide: part}
- {id: export, label: Export, dtype: string, default: '', hide: part}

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
    Writes a SigMF recording, NAME.sigmf-data and NAME.sigmf-meta, with the truth or the bursts of a source upstream. A simulated recording of that name is replaced, and any other is moved aside.

    Input: I + jQ. Each gap and retune begins a new capture.
    truth: needed only where the source's tags do not reach this block, as through a radio.

    Left empty, the sample rate and centre frequency come from the stream's tags. Give them if a block in between resamples or shifts the frequency.

    Beside a radio, store the truth only: that is all that gnsslab score needs. Export takes any of rinex,track,nmea, which are written when the run ends.

    Integer formats map 1.0 to full scale. Clipped samples are counted in the metadata. The recording stays valid wherever the flowgraph stops.

file_format: 1
