"""I/NAV's error coding and interleaving: from a word to the symbols on the air."""

import numpy as np

from ...core.arrays import Bits
from ...signals.coding import CRC_24Q, append_parity
from ...signals.layouts import to_bits

_SYNC = to_bits(0b0101100000, 10)
_FIRST_TAPS, _SECOND_TAPS = to_bits(0o171, 7), to_bits(0o133, 7)
# What satellites with nothing to say put in the OSNMA, rescue and spare fields.
_IDLE = int("0" * 40 + "10" * 11 + "01", 2)
_NO_SECONDARY_SYNC = 0b11111101  # as sent by those that lack words 16 to 20


def encode_page(word: int, others: int = _IDLE, secondary_sync: int = _NO_SECONDARY_SYNC) -> Bits:
    """Return the 500 symbols of a page, even half first, from its 128-bit word."""
    even = word >> 16
    odd = (0b10 << 16 | word & 0xFFFF) << 64 | others
    crc = append_parity(even << 82 | odd, CRC_24Q) & 0xFFFFFF
    halves = (even, (odd << 24 | crc) << 8 | secondary_sync)
    return np.concatenate([_encode_half(half) for half in halves])


def _encode_half(information: int) -> Bits:
    bits = to_bits(information << 6, 120)
    first, second = (np.convolve(bits, taps)[:120] & 1 for taps in (_FIRST_TAPS, _SECOND_TAPS))
    coded = np.stack([first, second ^ 1], axis=1).reshape(30, 8)
    return np.concatenate([_SYNC, coded.T.ravel()])
