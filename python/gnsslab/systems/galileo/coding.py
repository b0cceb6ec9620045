"""Galileo's error coding and interleaving: from information bits to the symbols on the air."""

import numpy as np

from ...core.arrays import Bits
from ...signals.coding import CRC_24Q, append_parity, encode_convolutional
from ...signals.layouts import to_bits

_INAV_SYNC, _FNAV_SYNC = to_bits(0b0101100000, 10), to_bits(0b101101110000, 12)
# What satellites with nothing to say put in the OSNMA, rescue and spare fields.
_IDLE = int("0" * 40 + "10" * 11 + "01", 2)
_NO_SECONDARY_SYNC = 0b11111101  # as sent by those that lack words 16 to 20


def encode_inav_page(
    word: int, others: int = _IDLE, secondary_sync: int = _NO_SECONDARY_SYNC
) -> Bits:
    """Return the 500 symbols of a page, even half first, from its 128-bit word."""
    even = word >> 16
    odd = (0b10 << 16 | word & 0xFFFF) << 64 | others
    crc = append_parity(even << 82 | odd, CRC_24Q) & 0xFFFFFF
    halves = (even, (odd << 24 | crc) << 8 | secondary_sync)
    return np.concatenate([_encode_block(_INAV_SYNC, half, 114) for half in halves])


def encode_fnav_page(information: int) -> Bits:
    """Return the 500 symbols of a page, from its 214 information bits."""
    return _encode_block(_FNAV_SYNC, append_parity(information, CRC_24Q), 238)


def _encode_block(sync: Bits, information: int, bits: int) -> Bits:
    coded = encode_convolutional(to_bits(information << 6, bits + 6))
    coded[:, 1] ^= 1
    return np.concatenate([sync, coded.reshape(-1, 8).T.ravel()])
