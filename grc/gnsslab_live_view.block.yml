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
    Shows the sky, and each signal's acquired C/N0 beside its true one. Connect either port, or both.

    Ports:
    results: from an Acquisition Sink. Each satellite shows its latest search.
    truth: from a GNSS Source. Each epoch replaces the last, and echoes are left out.

    Example:
    See the example b1_live.

file_format: 1
