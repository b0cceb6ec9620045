id: gnsslab_recording_source
label: Recording Source
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: path, label: File, dtype: file_open, default: ''}
- {id: format, label: Format, dtype: enum, default: '', options: ['', cf32, ci16, ci8, cu8, rf32, ri16, ri8],
   option_labels: [From the file, cf32, ci16, ci8, cu8, rf32, ri16, ri8], hide: part}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: '', hide: part}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: '', hide: part}
- {id: conjugate, label: Stored As, dtype: bool, default: 'False', options: ['False', 'True'],
   option_labels: [I + jQ, I - jQ], hide: part}
- {id: channel, label: Channel, dtype: raw, default: None, hide: part}
- {id: header_bytes, label: Header (bytes), dtype: raw, default: None, hide: part}
- {id: repeat, label: Repeat, dtype: bool, default: 'False', options: ['False', 'True'],
   option_labels: ['No', 'Yes']}

outputs:
- {domain: stream, dtype: complex}

asserts:
- ${ samp_rate is None or isinstance(samp_rate, str) or samp_rate >= 1 }
- ${ center_freq is None or isinstance(center_freq, str) or center_freq >= 0 }
- ${ channel is None or 0 <= channel <= 65535 }
- ${ header_bytes is None or header_bytes >= 0 }
- ${ len(path) > 0 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.recording_source(
        path=${path},
        format='${format}',
        samp_rate=${str(samp_rate) or None},
        center_freq=${str(center_freq) or None},
        conjugate=${conjugate},
        channel=${channel},
        header_bytes=${header_bytes},
        repeat=${repeat},
    )

documentation: |-
    Plays a SigMF, WAV or file-meta recording, or raw samples of the format given, as I + jQ with full scale at 1. Real samples come out with Q at zero.

    The first sample, and the first after each gap or retune, is tagged rx_rate, rx_freq and rx_time where they are known. Channel chooses one of several, from 0. A rate or frequency given here overrides the metadata.

file_format: 1
