id: gnsslab_pa_model
label: Amplifier Model
category: '[GNSS Lab]'
flags: [python]

parameters:
- {id: iq_gain, label: I/Q Gain Ratio, dtype: real, default: '1.05', hide: "${ 'all' if sent else 'none' }"}
- {id: iq_phase_deg, label: I/Q Phase Error (deg), dtype: real, default: '3', hide: "${ 'all' if sent else 'none' }"}
- {id: lo_leakage, label: LO Leakage, dtype: complex, default: 0.006+0.004j, hide: "${ 'all' if sent else 'none' }"}
- {id: memory, label: Memory, dtype: bool, default: 'False', options: ['True', 'False'],
   option_labels: ['On', 'Off'], hide: "${ 'all' if sent else 'none' }"}
- {id: sent, label: Sent Capture, category: Fitted, dtype: file_open, default: '', hide: "${ 'none' if sent else 'part' }"}
- {id: received, label: Received Capture, category: Fitted, dtype: file_open, default: '',
   hide: "${ 'none' if sent else 'part' }"}
- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [Automatic, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None, hide: part}

inputs:
- {domain: stream, dtype: complex}

outputs:
- {domain: stream, dtype: complex}

asserts:
- ${ 0.1 <= iq_gain <= 10 }
- ${ -90 <= iq_phase_deg <= 90 }
- ${ abs(lo_leakage) <= 1 }
- ${ bool(sent) == bool(received) }
- ${ threads is None or 0 <= threads <= 1024 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.pa_model(
        iq_gain=${iq_gain},
        iq_phase_deg=${iq_phase_deg},
        lo_leakage=${lo_leakage},
        memory=${memory},
        sent=${sent},
        received=${received},
        backend='${backend}',
        threads=${threads},
    )

documentation: |-
    A simulated transmitter, to try predistortion without hardware.

    By default: a modulator with I/Q imbalance and LO leakage, then the WARP board's fifth-order amplifier. Its gain is about 1, and its output peaks at 0.68 for an input of 0.775 and then falls. Drive it at an RMS near 0.2. Memory adds a short filter either side of the amplifier.

    With two captures (SigMF, .npy or I,Q text) on the Fitted tab, it is a model fitted to them, scaled to a gain of 1. It saturates beyond the largest input that they hold.

    Input and output: I + jQ. Output n belongs to input n.

file_format: 1
