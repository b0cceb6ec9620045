id: gnsslab_rdss_receiver
label: RDSS Burst Receiver
category: '[GNSS Lab]/RDSS Bursts'
flags: [python]

parameters:
- {id: samp_rate, label: Sample Rate (Hz), dtype: raw, default: None,
   options: [None], option_labels: [From the stream]}
- {id: burst_format, label: Burst Format, dtype: file_open, default: '', hide: "${ 'none' if burst_format else 'part' }"}
- {id: codes, label: Codes, dtype: string, default: '', options: [''], option_labels: [All]}
- {id: subcarriers, label: Subcarriers, dtype: string, default: '', options: ['', '-1', '0', '1'],
   option_labels: [All in the band], hide: "${ 'none' if subcarriers else 'part' }"}
- {id: frequency_max_hz, label: Offsets (±Hz), dtype: real, default: '35000'}

- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [GPU if there is one, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [One a core], hide: part}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('rdss_receiver', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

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
        threads=${str(threads) or None},
    )

documentation: |-
    Finds and decodes the bursts of an RDSS Burst Source. Their air interface is a stand-in, so this block does not receive the real service. It misses nothing, so it holds a fast stream back.

    Ports:
    in: I + jQ at any scale, with subcarrier 0 at 0 Hz.
    bursts: a PDU of each payload, with time_s, subcarrier, code, frequency_offset_hz, frequency_drift_hz_s, chip_rate_error_ppm, cn0_dbhz and crc_ok.

    Fields:
    Sample Rate, Burst Format: they come from the stream's tags, unless you give them.
    Codes, Subcarriers: lists such as 0,1,2 for codes, and -1,0 for subcarriers. Fewer are faster. Without a GPU, a search of every code and offset takes minutes for each second of signal.
    Offsets: the largest frequency offset. Less is faster. The default allows for a transmitter's clock that is 20 ppm off.

    Example:
    Connect an RDSS Burst Source to in, and bursts to a Message Debug. No field needs changing. The example rdss_loopback shows the bursts in a waterfall too.

file_format: 1
