"""Each signal in float64, from its equation: every subcarrier edge through the filter."""

from fractions import Fraction
from functools import cache

import numpy as np
from gnuradio.gnsslab.systems.beidou import bcnav1, bcnav2, codes, d1d2
from gnuradio.gnsslab.systems.beidou.ionosphere import Bdgim, BeidouKlobuchar
from gnuradio.gnsslab.systems.galileo import codes as galileo
from gnuradio.gnsslab.systems.galileo import fnav, inav
from gnuradio.gnsslab.systems.gps import cnav
from gnuradio.gnsslab.systems.gps import codes as gps
from numpy.polynomial import Polynomial
from scipy.integrate import cumulative_trapezoid

from .orbits import CARRIER, WEEK, C, path

CHIP_RATE = {"B1I": 2046000, "B1C": 1023000, "B1A": 2046000, "E1": 1023000}
SLOTS = {"B1I": 1, "B1C": 12, "B1A": 14, "E1": 12}
WIDE = ("L5", "E5a", "B2a", "B3I")
CHIP_RATE |= dict.fromkeys(WIDE, 10230000)
SLOTS |= dict.fromkeys(WIDE, 1)
NH = np.array([0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 0, 1, 0, 0, 1, 1, 1, 0])
CS25 = np.array([0x380AD90 >> (27 - n) & 1 for n in range(25)])


def _level(bits):
    return 1.0 - 2.0 * bits


