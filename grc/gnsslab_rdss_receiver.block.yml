id: gnsslab_rdss_receiver
label: RDSS Receiver
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: ''}
- {id: burst_format, label: Burst Format, dtype: file_open, default: '', hide: part}
- {id: codes, label: Codes, dtype: string, default: ''}
- {id: subcarriers, label: Subcarriers, dtype: string, default: '', hide: part}
- {id: frequency_max_hz, label: Frequency Range (±Hz), dtype: real, default: '35000'}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [Automatic, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None, hide: part}

inputs:
- {domain: stream, dtype: complex}

outputs:
- {domain: message, id: bursts, optional: true}

asserts:
- ${ samp_rate is None or isinstance(samp_rate, str) or 1e5 <= samp_rate <= 1e9 }
- ${ 0 <= frequency_max_hz <= 2e5 }
- ${ threads is None or 0 <= threads <= 1024 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.rdss_receiver(
        samp_rate=${str(samp_rate) or None},
        burst_format=${burst_format},
        codes=${codes},
        subcarriers=${subcarriers},
        frequency_max_hz=${frequency_max_hz},
        backend='${backend}',
        threads=${threads},
    )

documentation: |-
    A reference receiver for the RDSS Burst Source's stand-in air interface. It does not receive the real service.

    Input: I + jQ at any scale, with subcarrier 0 at 0 Hz. Left empty, the sample rate and the burst format come from the stream's tags.
    bursts: a PDU of the payload, with time_s, subcarrier, code, frequency_offset_hz, frequency_drift_hz_s, chip_rate_error_ppm, cn0_dbhz and crc_ok.

    It misses nothing, so it holds a fast stream back. Codes and subcarriers are lists such as 0,1,2; empty means all, and fewer are faster. So is a narrower frequency range: the default allows for a transmitter's clock that is 20 ppm off.

file_format: 1
