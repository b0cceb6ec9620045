title: gr-gnsslab
version: 0.1.0
brief: A GNSS signal test bench, on GPU and CPU
tags: [gnss, beidou, gps, galileo, simulator, acquisition, predistortion, cuda]
author: [The gr-gnsslab contributors]
copyright_owner: [The gr-gnsslab contributors]
license: GPL-3.0-or-later
gr_supported_version: ['3.10']
description: |-
  Simulates BeiDou, GPS and Galileo satellites and RDSS-style burst traffic, predistorts a
  transmitter, and acquires satellites. For files and cabled or shielded set-ups.
file_format: 1
