"""Reads navigation messages back from the bits on the air."""

import numpy as np
from gnuradio.gnsslab.systems.beidou import d1d2
from gnuradio.gnsslab.systems.beidou import ephemeris as beidou
from gnuradio.gnsslab.systems.galileo import ephemeris as galileo
from gnuradio.gnsslab.systems.gps import ephemeris as gps


def layout(name):
    return {"LN": gps, "CN": gps, "IN": galileo, "FN": galileo}.get(name[:2], beidou).layout(name)


def to_int(bits):
    return int("".join(str(int(bit)) for bit in bits), 2)


def fields(name, bits, partial=None):
    """Return raw unsigned fields, adding to the pieces in `partial`."""
    raw = {} if partial is None else partial
    for piece in layout(name).pieces:
        value, bits = to_int(bits[: piece.bits]) << piece.lowest_bit, bits[piece.bits :]
        split = piece.bits < piece.whole_bits and piece.name in raw
        raw[piece.name] = raw[piece.name] | value if split else value
    return raw


def scaled(names, raw):
    values = {}
    for name in names:
        for field in layout(name).fields.values():
            count = raw[field.name]
            if field.signed and count >> (field.whole_bits - 1):
                count -= 1 << field.whole_bits
            values[field.name] = count * field.scale
    return values


def read(name, bits):
    return scaled([name], fields(name, bits))


def information_bits(subframe):
    """Undo the interleaving of a D1 or D2 subframe, and drop its parity."""
    words = np.reshape(subframe, (10, 30))
    return np.concatenate([words[0, :26], *(np.r_[w[0:22:2], w[1:22:2]] for w in words[1:])])


def d1_or_d2(broadcast, prn, time_s):
    if 5 < prn < 59:
        names = [f"D1_SF{n}" for n in (1, 2, 3)]
        subframes = [d1d2.d1_subframe(broadcast, prn, time_s // 6 + n) for n in range(3)]
    else:
        names = [f"D2_P{n}" for n in range(1, 11)]
        subframes = [d1d2.d2_frame(broadcast, prn, time_s // 3 + n)[:300] for n in range(10)]
    raw = {}
    for name, subframe in zip(names, subframes, strict=True):
        fields(name, information_bits(subframe), raw)
    return scaled(names, raw)


def crc24q_holds(bits):
    register = 0
    for bit in bits:
        register = register << 1 | int(bit)
        if register >> 24:
            register ^= 0x1864CFB
    return register == 0


def bcnav1(symbols):
    """Return a frame's PRN, its SOH, and the values of subframes 2 and 3."""
    rows = np.reshape(symbols[72:], (48, 36)).T
    third = [2 + 3 * n for n in range(11)]
    second_bits, third_bits = np.delete(rows, third, 0).ravel()[:600], rows[third].ravel()[:264]
    assert crc24q_holds(second_bits)
    assert crc24q_holds(third_bits)
    page = read(f"C1_P{to_int(third_bits[:6])}", third_bits)
    return to_int(symbols[:6]), to_int(symbols[21:29]), read("C1_SF2", second_bits), page


# Over the last two bits of the word before, and a word's 24 data bits.
_LNAV_CHECKS = (0x2EC7CD2, 0x1763E69, 0x2BB1F34, 0x15D8F9A, 0x1AEC7CD, 0x22DEA27)


def lnav(subframe):
    """Check an LNAV subframe's parity, and return its values."""
    data, before = [], 0
    for word in np.reshape(subframe, (10, 30)):
        data.extend(word[:24] ^ (before & 1))
        covered = before << 24 | to_int(data[-24:])
        assert [(covered & mask).bit_count() % 2 for mask in _LNAV_CHECKS] == list(word[24:])
        before = to_int(word[28:])
    assert (to_int(data[:8]), before) == (0x8B, 0)
    number, page = to_int(data[43:46]), to_int(data[50:56])
    if number <= 3:
        return read(f"LN_SF{number}", data)
    name = {51: "HEA1", 56: "P18", 63: "HEA2"}.get(page, "ALM" if 1 <= page <= 32 else "OTHER")
    return read(f"LN_{name}", data)


def _deconvolved(symbols, before, inverted):
    """Undo the convolutional code of symbols that have no errors, from the six bits before."""
    u = list(before)
    for first, second in np.reshape(symbols, (-1, 2)):
        u.append((int(first) + u[-1] + u[-2] + u[-3] + u[-6]) % 2)
        assert second == (inverted + u[-1] + u[-3] + u[-4] + u[-6] + u[-7]) % 2
    return u[6:]


def _galileo_block(symbols, sync):
    assert to_int(symbols[: len(sync)]) == int(sync, 2)
    bits = _deconvolved(np.reshape(symbols[len(sync) :], (8, -1)).T, [0] * 6, 1)
    assert not any(bits[-6:])
    return bits[:-6]


def inav(page):
    """Check an I/NAV page's coding and CRC, and return its word's values."""
    even, odd = (_galileo_block(half, "0101100000") for half in (page[:250], page[250:]))
    assert (even[:2], odd[:2]) == ([0, 0], [1, 0])
    assert crc24q_holds(even + odd[:106])
    return read(f"IN_W{to_int(even[2:8])}", even[2:] + odd[2:18])


def fnav(page):
    bits = _galileo_block(page, "101101110000")
    assert crc24q_holds(bits)
    return read(f"FN_P{to_int(bits[:6])}", bits)


def cnav(symbols):
    """Return the values of whole messages in a row."""
    for state in range(64):
        try:
            bits = _deconvolved(symbols, [state >> n & 1 for n in range(6)], 0)
        except AssertionError:
            continue
        messages = np.reshape(bits, (-1, 300))
        assert all(map(crc24q_holds, messages))
        return [read(f"CN_M{to_int(one[14:20])}", one) for one in messages]
    raise AssertionError("the symbols are no convolutional code")


def bcnav2(frame):
    assert to_int(frame[:24]) == 0xE24DE8
    assert crc24q_holds(frame[24:312])
    return read(f"B2_M{to_int(frame[30:36])}", frame[24:])
