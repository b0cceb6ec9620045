"""A burst's symbols: sync head, then length, payload and CRC under a convolutional code."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute._bursts import viterbi
from ..core.arrays import Bits
from ..signals.layouts import to_bits


def _to_int(bits: Bits) -> int:
    return int.from_bytes(np.packbits(bits).tobytes(), "big") >> (-len(bits) % 8)


@lru_cache(maxsize=32)
def _remainder_masks(generator: int, length: int) -> list[int]:
    """Return, for each bit of a remainder from the top, the powers of x that set it."""
    bits = generator.bit_length() - 1
    remainders = [1]
    for _ in range(length - 1):
        doubled = remainders[-1] << 1
        remainders.append(doubled ^ generator if doubled >> bits else doubled)
    table = np.array(remainders[::-1], np.uint64)
    return [
        _to_int((table >> np.uint64(bit) & np.uint64(1)).astype(np.uint8))
        for bit in reversed(range(bits))
    ]


@dataclass(frozen=True)
class Crc:
    bits: int  # 0 for none
    polynomial: int
    initial: int

    def of(self, message: int, length: int) -> int:
        """Return the CRC of `length` bits. A parity for each bit beats a loop over bytes."""
        dividend = message << self.bits ^ self.initial << length
        size = 1 << (length + self.bits).bit_length()
        check = 0
        for mask in _remainder_masks(1 << self.bits | self.polynomial, size) if self.bits else ():
            check = check << 1 | (dividend & mask).bit_count() % 2
        return check


@dataclass(frozen=True)
class ConvolutionalCode:
    memory: int
    polynomials: tuple[int, ...]

    @cached_property
    def _responses(self) -> Bits:
        """Return the symbols of each byte alone, as [bytes later, byte, symbol]."""
        span = 8 * (1 + math.ceil(self.memory / 8))
        symbols = np.empty((256, span, len(self.polynomials)), np.uint8)
        for column, polynomial in enumerate(self.polynomials):
            taps = to_bits(polynomial, self.memory + 1)
            for byte in range(256):
                symbols[byte, :, column] = np.convolve(to_bits(byte << span - 8, span), taps)[:span]
        symbols &= 1
        return symbols.reshape(256, span // 8, -1).swapaxes(0, 1).copy()

    def encode(self, message: int, length: int) -> Bits:
        """Code `length` bits, highest first, from the zero state. The caller adds the tail."""
        data = np.frombuffer((message << -length % 8).to_bytes(-(-length // 8), "big"), np.uint8)
        symbols, *echoes = self._responses.take(data, axis=1)
        for later, echo in enumerate(echoes, 1):
            symbols[later:] ^= echo[:-later]
        return symbols.ravel()[: length * len(self.polynomials)]

    @cached_property
    def _branch_levels(self) -> NDArray[np.float32]:
        """Return [polynomial, branch]. A branch is the register: the newest bit, then the state."""
        branches = range(2 << self.memory)
        signs = [[1 - 2 * ((b & p).bit_count() % 2) for b in branches] for p in self.polynomials]
        return np.array(signs, np.float32)

    def decode(self, levels: NDArray[Any], terminated: bool) -> Bits:
        """Return the likeliest bits for soft levels, by Viterbi's algorithm."""
        steps = levels.reshape(-1, len(self.polynomials)).astype(np.float32)
        bits = np.empty(len(steps), np.uint8)
        viterbi(np.einsum("sp,pb->sb", steps, self._branch_levels, order="C"), terminated, bits)
        return bits


@dataclass(frozen=True, eq=False)
class BurstFormat:
    chip_rate_hz: float
    symbol_chips: int
    subcarrier_spacing_hz: float
    fewest_symbols: int
    most_symbols: int
    sync: Bits
    length_bits: int
    codes: Bits  # [code, chip]
    coding: ConvolutionalCode
    crc: Crc

    @property
    def symbol_s(self) -> float:
        return self.symbol_chips / self.chip_rate_hz

    @property
    def cross_correlation(self) -> float:
        """Return the share of a burst's power that Gold codes of this length may pass falsely."""
        return float(min(32 / self.codes.shape[1], 0.2))

    def _frame_bits(self, payload_bytes: int) -> int:
        return self.length_bits + 8 * payload_bytes + self.crc.bits + self.coding.memory

    def symbol_count(self, payload_bytes: int) -> int:
        rate = len(self.coding.polynomials)
        padded = math.ceil((self.fewest_symbols - len(self.sync)) / rate)
        return len(self.sync) + rate * max(self._frame_bits(payload_bytes), padded)

    @cached_property
    def most_payload_bytes(self) -> int:
        room = (self.most_symbols - len(self.sync)) // len(self.coding.polynomials)
        return min((room - self._frame_bits(0)) // 8, (1 << self.length_bits) - 1)

    @property
    def header_symbols(self) -> int:
        """Return enough symbols to read the length with confidence."""
        return len(self.sync) + len(self.coding.polynomials) * (
            self.length_bits + 6 * self.coding.memory
        )

    def _checked(self, payload: bytes) -> int:
        """Return length, payload and CRC."""
        message = len(payload) << 8 * len(payload) | int.from_bytes(payload, "big")
        return message << self.crc.bits | self.crc.of(message, self.length_bits + 8 * len(payload))

    def encode(self, payload: bytes) -> Bits:
        size = len(payload)
        frame = self._checked(payload)
        count = (self.symbol_count(size) - len(self.sync)) // len(self.coding.polynomials)
        zeros = count - self._frame_bits(size) + self.coding.memory
        return np.concatenate([self.sync, self.coding.encode(frame << zeros, count)])

    def decode_length(self, levels: NDArray[Any]) -> int | None:
        """Return the payload's length from a burst's first levels, or None if no burst has it."""
        bits = self.coding.decode(levels[len(self.sync) : self.header_symbols], terminated=False)
        size = _to_int(bits[: self.length_bits])
        return size if 1 <= size <= self.most_payload_bytes else None

    def decode(self, levels: NDArray[Any], size: int) -> tuple[bytes, bool]:
        """Return the payload of that length, and whether its CRC holds."""
        coded = levels[len(self.sync) :][: self._frame_bits(size) * len(self.coding.polynomials)]
        bits = self.coding.decode(coded, terminated=True)[self.length_bits :]
        payload = np.packbits(bits[: 8 * size]).tobytes()
        sent_crc = _to_int(bits[8 * size :][: self.crc.bits])
        return payload, sent_crc == self._checked(payload) % (1 << self.crc.bits)
