"""Takes a message's symbols out of noisy samples."""

import numpy as np
from gnuradio.gnsslab import B1Simulator
from gnuradio.gnsslab.core.timescales import format_bdt
from gnuradio.gnsslab.systems.beidou import codes
from gnuradio.gnsslab.systems.gps.codes import gps_ca

from .orbits import C
from .waveforms import NH

RATE, STRIDE = 3_100_000, 17  # every 17th sample is plenty at 56 dB-Hz


def demodulate(satellite, signal, begin_s, seconds, **settings):
    """Return the symbols that leave a satellite from BDT `begin_s`, steered by the truth."""
    simulator = B1Simulator(
        **{"satellites": satellite, "signals": signal, "start": format_bdt(begin_s), **settings},
        **{"samp_rate": RATE, "mask_deg": -90, "cn0_dbhz": 56, "truth_rate_hz": 10},
    )
    rows, prn = simulator.truth(0, (seconds + 2) * RATE), int(satellite[1:])
    times, range_m, cycles = (
        np.array([row[key] for row in rows])
        for key in ("time_s", "pseudorange_m", "carrier_cycles")
    )
    if signal == "B1I":
        chips = np.ravel((NH if prn < 59 else np.zeros(2, int))[:, None] ^ codes.b1i(prn))
    elif signal == "B1C":
        chips = np.ravel(codes.b1c_data(prn)[:, None] ^ [0, 1])
    else:
        chips = np.repeat(np.tile(gps_ca(prn), 20), 2)
    sums = np.zeros(seconds * 2_046_000 // len(chips))
    for second in range(seconds + 1):
        samples = simulator.render(second * RATE, RATE)[::STRIDE]
        time_s = second + np.arange(0, RATE, STRIDE) / RATE
        sent = np.floor((time_s - np.interp(time_s, times, range_m) / C) * 2.046e6).astype(int)
        symbol, chip = np.divmod(sent, len(chips))
        wiped = (samples * np.exp(2j * np.pi * (np.interp(time_s, times, cycles) % 1))).real
        inside = (symbol >= 0) & (symbol < len(sums))
        sums += np.bincount(symbol[inside], (wiped * (1.0 - 2 * chips[chip]))[inside], len(sums))
    return (sums < 0).astype(np.uint8)
