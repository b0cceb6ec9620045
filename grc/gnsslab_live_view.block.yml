id: gnsslab_live_view
label: 'QT GUI Satellite View: Sky Plot, C/N0'
category: '[GNSS Lab]/Satellites'
flags: [python, need_qt_gui]

parameters:
- {id: cn0_min_dbhz, label: Lowest C/N0 (dB-Hz), dtype: real, default: '20', hide: part}
- {id: cn0_max_dbhz, label: Highest C/N0 (dB-Hz), dtype: real, default: '55', hide: part}
- {id: update_s, label: Update Period (s), dtype: real, default: '0.2', hide: part}
- {id: gui_hint, label: GUI Hint, dtype: gui_hint, hide: part}

- id: check  # see blocks/field_check.py
  label: Settings
  hide: all
  dtype: >-
    ${ __import__('gnuradio.gnsslab.blocks.field_check', fromlist='*').verdict('live_view', globals())
    if __import__('importlib.util').util.find_spec('gnuradio.gnsslab') else 'raw' }

inputs:
- {domain: message, id: results, optional: true}
- {domain: message, id: truth, optional: true}
- {domain: message, id: status, optional: true}

asserts:
- ${ -50 <= cn0_min_dbhz <= cn0_max_dbhz - 1 <= 149 }
- ${ 0.01 <= update_s <= 60 }

templates:
  imports: from gnuradio import gnsslab
  make: |-
    gnsslab.live_view(
        cn0_min_dbhz=${cn0_min_dbhz},
        cn0_max_dbhz=${cn0_max_dbhz},
        update_s=${update_s},
    )
    ${gui_hint() % ('self.%s.qwidget()' % id)}

documentation: |-
    Shows the sky, each signal's true and acquired C/N0, the antenna's track, and whether the run keeps up. Connect any of the ports.

    Ports:
    results: from an Acquisition Sink. Each signal shows its latest search, as a mark on its bar. A mark with no bar is a signal that was not sent. In the sky, a satellite counts as acquired if any of its signals is.
    truth: from a GNSS Source. Each epoch replaces the last, and echoes are left out. Raise the source's Truth Rate to follow a slider or a fast vehicle. The track appears once the antenna has moved.
    status: from any number of sources, predistorters and Radio Sinks. The view shows the least margin over real time, the clipped samples, and a radio's underruns and late bursts.

    Fields:
    Lowest C/N0, Highest C/N0: the scale of the bars. Each system has a row, with its upper band in blue and its lower band in orange.

    Example:
    Connect truth and status from a GNSS Source, and results from an Acquisition Sink on its output, as the example b1_live does.

file_format: 1
