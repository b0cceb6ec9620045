"""A burst's symbols: sync head, then length, payload and CRC under a convolutional code."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compute._bursts import convolve, crc, viterbi
from ..core.arrays import Bits


def _to_int(bits: Bits) -> int:
    return int.from_bytes(np.packbits(bits).tobytes(), "big") >> (-len(bits) % 8)


def _to_bytes(message: int, length: int) -> bytes:
    return message.to_bytes(-(-length // 8), "big")


@dataclass(frozen=True)
class Crc:
    bits: int  # 0 for none
    polynomial: int
    initial: int

    def of(self, message: int, length: int) -> int:
        """Return the CRC of `length` bits."""
        spare = 64 - self.bits
        data = _to_bytes(message, length)
        return crc(data, length, self.polynomial << spare, self.initial << spare) >> spare


@dataclass(frozen=True)
class ConvolutionalCode:
    memory: int
    polynomials: tuple[int, ...]

    @cached_property
    def _branch_symbols(self) -> NDArray[np.uint64]:
        """Return each branch's symbols, a byte each."""
        symbols = np.zeros((2 << self.memory, 8), np.uint8)
        symbols[:, : len(self.polynomials)] = self._branch_levels.T < 0
        return symbols.view(np.uint64)

    def encode(self, message: int, length: int) -> Bits:
        """Code `length` bits, highest first, from the zero state. The caller adds the tail."""
        data = _to_bytes(message, length)
        return convolve(data, length, self._branch_symbols, len(self.polynomials))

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
