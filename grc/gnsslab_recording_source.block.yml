id: gnsslab_recording_source
label: SigMF Recording Source
category: '[GNSS Lab]/Files and Radios'
flags: [python]

parameters:
- {id: path, label: File, dtype: file_open, default: ''}
- {id: format, label: Format, dtype: enum, default: '', options: ['', cf32, ci16, ci8, cu8, rf32, ri16, ri8],
   option_labels: [From the file, cf32 (complex float), ci16 (complex 16 bits), ci8 (complex 8 bits),
                   cu8 (complex unsigned 8 bits), rf32 (real float), ri16 (real 16 bits), ri8 (real 8 bits)],
   hide: "${ 'none' if format else 'part' }"}
- {id: header_bytes, label: Header (bytes), dtype: raw, default: None,
   options: [None], option_labels: [None], hide: "${ 'part' if format or header_bytes else 'all' }"}
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the file], hide: "${ 'none' if samp_rate is not None else 'part' }"}
- {id: center_freq, label: Centre (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the file], hide: "${ 'none' if center_freq is not None else 'part' }"}
- {id: conjugate, label: Stored As, dtype: bool, default: 'False', options: ['False', 'True'],
   option_labels: [I + jQ, I - jQ], hide: "${ 'none' if conjugate else 'part' }"}
- {id: channel, label: Channel, dtype: raw, default: None,
   options: [None], option_labels: [The only one], hide: "${ 'none' if channel is not None else 'part' }"}
- {id: repeat, label: Repeat, dtype: bool, default: 'False', options: ['False', 'True'],
   option_labels: ['No', 'Yes']}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('recording_source', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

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
        channel=${str(channel) or None},
        header_bytes=${str(header_bytes) or None},
        repeat=${repeat},
    )

documentation: |-
    Plays a SigMF, WAV or file-meta recording, or a file of raw samples.

    Ports:
    out: I + jQ with full scale at 1. Real samples come out with Q at zero. The first sample, and the first after each gap or retune, is tagged rx_rate, rx_freq and rx_time where they are known.

    Fields:
    Format, Sample Rate, Centre: they describe raw samples. Given for a recording, they override its metadata.
    Header: what to skip before raw samples.
    Channel: which of several to play, from 0.

    Example:
    Choose sky.sigmf-meta, and connect an Acquisition Sink. For an RTL-SDR's raw file, also choose cu8 and give its rate, such as 2.048e6. See the example acquire_from_file.

file_format: 1
