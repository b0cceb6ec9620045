id: gnsslab_live_view
label: QT GUI Satellite View
category: '[GNSS Lab]'
flags: [python, need_qt_gui]

parameters:
- {id: cn0_min_dbhz, label: Lowest C/N0 (dB-Hz), dtype: real, default: '20', hide: part}
- {id: cn0_max_dbhz, label: Highest C/N0 (dB-Hz), dtype: real, default: '55', hide: part}
- {id: gui_hint, label: GUI Hint, dtype: gui_hint, hide: part}
- {id: update_s, label: Update Period (s), category: Advanced, dtype: real, default: '0.2', hide: part}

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
    A sky plot, and bars of acquired beside true C/N0. Connect either port, or both.

    truth: from a GNSS source. Each epoch replaces the last, and echoes are left out. Without it there is no sky plot.
    results: from an Acquisition Sink. Each satellite shows its latest search. A bar with no true one beside it is a signal that was not sent.

    North is up and the zenith in the middle. A satellite counts as acquired if any of its signals is.

file_format: 1
