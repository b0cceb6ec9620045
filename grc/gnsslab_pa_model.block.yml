id: gnsslab_pa_model
label: Power Amplifier (PA) Model
category: '[GNSS Lab]/Predistortion'
flags: [python]

parameters:
- {id: iq_gain, label: I/Q Gain Ratio, dtype: real, default: '1.05', hide: "${ 'all' if sent else 'none' }"}
- {id: iq_phase_deg, label: I/Q Phase (deg), dtype: real, default: '3', hide: "${ 'all' if sent else 'none' }"}
- {id: lo_leakage, label: LO Leakage, dtype: complex, default: 0.006+0.004j, hide: "${ 'all' if sent else 'none' }"}
- {id: memory, label: Memory, dtype: bool, default: 'False', options: ['True', 'False'],
   option_labels: ['On', 'Off'], hide: "${ 'all' if sent else 'none' }"}
- {id: sent, label: Fit to Sent, dtype: file_open, default: '', hide: "${ 'none' if sent else 'part' }"}
- {id: received, label: Fit to Received, dtype: file_open, default: '', hide: "${ 'none' if received else 'part' }"}

- {id: backend, label: Back End, category: Advanced, dtype: enum, default: auto,
   options: [auto, cuda, cpu], option_labels: [GPU if there is one, GPU (CUDA), CPU], hide: part}
- {id: threads, label: CPU Threads, category: Advanced, dtype: raw, default: None,
   options: [None], option_labels: [One a core], hide: "${ 'all' if backend == 'cuda' else 'part' }"}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('pa_model', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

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
        threads=${str(threads) or None},
    )

documentation: |-
    A simulated transmitter, to try predistortion without hardware: a modulator with I/Q imbalance and LO leakage, then the WARP board's fifth-order amplifier. Its gain is about 1. Its output peaks at 0.68 for an input of 0.775, and then falls.

    Ports:
    in, out: I + jQ. Output n belongs to input n. Drive it at an RMS near 0.2.

    Fields:
    I/Q Gain Ratio, I/Q Phase: the modulator's gain of Q over I, and its phase error.
    LO Leakage: a complex amplitude, with full scale at 1.
    Memory: a short filter either side of the amplifier.
    Fit to Sent, Fit to Received: captures of a real amplifier's input and output (SigMF, .npy or I,Q text). With both, the block is a model fitted to them, scaled to a gain of 1. It saturates beyond the largest input that they hold.

    Example:
    Put it behind an APH Predistortion block, and watch its output in a QT GUI Frequency Sink, as the example dpd_loop does.

file_format: 1
