title: gr-gnsslab
version: 0.1.0
brief: A GNSS signal test bench, on GPU and CPU
tags: [gnss, gps, galileo, beidou, rdss, simulator, acquisition, predistortion, sigmf, cuda, sdr]
author: [The gr-gnsslab contributors]
copyright_owner: [The gr-gnsslab contributors]
license: GPL-3.0-or-later
gr_supported_version: ['3.10']
repo: # It has no public address yet.
website:
description: |-
  Tests satellite-navigation receivers and transmitters, through files and cabled or shielded set-ups.

  - Simulates GPS (L1 C/A, L5), Galileo (E1, E5a) and BeiDou (B1I, B1C, B2a, B3I) along any track,
    with the truth of every signal, and scores a receiver's log against it.
  - Acquires satellites in a stream or a recording.
  - Load-tests burst receivers with RDSS-style traffic, in a stand-in format.
  - Trains and applies digital predistortion.

  It runs on the CPU, or on an NVIDIA GPU through CuPy.
file_format: 1
