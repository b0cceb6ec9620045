"""BeiDou's error coding and interleaving: from information bits to the symbols on the air."""

from functools import cache

import numpy as np

from ...core.arrays import Bits
from ...signals.coding import append_parity, encode_ldpc, ldpc_generator
from ...signals.layouts import to_bits


@cache
def _bch_15_11() -> Bits:
    return np.array([to_bits(append_parity(message, 0b10011), 15) for message in range(2048)])


def encode_subframe(information: int) -> Bits:
    """Return the 300 bits of a D1 or D2 subframe from its 224 information bits."""
    codewords = _bch_15_11()[[information >> shift & 0x7FF for shift in range(198, -1, -11)]]
    interleaved = codewords[1:].reshape(9, 2, 15).transpose(0, 2, 1)
    return np.concatenate([to_bits(information >> 209, 15), codewords[0], interleaved.ravel()])


def _extend(value: int, bits: int, taps: tuple[int, ...], length: int) -> list[int]:
    symbols = [int(bit) for bit in to_bits(value, bits)]
    for n in range(length - bits):
        symbols.append(sum(symbols[n + tap] for tap in taps) % 2)
    return symbols


def encode_prn_and_soh(prn: int, soh: int) -> Bits:
    """Return B-CNAV1 subframe 1: BCH(21,6) and BCH(51,8)."""
    symbols = _extend(prn, 6, (0, 1, 2, 4), 21) + _extend(soh, 8, (0, 1, 2, 3, 4, 7), 51)
    return np.array(symbols, np.uint8)


def encode_frame(prn: int, soh: int, subframe_2: int, subframe_3: int) -> Bits:
    """Return the 1800 symbols of a B-CNAV1 frame from its information bits."""
    block = np.empty((36, 48), np.uint8)
    third = np.isin(np.arange(36), range(2, 33, 3))
    block[~third] = encode_ldpc(subframe_2, ldpc_generator(__file__, 100)).reshape(-1, 48)
    block[third] = encode_ldpc(subframe_3, ldpc_generator(__file__, 44)).reshape(-1, 48)
    return np.concatenate([encode_prn_and_soh(prn, soh), block.T.ravel()])


def encode_bcnav2_frame(information: int) -> Bits:
    """Return the 600 symbols of a B-CNAV2 frame from its 264 information bits."""
    codeword = encode_ldpc(information, ldpc_generator(__file__, 48))
    return np.concatenate([to_bits(0xE24DE8, 24), codeword])
