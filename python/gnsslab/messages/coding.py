"""Error coding and interleaving: from information bits to the symbols on the air."""

from functools import cache

import numpy as np

from ..core.arrays import Bits
from ..core.tables import read_table
from .layouts import to_bits

_SYMBOL_WEIGHTS = np.array([32, 16, 8, 4, 2, 1], np.uint8)
# For each of LNAV's six parity bits: which of the last word's two final bits it takes in, and
# which data bits.
_LNAV_PARITY = [
    (earlier, sum(1 << (24 - bit) for bit in bits))
    for earlier, bits in (
        (0b10, (1, 2, 3, 5, 6, 10, 11, 12, 13, 14, 17, 18, 20, 23)),
        (0b01, (2, 3, 4, 6, 7, 11, 12, 13, 14, 15, 18, 19, 21, 24)),
        (0b10, (1, 3, 4, 5, 7, 8, 12, 13, 14, 15, 16, 19, 20, 22)),
        (0b01, (2, 4, 5, 6, 8, 9, 13, 14, 15, 16, 17, 20, 21, 23)),
        (0b01, (1, 3, 5, 6, 7, 9, 10, 14, 15, 16, 17, 18, 21, 22, 24)),
        (0b10, (3, 5, 6, 8, 9, 10, 11, 13, 15, 19, 22, 23, 24)),
    )
]


def _remainder(value: int, generator: int) -> int:
    """Divide polynomials over GF(2)."""
    while (excess := value.bit_length() - generator.bit_length()) >= 0:
        value ^= generator << excess
    return value


def _append_parity(message: int, generator: int) -> int:
    shifted = message << (generator.bit_length() - 1)
    return shifted | _remainder(shifted, generator)


@cache
def _bch_15_11() -> Bits:
    return np.array([to_bits(_append_parity(message, 0b10011), 15) for message in range(2048)])


def encode_subframe(information: int) -> Bits:
    """Return the 300 bits of a D1 or D2 subframe from its 224 information bits."""
    codewords = _bch_15_11()[[information >> shift & 0x7FF for shift in range(198, -1, -11)]]
    interleaved = codewords[1:].reshape(9, 2, 15).transpose(0, 2, 1)
    return np.concatenate([to_bits(information >> 209, 15), codewords[0], interleaved.ravel()])


def _lnav_word(data: int, before: int) -> int:
    word = data ^ 0xFFFFFF * (before & 1)
    for earlier, bits in _LNAV_PARITY:
        word = word << 1 | ((before & earlier).bit_count() + (data & bits).bit_count()) % 2
    return word


def encode_lnav(information: int) -> Bits:
    """Return the 300 bits of an LNAV subframe from its 240 data bits, whose `t` bits are zero."""
    sent = 0
    for number in range(1, 11):
        data = information >> (240 - 24 * number) & 0xFFFFFF
        word = _lnav_word(data, sent)
        # Words 2 and 10 spend their last two data bits on ending in two zeros.
        while number in (2, 10) and word & 0b11:
            data += 1
            word = _lnav_word(data, sent)
        sent = sent << 30 | word
    return to_bits(sent, 300)


def _extend(value: int, bits: int, taps: tuple[int, ...], length: int) -> list[int]:
    symbols = [int(bit) for bit in to_bits(value, bits)]
    for n in range(length - bits):
        symbols.append(sum(symbols[n + tap] for tap in taps) % 2)
    return symbols


def encode_prn_and_soh(prn: int, soh: int) -> Bits:
    """Return B-CNAV1 subframe 1: BCH(21,6) and BCH(51,8)."""
    symbols = _extend(prn, 6, (0, 1, 2, 4), 21) + _extend(soh, 8, (0, 1, 2, 3, 4, 7), 51)
    return np.array(symbols, np.uint8)


@cache
def _gf64_products() -> Bits:
    """Return the multiplication table of GF(64) with the polynomial x^6 + x + 1."""
    powers = np.array([_remainder(1 << n, 0b1000011) for n in range(63)], np.uint8)
    exponents = np.arange(63)
    products = np.zeros((64, 64), np.uint8)
    products[np.ix_(powers, powers)] = powers[(exponents[:, None] + exponents) % 63]
    return products


@cache
def _ldpc_generator(k: int) -> Bits:
    """Return inverse(H2) H1 for the check matrix [H1 | H2], by Gauss-Jordan elimination."""
    times = _gf64_products()
    h = np.zeros((k, 2 * k), np.uint8)
    for row, entries in enumerate(read_table(__file__, f"ldpc_{2 * k}_{k}_h")):
        for n in "1234":
            h[row, int(entries[f"col{n}"])] = int(entries[f"val{n}"])
    for row in range(k):
        column = k + row
        pivot = row + np.flatnonzero(h[row:, column])[0]
        h[[row, pivot]] = h[[pivot, row]]
        unit_row = times[np.flatnonzero(times[h[row, column]] == 1)[0], h[row]]
        h ^= times[h[:, column, None], unit_row]
        h[row] = unit_row
    return h[:, :k]


def encode_ldpc(information: int, bits: int) -> Bits:
    """Return `bits` information bits, their CRC-24Q, and the LDPC parity of both."""
    message = to_bits(_append_parity(information, 0x1864CFB), bits + 24)
    symbols = message.reshape(-1, 6) @ _SYMBOL_WEIGHTS
    terms = _gf64_products()[_ldpc_generator(len(symbols)), symbols]
    parity = np.bitwise_xor.reduce(terms, axis=1)
    return np.concatenate([message, np.unpackbits(parity[:, None], axis=1)[:, 2:].ravel()])


def encode_frame(prn: int, soh: int, subframe_2: int, subframe_3: int) -> Bits:
    """Return the 1800 symbols of a B-CNAV1 frame from its information bits."""
    block = np.empty((36, 48), np.uint8)
    third = np.isin(np.arange(36), range(2, 33, 3))
    block[~third] = encode_ldpc(subframe_2, 576).reshape(-1, 48)
    block[third] = encode_ldpc(subframe_3, 240).reshape(-1, 48)
    return np.concatenate([encode_prn_and_soh(prn, soh), block.T.ravel()])
