"""LNAV's parity."""

from functools import lru_cache

from ...core.arrays import Bits
from ...signals.layouts import to_bits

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


@lru_cache(maxsize=4096)  # most words come again, and from every satellite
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
        word = _lnav_word(data, sent & 0b11)
        # Words 2 and 10 spend their last two data bits on ending in two zeros.
        while number in (2, 10) and word & 0b11:
            data += 1
            word = _lnav_word(data, sent & 0b11)
        sent = sent << 30 | word
    return to_bits(sent, 300)
