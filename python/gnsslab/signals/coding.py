"""Error coding that several messages share."""

from functools import cache

import numpy as np

from ..core.arrays import Bits
from ..core.tables import read_table
from .layouts import to_bits

CRC_24Q = 0x1864CFB
_SYMBOL_WEIGHTS = np.array([32, 16, 8, 4, 2, 1], np.uint8)


def _remainder(value: int, generator: int) -> int:
    """Divide polynomials over GF(2)."""
    while (excess := value.bit_length() - generator.bit_length()) >= 0:
        value ^= generator << excess
    return value


@cache
def _byte_remainders(generator: int) -> list[int]:
    return [_remainder(byte << (generator.bit_length() - 1), generator) for byte in range(256)]


def append_parity(message: int, generator: int) -> int:
    degree, table, parity = generator.bit_length() - 1, _byte_remainders(generator), 0
    for byte in message.to_bytes(-(-message.bit_length() // 8), "big"):
        high, low = divmod(parity << 8, 1 << degree)
        parity = low ^ table[high ^ byte]
    return message << degree | parity


def encode_convolutional(bits: Bits) -> Bits:
    """Return [bit, 2] symbols of the rate-1/2 code with octal taps 171 and 133, from zeros."""
    coded = [np.convolve(bits, to_bits(taps, 7))[: len(bits)] & 1 for taps in (0o171, 0o133)]
    return np.stack(coded, axis=1)


@cache
def _gf64_products() -> Bits:
    """Return the multiplication table of GF(64) with the polynomial x^6 + x + 1."""
    powers = np.array([_remainder(1 << n, 0b1000011) for n in range(63)], np.uint8)
    exponents = np.arange(63)
    products = np.zeros((64, 64), np.uint8)
    products[np.ix_(powers, powers)] = powers[(exponents[:, None] + exponents) % 63]
    return products


@cache
def ldpc_generator(module_file: str, k: int) -> Bits:
    """Return inverse(H2) H1 for the 64-ary check matrix [H1 | H2] in a module's tables."""
    times = _gf64_products()
    h = np.zeros((k, 2 * k), np.uint8)
    for row, entries in enumerate(read_table(module_file, f"ldpc_{2 * k}_{k}_h")):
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


def encode_ldpc(information: int, generator: Bits) -> Bits:
    """Return the information bits, their CRC-24Q, and the LDPC parity of both."""
    message = to_bits(append_parity(information, CRC_24Q), 6 * len(generator))
    symbols = message.reshape(-1, 6) @ _SYMBOL_WEIGHTS
    terms = _gf64_products()[generator, symbols]
    parity = np.bitwise_xor.reduce(terms, axis=1)
    return np.concatenate([message, np.unpackbits(parity[:, None], axis=1)[:, 2:].ravel()])