def _symbols(index, size, make_block):
    out = np.empty(len(index))
    for block in np.unique(index // size):
        inside = index // size == block
        out[inside] = _level(make_block(int(block))[index[inside] % size])
    return out


def _qpsk_levels(broadcast, signal, prn, chip):
    ms = chip // 10230
    if signal == "L5":
        ms += (1356 * WEEK + 14) * 1000  # since GPS time began
        data = _symbols(ms // 10, 600, lambda n: cnav.message(broadcast, prn, n))
        data *= _level(0b0000110101 >> (9 - ms % 10) & 1)
        pilot, pair = -_level(NH[ms % 20]), (gps.l5_data, gps.l5_pilot)
    elif signal == "E5a":
        ms += (332 * WEEK + 14) * 1000
        data = _symbols(ms // 20, 500, lambda n: fnav.page(broadcast, prn, n))
        data *= _level(0x842E9 >> (19 - ms % 20) & 1)
        pilot = _level(galileo.e5a_pilot_secondary(prn)[ms % 100])
        pair = galileo.e5a_data, galileo.e5a_pilot
    else:
        data = _symbols(ms // 5, 600, lambda n: bcnav2.frame(broadcast, prn, n))
        data *= _level(ms % 5 == 3)
        pilot = _level(codes.b2a_pilot_secondary(prn)[ms % 100])
        pair = codes.b2a_data, codes.b2a_pilot
    data_code, pilot_code = (_level(code(prn)[chip % 10230]) for code in pair)
    return (data * data_code + 1j * pilot * pilot_code) / np.sqrt(2)


def slot_levels(broadcast, signal, prn, first_chip, count):
    """Return the unfiltered signal in every slot of some chips, counted from the start of BDT."""
    chip = first_chip + np.arange(count)
    if signal in ("L5", "E5a", "B2a"):
        return _qpsk_levels(broadcast, signal, prn, chip)
    if signal in ("B1I", "B3I"):
        code = codes.b1i(prn) if signal == "B1I" else codes.b3i(prn)
        ms = chip // len(code)
        if 5 < prn < 59:
            data = _symbols(ms // 20, 300, lambda n: d1d2.d1_subframe(broadcast, prn, n))
            data *= _level(NH[ms % 20])
        else:
            data = _symbols(ms // 2, 1500, lambda n: d1d2.d2_frame(broadcast, prn, n))
        return data * _level(code[chip % len(code)]) + 0j
    t = (np.arange(12) + 0.5) / 12
    sa, sb = np.sign(np.sin(2 * np.pi * t)), np.sign(np.sin(12 * np.pi * t))
    if signal == "E1":
        period = chip // 4092 + (332 * WEEK + 14) * 250  # since GST began
        data = _symbols(period, 500, lambda n: inav.frame(broadcast, prn, n))
        data *= _level(galileo.e1_data(prn)[chip % 4092])
        pilot = _level(galileo.e1_pilot(prn)[chip % 4092] ^ CS25[period % 25])
        a, b = np.sqrt(10 / 11) * sa, np.sqrt(1 / 11) * sb
        return (np.outer(data, a + b) - np.outer(pilot, a - b)).ravel() / np.sqrt(2) + 0j
    if signal == "B1C":
        period = chip // 10230
        data = _symbols(period, 1800, lambda n: bcnav1.frame(broadcast, prn, n))
        data *= _level(codes.b1c_data(prn)[chip % 10230])
        pilot = _level(codes.b1c_pilot(prn)[chip % 10230] ^ codes.b1c_secondary(prn)[period % 1800])
        qmboc = np.sqrt(29 / 33) * sa - 1j * np.sqrt(4 / 33) * sb
        return (np.outer(data, sa) / 2 + 1j * np.sqrt(3) / 2 * np.outer(pilot, qmboc)).ravel()

    def part(code, half):
        def block(n):
            return codes.stand_in(f"B1A symbols {prn} {n}", 3600)[1800 * half :]

        return _level(code(prn)[chip % 20460]) * _symbols(chip // 20460, 1800, block)

    both = (part(codes.b1a_data, 0) + 1j * part(codes.b1a_pilot, 1)) * np.exp(1j * np.pi / 4)
    return np.outer(both / np.sqrt(2), (-1.0) ** np.arange(14)).ravel()


def filtered(levels, position, step, reach):
    """Return `levels` at positions in slots, after a filter whose step response is `step`."""
    nearest = np.floor(position).astype(int)
    out = np.zeros(len(position), complex)
    before = step(position - (nearest - reach))
    for k in range(-reach, reach + 1):
        after = step(position - (nearest + k + 1))
        out += levels[nearest + k] * (before - after)
        before = after
    return out


def chips_sent(signal, time, after_s, range_m):
    """Return a chip of BDT a little before the first arrival, and the chips since it."""
    rate = CHIP_RATE[signal]
    first_chip = int(time * rate + int(np.min(after_s - range_m / C) * rate)) - 100
    return first_chip, float(time * rate - first_chip) + (after_s - range_m / C) * rate


@cache
def _step_response(offset):
    t = np.linspace(-10.5, 10.5, 200001)
    h = np.sinc(t) * np.kaiser(len(t), 6.6)
    h = h / cumulative_trapezoid(h, t)[-1] * np.exp(-2j * np.pi * offset * t)
    s = cumulative_trapezoid(h, t, initial=0)
    return s, np.diff(s, append=s[-1])


def output_filter(slot_s, bandwidth, offset_hz):
    """Return the documented filter's step response seen from a carrier, and its reach."""
    values, slopes = _step_response(offset_hz / bandwidth)

    def step(x):
        place = np.clip((x * slot_s * bandwidth + 10.5) * (200000 / 21), 0, 200000)
        index = place.astype(int)
        return values[index] + slopes[index] * (place - index)

    return step, int(10.5 / bandwidth / slot_s) + 1


def threefry(key, counter):
    """Threefry-2x32-20 of uint64 counters, as two words."""
    keys = [key & 0xFFFFFFFF, key >> 32]
    keys = np.array([*keys, keys[0] ^ keys[1] ^ 0x1BD11BDA], np.uint32)
    a = counter.astype(np.uint32) + keys[0]
    b = (counter >> np.uint64(32)).astype(np.uint32) + keys[1]
    for n in range(20):
        rotation = (13, 15, 26, 6, 17, 29, 16, 24)[n % 8]
        a = a + b
        b = (b << np.uint32(rotation) | b >> np.uint32(32 - rotation)) ^ a
        if n % 4 == 3:
            group = n // 4 + 1
            a, b = a + keys[group % 3], b + keys[(group + 1) % 3] + np.uint32(group)
    return a, b


def unit_noise(seed, first, count):
    radius, angle = threefry(seed, np.arange(first, first + count, dtype=np.uint64))
    return np.sqrt(-np.log((radius // 2 + 0.5) / 2**31)) * np.exp(2j * np.pi * angle / 2**32)


def applied_ionosphere(broadcast, signal, choice="broadcast"):
    if choice != "off" and signal == "L5":
        (model,) = broadcast.ionospheres.values()
        return model
    is_klobuchar = choice == "klobuchar" or signal in ("B1I", "B3I")
    return (
        None
        if choice == "off"
        else broadcast.ionospheres[BeidouKlobuchar if is_klobuchar else Bdgim]
    )


def b1_samples(scenario, channels, first, count):
    """Return the run's samples for (PRN, signal) pairs, outside any change of ephemeris."""
    s = scenario.resolved()
    rate, (broadcast,) = s["samp_rate"], scenario.broadcasts.values()
    first += round(Fraction(s["offset_s"]) * Fraction(rate))
    time = scenario.start + first / Fraction(rate)
    after_s = np.arange(count) / rate
    noise_power = 10 ** (s["noise_dbfs"] / 10)
    out = s["noise"] * np.sqrt(noise_power) * unit_noise(s["seed"], first, count)
    knots_s = np.linspace(0, after_s[-1], 9)  # over milliseconds, a range is a cubic
    for prn, signal in channels:
        *ranges_m, _, _ = path(
            broadcast.constellation.ephemeris_at(prn, int(time)),
            signal,
            s["position"],
            float(time % WEEK) + knots_s,
            applied_ionosphere(broadcast, signal, s["ionosphere"]),
            s["troposphere"] != "off",
        )
        code_m, carrier_m = (Polynomial.fit(knots_s, one, 3)(after_s) for one in ranges_m)
        first_chip, chips = chips_sent(signal, time, after_s, code_m)
        levels = slot_levels(broadcast, signal, prn, first_chip, int(chips[-1]) + 100)
        offset_hz = CARRIER[signal] - s["center_freq"]
        slot_s = 1 / CHIP_RATE[signal] / SLOTS[signal]
        step, reach = output_filter(slot_s, s["bandwidth"], offset_hz)
        oscillator = float(Fraction(offset_hz) * first / Fraction(rate) % 1) + offset_hz * after_s
        carrier = np.exp(2j * np.pi * (oscillator - carrier_m * CARRIER[signal] / C))
        amplitude = np.sqrt(noise_power / rate * 10 ** (s["cn0_dbhz"] / 10))
        out += amplitude * carrier * filtered(levels, chips * SLOTS[signal], step, reach)
    return out
